/**
 * One step of on-policy distillation, for any workflow. The student plays, and a teacher scores the tokens of the
 * taught roles. Their credit comes from those scores alone. The other trained roles learn from rewards, as ever.
 */
import { broadcast } from '../credit/broadcast';
import { withDistilled } from '../credit/distillation';
import type { GroupReport } from '../credit/reports';
import { policyGradientStep } from './policyGradient';
import {
  divergenceOf,
  scoreSessions,
  trainedIn,
  type PolicyMethod,
  type Scorer,
  type Scores,
} from './policyStep';
import type { StepReport } from './report';

export const DISTILLED = 'distilled';

export async function distillationStep(
  method: PolicyMethod,
  step: number,
  teacher: Scorer,
  roles: readonly string[] = method.agent.workflow.trainedRoles,
): Promise<StepReport> {
  let scores: Scores = new Map();
  async function teach(groups: GroupReport[]): Promise<GroupReport[]> {
    // The teacher is given each session's own ids, and so knows no more than the student did.
    const taught = trainedIn(groups).filter(({ role }) => roles.includes(role));
    scores = await scoreSessions(method.agent, teacher, taught);
    // At this scale, the update is the gradient of the reverse KL to the teacher.
    return groups.map((group) => withDistilled(group, roles, scores, 1));
  }
  // With every role taught, the estimator's probes would be paid for and then thrown away.
  const isAllTaught = method.agent.workflow.trainedRoles.every((role) => roles.includes(role));
  const report = await policyGradientStep(
    isAllTaught ? { ...method, estimator: broadcast } : method,
    step,
    teach,
  );
  const divergence = scores.size > 0 ? divergenceOf([...scores.keys()], scores) : undefined;
  return { ...report, stage: DISTILLED, metrics: { ...report.metrics, divergence } };
}
