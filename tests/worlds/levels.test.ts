import { expect, onTestFinished, test } from 'vitest';
import { openRun } from '../../src/cli/openRun';
import { combeeOf } from '../../src/methods/combee/trainer';
import { errands } from '../../src/methods/mosaic/errands';
import { gazette, itemsIn } from '../../src/methods/mosaic/gazette';
import { settingsFor } from '../../src/run/recipes';
import { trainedSessions } from '../../src/trace/records';
import { mean } from '../../src/trace/statistics';
import { atlas, NO_RECORD, RELATIONS, SOURCES } from '../../src/worlds/atlas';
import { runCommand } from '../../src/worlds/tools';

async function open(recipe: string, ...set: string[]) {
  const { run } = await openRun(recipe, { backend: 'wasm', json: true, set });
  onTestFinished(() => run.agent.engine.backend.dispose());
  return run;
}

test.each([0, 0.3, 1])(
  'with sources unreliable at %d, each try has its own luck, and every rollout of a task has the same',
  async (unreliable) => {
    const world = atlas(5, { parts: 6, unreliable });
    const missed: number[][] = [];
    for (const task of world.heldOutTasks(100)) {
      expect(task.hops).toHaveLength(6);
      const [direct, roundabout] = [world.tools(task), world.tools(task)];
      for (const [at, relation] of task.hops.entries()) {
        const right = SOURCES[world.grid!.truth[RELATIONS.indexOf(relation)]];
        const ask = async (tools, source) =>
          (await runCommand(tools, `${source} ${relation} ${task.chain[at]}`)).result;
        for (const source of SOURCES.filter((each) => each !== right))
          expect(await ask(roundabout, source)).toBe(NO_RECORD);
        const results = [await ask(direct, right), await ask(direct, right)];
        expect([await ask(roundabout, right), await ask(roundabout, right)]).toEqual(results);
        for (const result of results) expect([NO_RECORD, task.chain[at + 1]]).toContain(result);
        missed.push(results.map((result) => Number(result === NO_RECORD)));
      }
    }
    expect(mean(missed.flat())).toBeCloseTo(unreliable, 1);
    expect(mean(missed.map(([first, second]) => first * second))).toBeCloseTo(unreliable ** 2, 1);
  },
);

test.each([0, 0.3, 1])(
  'with a share of %d misfiled, each fact is in just one source, and stays there',
  async (misfiled) => {
    const world = atlas(5, { parts: 6, misfiled });
    const moved: number[] = [];
    for (const task of world.heldOutTasks(100)) {
      expect(task.hops).toHaveLength(6);
      for (const [at, relation] of task.hops.entries()) {
        const ask = async () =>
          (
            await Promise.all(
              SOURCES.map((source) =>
                runCommand(world.tools(task), `${source} ${relation} ${task.chain[at]}`),
              ),
            )
          ).map(({ result }) => result);
        const results = await ask();
        expect(results.filter((result) => result !== NO_RECORD)).toEqual([task.chain[at + 1]]);
        expect(await ask()).toEqual(results);
        moved.push(Number(results[world.grid!.truth[RELATIONS.indexOf(relation)]] === NO_RECORD));
      }
    }
    expect(mean(moved)).toBeCloseTo(misfiled, 1);
  },
);

test('long questions have an answer for every part, and can be typed in', async () => {
  for (const world of [errands(2, { parts: 12 }), gazette(2, { people: [12, 12] })]) {
    const [{ question, answer }] = world.heldOutTasks(1);
    expect(answer.split(' ').filter(Boolean)).toHaveLength(12);
    expect(world.answerKind).toMatchObject({ most: 12 });
    expect(world.taskFor(question).question).toBe(question);
  }
});

test.each([0, 8])('a look-up comes with %d distractors', async (gossip) => {
  const world = gazette(2, { gossip });
  const [task] = world.heldOutTasks(1);
  const { result } = await runCommand(world.tools(task), `lookup ${task.asked[0]}`);
  expect(itemsIn(result)).toHaveLength(gossip + 1);
});

test.each(['flow-grpo', 'mosaic-compact', 'mosaic-fork'])(
  'at the hard level, rollouts of %s have many trained sessions, and their number varies in a group',
  async (recipe) => {
    const { groups } = await (await open(recipe, 'world.level=hard', 'rollout.tasks=24')).preview();
    const counts = groups.map(({ rollouts }) => rollouts.map((each) => trainedSessions(each).length));
    expect(mean(counts.flat())).toBeGreaterThan(4.5);
    expect(counts.filter((group) => new Set(group).size > 1).length).toBeGreaterThan(2);
  },
);

test('at the hard level, Combee learns true lines about many of 64 relations', async () => {
  const run = await open('combee-ace', 'world.level=hard');
  const { rows, truth } = run.agent.world.grid!;
  expect(new Set(rows).size).toBe(64);
  // A choice is counted by finding its relation in the plan.
  expect(rows.filter((row) => rows.some((other) => other !== row && other.includes(row)))).toEqual([]);
  while (run.step < 6) await run.train();
  const lines = combeeOf(run).notebook.lines.map(({ text }) => text);
  const right = rows.filter((row, at) => lines.includes(`${row} @${SOURCES[truth[at]]}`));
  expect(right.length).toBeGreaterThan(Math.max(12, 0.8 * lines.length));
});

test("a finer setting wins over the level's, and a pretrained model keeps a context that it can use", () => {
  const hard = { 'world.level': 'hard' } as const;
  expect(settingsFor('flow-grpo', true, { ...hard, 'world.unreliable': 0 })).toMatchObject({
    'world.unreliable': 0,
    'world.parts': 3,
  });
  expect(settingsFor('mosaic-compact', false, hard)).toMatchObject({
    'rollout.maxTurns': 8,
    'rollout.contextTokens': 200,
  });
});

test.each([
  [
    'grpo',
    'world.level=hard',
    'world.level is for the built-in tasks of flow-grpo, mosaic-compact, mosaic-fork, combee-ace',
  ],
  ['combee-gepa', 'world.level=hard', 'world.level is for the built-in tasks of'],
  ['mosaic-compact', 'world.unreliable=0.1', 'the world of mosaic-compact has no world.unreliable'],
  ['flow-grpo', 'world.parts=4', 'can be 3 at most'],
])('%s refuses %s', (recipe, setting, message) => expect(open(recipe, setting)).rejects.toThrow(message));
