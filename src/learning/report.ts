/** What a step tells the page and the command line. Every number here is worked out from the trace. */
import type { GroupReport } from '../credit/reports';
import { toolCallsOf, trainedSessions, type SessionType, type Trajectory } from '../trace/records';
import { mean, sum } from '../trace/statistics';

export interface RolloutMetrics {
  /** The share of scored rollouts that succeeded. Null when none could be scored. */
  success: number | null;
  /** The mean number of sessions a trajectory, of all roles. */
  sessions: number;
  /** The share of tool calls that were bad. */
  toolErrors: number;
  /** The mean over the trained roles' sampled tokens, in nats. */
  entropy: number;
  /** How many rollouts could not be scored. */
  unscored: number;
  /** In all sessions, prompts included. */
  tokens: number;
}

export interface UpdateMetrics {
  /** Of the last update. Both are null when there was none, or it was skipped. */
  loss: number | null;
  gradientNorm: number | null;
  /** True when a loss or gradient was not finite, and the weights were left as they were. */
  skipped: boolean;
  /** On a remote engine: how far the trainer's log-probability of a token was from the sampler's, before any update. */
  samplerGap?: { mean: number; largest: number };
}

/** The mean number of sessions a trajectory: of each type, and in those that succeeded or failed, if any did. */
export type Allocation = Record<SessionType, number> & Record<'succeeded' | 'failed', number | null>;

/** Over the sessions that have a gain. */
export interface GainMetrics {
  /** The share whose gain is above 0. */
  positiveGainShare: number;
  /** The mean of max(gain, 0), in nats a token. */
  positiveGain: number;
}

/** It has the gains' metrics when the estimator reads gains. A method adds its own under its name. */
export interface StepMetrics extends RolloutMetrics, UpdateMetrics, Partial<GainMetrics> {
  step: number;
  /** Absent from some saved runs. */
  allocation?: Allocation;
  /** The share of groups that carry signal. */
  signal: number;
  /** The mean k3 over the trained roles' sampled tokens, before the update: to the base, or to the method's own reference. */
  kl: number;
  /** In a step of distillation: the mean k3 to the teacher, over the taught roles' tokens. */
  divergence?: number;
}

export interface StepReport {
  /** Which part of a method the step belongs to. */
  stage: string;
  metrics: StepMetrics;
  groups: GroupReport[];
}

export function rolloutMetrics(rollouts: Trajectory[]): RolloutMetrics {
  const sessions = rollouts.flatMap((rollout) => rollout.sessions);
  const calls = rollouts.flatMap(toolCallsOf);
  const rewards = rollouts.flatMap(({ reward }) => reward ?? []);
  const trainedTurns = rollouts.flatMap(trainedSessions).flatMap(({ turns }) => turns);
  return {
    success: rollouts.length && !rewards.length ? null : mean(rewards.map(({ success }) => Number(success))),
    sessions: sessions.length / rollouts.length,
    toolErrors: mean(calls.map(({ failed }) => Number(failed))),
    entropy: mean(trainedTurns.flatMap(({ tokens }) => tokens?.entropies ?? [])),
    unscored: rollouts.length - rewards.length,
    tokens: sum(sessions.map(({ ids }) => ids.length)),
  };
}

export function allocationOf(rollouts: Trajectory[]): Allocation {
  const ofType = (wanted: SessionType): number =>
    mean(rollouts.map(({ sessions }) => sessions.filter(({ type }) => type === wanted).length));
  function ofOutcome(success: boolean): number | null {
    const counts = rollouts.flatMap(({ reward, sessions }) =>
      reward?.success === success ? sessions.length : [],
    );
    return counts.length ? mean(counts) : null;
  }
  return {
    normal: ofType('normal'),
    compaction: ofType('compaction'),
    subagent: ofType('subagent'),
    succeeded: ofOutcome(true),
    failed: ofOutcome(false),
  };
}

/** Undefined when no session has a gain. */
export function gainMetrics(groups: GroupReport[]): GainMetrics | undefined {
  const gains = groups
    .flatMap(({ reports }) => reports.flatMap((byPath) => Object.values(byPath)))
    .flatMap(({ gain }) => (gain ? gain.after - gain.before : []));
  if (gains.length === 0) return undefined;
  return {
    positiveGainShare: mean(gains.map((gain) => Number(gain > 0))),
    positiveGain: mean(gains.map((gain) => Math.max(0, gain))),
  };
}
