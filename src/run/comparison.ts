/** Sets runs beside each other. Those that differ only in their seed are one arm, and give it a spread. */
import { meanOf, type Estimate } from '../trace/intervals';
import { mean } from '../trace/statistics';
import { PLAYBOOK_EDIT } from './combee/course';
import type { Evaluation } from './evaluation';
import type { Curves, RunSpec } from './run';
import { SETTINGS, type SettingKey, type Settings } from './settings';

/** `spec` has the settings at the run's end. `model` is absent for the recipe's own Pocket. */
export interface ComparedRun {
  spec: RunSpec;
  model?: string;
  curves: Pick<Curves, 'evaluations' | 'changes'>;
}

export interface Arm<Run extends ComparedRun = ComparedRun> {
  /** One for each seed. */
  runs: Run[];
  /** Its value of each thing in which the arms differ, by label. */
  differences: Record<string, string>;
}

/** They decide how much of a run there is to see, and not what it does. */
const INCIDENTAL: SettingKey[] = ['seed', 'steps', 'eval.every', 'train.memoryGB'];

/** A setting that changed reads "0.001, then 0.003 from step 20". */
function describe({
  spec: {
    recipe,
    settings,
    questions,
    server,
    adapter,
    teacher,
    book,
    data,
    reward,
    tools = [],
    documents,
    plugin,
  },
  model = 'Pocket',
  curves,
}: ComparedRun): Record<string, string> {
  const keys = (Object.keys(settings) as (keyof Settings)[]).filter((key) => !INCIDENTAL.includes(key));
  const described = keys.map((key) => {
    const changes = curves.changes.filter((change) => change.key === key);
    const later = changes.map(({ step, to }) => `, then ${to} from step ${step}`);
    return [SETTINGS[key].label, `${changes[0]?.from ?? settings[key]}${later.join('')}`];
  });
  const tasks = questions
    ? `${questions.length} from a file, opening "${questions[0].question}"`
    : (book?.name ?? 'built in');
  const served = server ? `${server.model} as ${server.roles.join(', ')}` : 'none';
  const start = adapter ? 'an imported adapter' : 'the model';
  const edits = curves.changes
    .filter(({ key }) => key === PLAYBOOK_EDIT)
    .map(({ step, to }) => `${to} at step ${step}`);
  return {
    Recipe: recipe,
    Model: model,
    Tasks: tasks,
    Reward: reward ? Object.values(reward).join(' ') : 'the default',
    Tools: [...(documents ? [`search in ${documents.name}`] : []), ...tools].join(', ') || 'the default',
    'Plug-in': plugin?.name ?? 'none',
    Server: served,
    Start: start,
    Playbook: edits.join(', ') || 'not edited',
    Data: data ? `${data.demonstrations.length + data.transitions.length} imported rows` : 'none imported',
    ...Object.fromEntries(described),
    ...(settings['team.teacher'] === 'model' && teacher && { Teacher: teacher.name }),
  };
}

const lastStepOf = ({ curves }: ComparedRun): number => curves.evaluations.at(-1)?.step ?? 0;

/** A seed that was run twice counts once, by its longer run, since the two are the same run. */
export function armsOf<Run extends ComparedRun>(runs: Run[]): Arm<Run>[] {
  const arms = new Map<string, Map<number, Run>>();
  for (const run of runs) {
    const key = JSON.stringify(describe(run));
    const bySeed = arms.get(key) ?? arms.set(key, new Map()).get(key)!;
    const twin = bySeed.get(run.spec.settings.seed);
    if (!twin || lastStepOf(run) >= lastStepOf(twin)) bySeed.set(run.spec.settings.seed, run);
  }
  const all = [...arms.values()].map((bySeed) => [...bySeed.values()]);
  const descriptions = all.map(([first]) => describe(first));
  const differs = (label: string): boolean => new Set(descriptions.map((each) => each[label])).size > 1;
  return all.map((runs, index) => ({
    runs,
    differences: Object.fromEntries(Object.entries(descriptions[index]).filter(([label]) => differs(label))),
  }));
}

export interface Spread {
  step: number;
  mean: number;
  least: number;
  most: number;
  /** How many of the arm's runs were evaluated at this step. */
  runs: number;
}

type Reading = (evaluation: Evaluation) => number;

function readingsByStep({ runs }: Arm, read: Reading): [number, number[]][] {
  const byStep = new Map<number, number[]>();
  for (const evaluation of runs.flatMap(({ curves }) => curves.evaluations))
    byStep.set(evaluation.step, [...(byStep.get(evaluation.step) ?? []), read(evaluation)]);
  return [...byStep].sort(([a], [b]) => a - b);
}

export function spreadOf(arm: Arm, read: Reading): Spread[] {
  return readingsByStep(arm, read).map(([step, values]) => ({
    step,
    mean: mean(values),
    least: Math.min(...values),
    most: Math.max(...values),
    runs: values.length,
  }));
}

/** At the last step that every one of the arm's runs has reached. */
export function finalOf(arm: Arm, read: Reading): (Estimate & { step: number }) | undefined {
  const shared = readingsByStep(arm, read).findLast(([, values]) => values.length === arm.runs.length);
  return shared && { step: shared[0], ...meanOf(shared[1]) };
}
