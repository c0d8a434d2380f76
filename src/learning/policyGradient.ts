/**
 * One step of Flow-GRPO (arXiv 2510.05592). With a one-turn workflow it is plain GRPO. With Mosaic's estimator and
 * its mean over a rollout's tokens, it is a step of Mosaic (arXiv 2610.22174).
 *
 * It follows the paper where the authors' code differs: statistics are over rollouts and not turns, and the loss is
 * a mean of means and not a flat mean over tokens. Ours: groups with no signal are left out of the loss, KL included.
 */
import { creditedBy } from '../credit/assignment';
import type { GroupReport } from '../credit/reports';
import { frozenWeights } from '../rollout/agent';
import { sampledLogprobs } from '../trace/records';
import { updateCast, type CastBatch } from './castUpdate';
import { overSessions, type Example } from './objective';
import {
  examineGroups,
  noteLogprobsAfter,
  rolloutsWithSignal,
  sampleGroups,
  scoreSessions,
  sequenceOf,
  shuffleKeyOf,
  stepMetrics,
  trainedIn,
  type PolicyMethod,
  type Scores,
} from './policyStep';
import type { StepReport } from './report';

/** `revise` may put other credit in place of the estimator's. */
export async function policyGradientStep(
  method: PolicyMethod,
  step: number,
  revise?: (groups: GroupReport[]) => Promise<GroupReport[]>,
): Promise<StepReport> {
  const { agent, estimator, parameters } = method;
  const { engine } = agent;

  // Until the update, each part reuses the keys and values that the one before has left in the cache.
  const { reference, examined } = await engine.remembering(async () => {
    // Sample.
    const sampled = await sampleGroups(method, step);

    // Score under the frozen weights, for the KL, and probe for what the estimator reads.
    const reference = await scoreSessions(
      agent,
      { engine, weights: frozenWeights(agent) },
      trainedIn(sampled),
    );
    return { reference, examined: await examineGroups(method, sampled) };
  });

  // Assign credit.
  const credited = await Promise.all(
    examined.map((group, index) =>
      creditedBy(group, estimator, shuffleKeyOf(method, step, index), parameters),
    ),
  );
  const groups = (await revise?.(credited)) ?? credited;

  // Update.
  const update = await updateCast(method, trainingBatch(groups, reference, method.averaging));

  // Report.
  await noteLogprobsAfter(method, groups);
  return { stage: 'rl', groups, metrics: stepMetrics(method, step, groups, reference, update) };
}

/** The loss is the mean over rollouts, of each one's tokens as `averaging` weighs them. */
export function trainingBatch(groups: GroupReport[], reference: Scores, averaging = overSessions): CastBatch {
  const rollouts = rolloutsWithSignal(groups);
  const examples = rollouts.flatMap(({ sessions, report }) => {
    const lengths = sessions.map((session) => sampledLogprobs(session).length);
    return sessions.map((session): Example => {
      const oldLogprobs = sampledLogprobs(session);
      const { advantage, tokens } = report[session.path].credit!;
      return {
        advantages: tokens ?? oldLogprobs.map(() => advantage),
        oldLogprobs,
        referenceLogprobs: reference.get(session)!,
        tokenWeight: 1 / (rollouts.length * averaging(oldLogprobs.length, lengths)),
      };
    });
  });
  const sessions = rollouts.flatMap((rollout) => rollout.sessions);
  return { sequences: sessions.map(sequenceOf), examples, roles: sessions.map(({ role }) => role) };
}
