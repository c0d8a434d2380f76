/**
 * One step of Flow-GRPO (arXiv 2510.05592). With a one-turn workflow it is plain GRPO.
 *
 * It follows the paper where the authors' code differs: statistics are over rollouts and not turns, and the loss is
 * a mean of means and not a flat mean over tokens. Ours: groups with no signal are left out of the loss, KL included.
 */
import { policySampling, rollOut, type Agent } from '../agents/rollouts';
import type { Estimator } from '../credit/estimator';
import type { AdamW, StepOptions } from '../engine/adamw';
import type { Sequence } from '../engine/scorer';
import type { Weights } from '../engine/weights';
import { Random, type RandomKey } from '../trace/random';
import {
  sampledLogprobs,
  sampledPositions,
  trainedSessions,
  type Group,
  type Session,
} from '../trace/records';
import { mean, range } from '../trace/statistics';
import { k3, policyLoss, type Example, type Objective } from './objective';
import { rolloutMetrics, type GroupReport, type StepReport, type UpdateMetrics } from './report';

export interface FlowGrpo {
  agent: Agent;
  optimiser: AdamW;
  estimator: Estimator;
  seed: number;
  tasks: number;
  groupSize: number;
  /** The control: credit goes to the wrong rollouts, so nothing should be learnt. */
  shuffleRewards: boolean;
  /** Optimiser steps on each batch. With 1 the ratio is 1 and the clip never fires. With 0 the weights stay. */
  updates: number;
  objective: Objective;
  stepOptions: StepOptions;
  /** Whether to score every trained session again after the update, for the inspector. */
  inspect: boolean;
}

/** Training uses the ids that were really seen and sampled, never the text encoded again. */
const sequenceOf = (session: Session): Sequence => ({ ids: session.ids, targets: sampledPositions(session) });

export async function flowGrpoStep(method: FlowGrpo, step: number): Promise<StepReport> {
  const { agent, seed } = method;
  const { engine, world } = agent;

  // Sample.
  const tasks = range(method.tasks).map((index) => world.trainingTask([step, index]));
  const sampled = await rollOut(agent, tasks, method.groupSize, [seed, 'train', step]);
  const rollouts = sampled.flatMap((group) => group.rollouts);
  const sessions = rollouts.flatMap(trainedSessions);

  // Score under the frozen base, for the KL.
  const reference = await scoreSessions(agent, engine.base, sessions);

  // Assign credit.
  const groups = sampled.map((group, index) => {
    return assignCredit(
      group,
      method.estimator,
      method.shuffleRewards ? [seed, 'shuffle', step, index] : undefined,
    );
  });

  // Update.
  const update = await updatePolicy(method, groups, reference);

  // Report.
  if (method.inspect && method.updates > 0) await noteLogprobsAfter(agent, groups, sessions);
  const divergences = sessions.flatMap((session) =>
    sampledLogprobs(session).map((logprob, token) => k3(logprob, reference.get(session)![token]).value),
  );
  const signal = mean(groups.map(({ hasSignal }) => Number(hasSignal)));
  return {
    stage: 'rl',
    groups,
    metrics: { step, ...rolloutMetrics(rollouts), signal, kl: mean(divergences), ...update },
  };
}

async function scoreSessions(
  agent: Agent,
  weights: Weights,
  sessions: Session[],
): Promise<Map<Session, number[]>> {
  const logprobs = await agent.engine.score(weights, sessions.map(sequenceOf), policySampling(agent));
  return new Map(sessions.map((session, index) => [session, logprobs[index]]));
}

export function assignCredit(group: Group, estimator: Estimator, shuffleKey?: RandomKey): GroupReport {
  const earned = group.rollouts.flatMap(({ reward }) => reward?.value ?? []);
  const rewards = shuffleKey ? new Random(shuffleKey).shuffled(earned) : earned;
  const trained = group.rollouts.map(trainedSessions);
  const credits = estimator({
    rollouts: group.rollouts.map(({ reward }, index) => ({
      reward: reward && rewards.shift()!,
      sessions: trained[index],
    })),
  });
  return {
    ...group,
    hasSignal: credits.flat().some((credit) => credit && credit.advantage !== 0),
    reports: trained.map((sessions, rollout) =>
      Object.fromEntries(
        sessions.map(({ path }, index) => [path, { credit: credits[rollout]?.[index] ?? null }]),
      ),
    ),
  };
}

/** The mean over rollouts, of the mean over a rollout's turns, of the mean over a turn's tokens. */
export function trainingBatch(
  groups: GroupReport[],
  reference: Map<Session, number[]>,
): { sequences: Sequence[]; examples: Example[] } {
  const rollouts = groups
    .filter(({ hasSignal }) => hasSignal)
    .flatMap(({ rollouts, reports }) =>
      rollouts.flatMap((rollout, index) =>
        rollout.reward ? [{ turns: trainedSessions(rollout), report: reports[index] }] : [],
      ),
    );
  const examples = rollouts.flatMap(({ turns, report }) =>
    turns.map((session): Example => {
      const oldLogprobs = sampledLogprobs(session);
      return {
        advantages: oldLogprobs.map(() => report[session.path].credit!.advantage),
        oldLogprobs,
        referenceLogprobs: reference.get(session)!,
        tokenWeight: 1 / (rollouts.length * turns.length * oldLogprobs.length),
      };
    }),
  );
  return { sequences: rollouts.flatMap(({ turns }) => turns.map(sequenceOf)), examples };
}

async function updatePolicy(
  { agent, optimiser, updates, objective, stepOptions }: FlowGrpo,
  groups: GroupReport[],
  reference: Map<Session, number[]>,
): Promise<UpdateMetrics> {
  const { sequences, examples } = trainingBatch(groups, reference);
  const objectiveLoss = policyLoss(examples, objective);
  let metrics: UpdateMetrics = { loss: null, gradientNorm: null, skipped: false };
  // With no signal the optimiser does not step either, or its momentum alone would move the weights.
  for (let update = 0; update < updates && sequences.length > 0; update++) {
    const loss = await agent.engine.forwardBackward(
      agent.policy,
      sequences,
      objectiveLoss,
      policySampling(agent),
    );
    const { gradientNorm, skipped } = await optimiser.step(loss, stepOptions);
    if (skipped) return { loss: null, gradientNorm: null, skipped };
    metrics = { loss, gradientNorm, skipped };
  }
  return metrics;
}

async function noteLogprobsAfter(agent: Agent, groups: GroupReport[], sessions: Session[]): Promise<void> {
  const after = await scoreSessions(agent, agent.policy, sessions);
  for (const { rollouts, reports } of groups) {
    rollouts.forEach((rollout, index) => {
      for (const session of trainedSessions(rollout))
        reports[index][session.path].logprobsAfter = after.get(session);
    });
  }
}
