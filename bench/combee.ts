/** `npm run bench:combee`: sequential, naive and Combee learn from the same number of tasks, at each batch size. */
import { isHard } from '../src/methods/combee/manyRelations';
import {
  OVERLOAD_ARMS,
  OVERLOAD_TASKS,
  overloadPoint,
  type OverloadPoint,
} from '../src/methods/combee/overload';
import { sum } from '../src/trace/statistics';
import { cell, LEVEL, ONLY_RECIPE, percents, printTable, SEEDS, Study, withRun } from './study';

const study = new Study();

const recipes = isHard(LEVEL) ? ['combee-ace'] : ['combee-ace', 'combee-gepa'];
const tables = (ONLY_RECIPE ? [ONLY_RECIPE] : recipes).map((recipe) => ({
  recipe,
  trials: OVERLOAD_ARMS.map(({ batching, batch }) =>
    study.plan(`${recipe}, ${batching} at ${batch}`, (seed) =>
      withRun(recipe, { seed, ...LEVEL }, async (run) => {
        const learning = overloadPoint(run, batching, batch);
        for (;;) {
          const { done, value } = await learning.next();
          if (done) return value;
        }
      }),
    ),
  ),
}));

function row(points: OverloadPoint[]): string[] {
  const all = (key: Exclude<keyof OverloadPoint, 'batching'>): number[] => points.map((point) => point[key]);
  const [{ batching, batch }] = points;
  return [
    batching,
    String(batch),
    percents(all('success')),
    cell(all('lines'), 1),
    cell(all('calls'), 0),
    cell(all('seconds'), 1),
    `${sum(all('lost'))} of ${sum(all('lessons'))}`,
    String(sum(all('tooLong'))),
  ];
}

await study.run(() => {
  for (const { recipe, trials } of tables)
    printTable(
      `${recipe}, ${OVERLOAD_TASKS} tasks, seeds ${SEEDS.join(', ')}`,
      ['Batching', 'n', 'Success, %', 'Lines', 'Model calls', 'Seconds', 'Lessons lost', 'Too long'],
      trials.map(row),
    );
});
