/** A run's curves, as CSV. */
import { textFile, type OutputFile } from '../io/folder';
import type { StepMetrics } from '../learning/report';
import type { Evaluation } from '../run/evaluation';
import { methodOf } from '../run/registry';
import type { SavedRun } from '../run/savedRun';

const STEP_PATHS = [
  ...['success', 'sessions', 'signal', 'kl', 'entropy', 'toolErrors', 'unscored', 'tokens'],
  ...['loss', 'gradientNorm', 'skipped', 'positiveGainShare', 'positiveGain'],
  ...['normal', 'compaction', 'subagent', 'succeeded', 'failed'].map((name) => `allocation.${name}`),
];

type Column = [head: string, read: (batch?: StepMetrics, evaluation?: Evaluation) => unknown];

const valueAt = (record: unknown, path: string): unknown =>
  path.split('.').reduce((inner, key) => (inner as Record<string, unknown> | undefined)?.[key], record);

const ofStep = (path: string): Column => [path, (batch) => valueAt(batch, path)];
const heldOut = (path: string, head = path): Column => [head, (_, evaluation) => valueAt(evaluation, path)];

const SCORES = [
  heldOut('scores.reward', 'heldOutReward'),
  heldOut('scores.f1', 'heldOutF1'),
  heldOut('scores.evidence', 'heldOutEvidence'),
  heldOut('scores.interval.0', 'heldOutLow'),
  heldOut('scores.interval.1', 'heldOutHigh'),
];
const UNSCORED: Column = ['heldOutUnscored', (_, evaluation) => evaluation && (evaluation.unscored ?? 0)];

/** A row for each step from 0. Every cell is a number, a truth value or empty, so none needs quoting. */
export function metricsFile({ spec, curves }: SavedRun): OutputFile {
  const { step = [], evaluation = [] } = methodOf(spec).metrics ?? {};
  const ifAny = (field: keyof Evaluation, ...columns: Column[]): Column[] =>
    curves.evaluations.some((each) => each[field]) ? columns : [];
  const columns = [
    heldOut('success', 'heldOutSuccess'),
    heldOut('sessions', 'heldOutSessions'),
    heldOut('tasks', 'heldOutTasks'),
    ...[...STEP_PATHS, ...step].map(ofStep),
    ...(curves.steps.some((each) => 'divergence' in each) ? [ofStep('divergence')] : []),
    ...ifAny('repeats', heldOut('repeats.avg'), heldOut('repeats.pass')),
    ...evaluation.map((path) => heldOut(path)),
    ...ifAny('scores', ...SCORES),
    ...ifAny('unscored', UNSCORED),
    ...ifAny('teacher', heldOut('teacher.success', 'teacherSuccess')),
  ];
  const evaluations = new Map(curves.evaluations.map((each) => [each.step, each]));
  const rows = [undefined, ...curves.steps].map((batch, at) => [
    at,
    ...columns.map(([, read]) => read(batch, evaluations.get(at))),
  ]);
  const heads = ['step', ...columns.map(([head]) => head)];
  return textFile('metrics.csv', [heads, ...rows].map((cells) => `${cells.join(',')}\n`).join(''));
}
