/** The overload experiment: the same number of tasks, learnt from in batches of different sizes. */
import { onDevice } from '../../rollout/agent';
import { evaluate } from '../../run/evaluation';
import type { Run } from '../../run/run';
import { sum } from '../../trace/statistics';
import type { CombeeMetrics } from './metrics';
import type { Batching } from './shuffle';
import { combeeOf, CombeeTrainer } from './trainer';
import { TOO_LONG } from './workflow/scribe';

export const OVERLOAD_SIZES = [1, 8, 40, 100];
/** Every size divides it. */
export const OVERLOAD_TASKS = 200;

/** At a batch of 1 the three batchings are the same, so that is run once. */
export const OVERLOAD_ARMS = OVERLOAD_SIZES.flatMap((batch) =>
  (batch === 1 ? (['sequential'] as const) : (['naive', 'combee'] as const)).map((batching) => ({
    batching,
    batch,
  })),
);

export interface OverloadPoint {
  batching: Batching;
  batch: number;
  /** Held out, after the last step. */
  success: number;
  lines: number;
  /** These four are totals over the steps, without the evaluation. */
  calls: number;
  seconds: number;
  lessons: number;
  lost: number;
  /** Prompts that were skipped for their length. Without any, a loss is not the context's doing. */
  tooLong: number;
}

/** Learns from an empty playbook with the run's model, limits and budget. It yields the tasks done, and leaves the run's playbook alone. */
export async function* overloadPoint(
  run: Pick<Run, 'agent' | 'spec' | 'trainer'>,
  batching: Batching,
  batch: number,
  tasks = OVERLOAD_TASKS,
): AsyncGenerator<number, OverloadPoint> {
  const { spec } = run;
  const agent = { ...run.agent, workflow: combeeOf(run).workflow };
  const { budget } = combeeOf(run).ledger;
  const settings = { ...spec.settings, 'combee.batching': batching, 'combee.tokenBudget': budget };
  const training = new CombeeTrainer({
    agent,
    spec: { ...spec, settings },
    curves: { steps: [], evaluations: [], changes: [] },
    step: 0,
  });
  const steps: CombeeMetrics[] = [];
  let seconds = 0;
  onDevice(agent).engine.forgetReplies();
  while (steps.length * batch < tasks) {
    const started = performance.now();
    steps.push((await training.take({ step: steps.length + 1, batch })).metrics.combee!);
    seconds += (performance.now() - started) / 1000;
    yield steps.length * batch;
  }
  const total = (read: (metrics: CombeeMetrics) => number): number => sum(steps.map(read));
  return {
    batching,
    batch,
    success: (await evaluate(agent, settings.seed, settings['eval.tasks'], steps.length)).success,
    lines: training.notebook.lines.length,
    calls: total(({ spent }) => spent.calls),
    seconds,
    lessons: total(({ lessons }) => lessons),
    lost: total(({ lost }) => lost),
    tooLong: total(({ spent: { skipped } }) =>
      sum([TOO_LONG, 'rejected', 'prompt cut'].map((kind) => skipped[kind] ?? 0)),
    ),
  };
}
