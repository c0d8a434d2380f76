/**
 * One step of the supervised warm-up. Every role is tuned to write the replies of some demonstrations, with no mask,
 * so that it learns their form as well as their content. The rollouts in its report are the model's own.
 */
import type { GroupReport } from '../credit/reports';
import { crossEntropy } from '../engine/crossEntropy';
import type { Sequence } from '../engine/scorer';
import { sampledPositions } from '../trace/records';
import { mean } from '../trace/statistics';
import { policyGradientStep } from './policyGradient';
import type { PolicyMethod } from './policyStep';
import type { StepReport, UpdateMetrics } from './report';

export const WARM_UP = 'warm-up';

/** Small batches learn more from each token, and an update costs next to nothing beside them. */
const DEMONSTRATIONS_AN_UPDATE = 4;
/** The rate rises over this share of the steps, and then falls in a straight line. */
const RISE = 0.05;
/** Enough for the panels to have a group to show. */
export const WATCHED = { tasks: 1, groupSize: 2 };

export interface WarmUpCourse {
  steps: number;
  learningRate: number;
  /** Each is the examples of one demonstration. Without them, the model imitates its own successes. */
  demonstrations?: Sequence[][];
}

export const rateAt = ({ steps, learningRate }: WarmUpCourse, step: number): number =>
  learningRate *
  Math.min(step / Math.ceil(RISE * steps), (steps + 1 - step) / (steps + 1 - Math.ceil(RISE * steps)));

function successesIn(groups: GroupReport[]): Sequence[][] {
  return groups
    .flatMap(({ rollouts }) => rollouts.filter(({ reward }) => reward?.success))
    .map(({ sessions }) =>
      sessions.map((session) => ({ ids: session.ids, targets: sampledPositions(session) })),
    );
}

async function imitate(
  method: PolicyMethod,
  demonstrations: Sequence[][],
  learningRate: number,
): Promise<UpdateMetrics> {
  const { agent, optimiser, stepOptions } = method;
  const distribution = { temperature: 1, support: agent.model.support };
  const losses: number[] = [];
  let lastNorm: number | null = null;
  for (let first = 0; first < demonstrations.length; first += DEMONSTRATIONS_AN_UPDATE) {
    const sequences = demonstrations
      .slice(first, first + DEMONSTRATIONS_AN_UPDATE)
      .flat()
      .filter(({ targets }) => targets.length > 0);
    if (sequences.length === 0) continue;
    const loss = await agent.engine.forwardBackward(
      agent.policy,
      sequences,
      crossEntropy(sequences),
      distribution,
    );
    const { gradientNorm, skipped } = await optimiser.step(loss, { ...stepOptions, learningRate });
    if (skipped) return { loss: null, gradientNorm: null, skipped };
    losses.push(loss);
    lastNorm = gradientNorm;
  }
  return { loss: losses.length ? mean(losses) : null, gradientNorm: lastNorm, skipped: false };
}

export async function warmUpStep(
  method: PolicyMethod,
  step: number,
  course: WarmUpCourse,
): Promise<StepReport> {
  // Sample, with no update from the rewards.
  const report = await policyGradientStep(
    { ...method, ...(course.demonstrations && WATCHED), updates: 0 },
    step,
  );

  // Imitate.
  const update = await imitate(
    method,
    course.demonstrations ?? successesIn(report.groups),
    rateAt(course, step),
  );
  return { ...report, stage: WARM_UP, metrics: { ...report.metrics, ...update } };
}
