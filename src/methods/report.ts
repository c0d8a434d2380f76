/** What a step tells the page and the command line. Every number here is worked out from the trace. */
import type { Credit } from '../credit/estimator';
import { trainedSessions, type Group, type Trajectory } from '../trace/records';
import { mean, sum } from '../trace/statistics';

export interface SessionReport {
  /** Null when its rollout was unscored. */
  credit: Credit | null;
  /** Of its sampled tokens, under the weights after this step. Absent when nobody asked. */
  logprobsAfter?: number[];
}

export interface GroupReport extends Group {
  /** Whether any advantage in it is other than 0. Only such groups train. */
  hasSignal: boolean;
  /** For each rollout, its trained sessions by path. */
  reports: Record<string, SessionReport>[];
}

export interface RolloutMetrics {
  /** The share of scored rollouts that succeeded. */
  success: number;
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
}

export interface StepMetrics extends RolloutMetrics, UpdateMetrics {
  step: number;
  /** The share of groups that carry signal. */
  signal: number;
  /** The mean k3 to the base over the trained roles' sampled tokens, before the update. */
  kl: number;
}

export interface StepReport {
  /** Which part of a method the step belongs to. */
  stage: string;
  metrics: StepMetrics;
  groups: GroupReport[];
}

export function rolloutMetrics(rollouts: Trajectory[]): RolloutMetrics {
  const sessions = rollouts.flatMap((rollout) => rollout.sessions);
  const calls = sessions.flatMap(({ turns }) => turns.flatMap(({ toolCall }) => toolCall ?? []));
  const rewards = rollouts.flatMap(({ reward }) => reward ?? []);
  const trainedTurns = rollouts.flatMap(trainedSessions).flatMap(({ turns }) => turns);
  return {
    success: mean(rewards.map(({ success }) => Number(success))),
    sessions: sessions.length / rollouts.length,
    toolErrors: mean(calls.map(({ failed }) => Number(failed))),
    entropy: mean(trainedTurns.flatMap(({ tokens }) => tokens?.entropies ?? [])),
    unscored: rollouts.length - rewards.length,
    tokens: sum(sessions.map(({ ids }) => ids.length)),
  };
}
