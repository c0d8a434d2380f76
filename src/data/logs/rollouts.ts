/** Rollouts that another trainer logged, as the credit lab needs them. */
import type { CreditRollout } from '../../credit/estimator';
import { ESTIMATORS, type EstimatorName } from '../../credit/estimators';
import { counted } from '../../trace/units';
import type { Message } from '../tables/cells';
import type { RewardRule, RewardSource } from './reward';

export const MOST_LOG_FILES = 100_000;

export interface LoggedRollout extends CreditRollout {
  /** Its file, and where in that it is. */
  place: string;
  /** What followed the prompt. Each session is one of the assistant's messages. */
  messages: Message[];
  /** Its other numbers, such as each reward function's. */
  figures: Record<string, number>;
  /** The advantage that the trainer gave each session, where it is logged. */
  logged?: number[];
}

export interface LoggedGroup {
  step?: number;
  prompt: string;
  answer?: string;
  rewardSource: RewardSource;
  rollouts: LoggedRollout[];
}

export interface Log {
  name: string;
  /** Whose format it is, in words. */
  format: string;
  groups: LoggedGroup[];
  /** With the columns that could be part of it. */
  reward: RewardRule & { columns: string[] };
  notes: string[];
}

/** Why an estimator cannot be worked out from a log, if it cannot. */
export function whyUnsupported(name: EstimatorName, { groups }: Log): string | undefined {
  const { needs } = ESTIMATORS[name];
  if (needs === 'gain' || needs === 'phi')
    return 'it needs the model’s log-probability of the right answer after each session, and a log has none';
  if (needs === 'effect')
    return 'it replays each rollout from either side of a session, which takes the model and its tools';
  if (needs === 'value') return 'its critic reads the model’s hidden states, and a log has none';
  if (needs !== 'state') return undefined;
  const hasTurns = groups.some(({ rollouts }) => rollouts.some(({ sessions }) => sessions.length > 1));
  return hasTurns
    ? undefined
    : 'it compares turns that start from the same state, and here each rollout is one reply';
}

export function logInWords({ format, groups }: Log): string {
  const rollouts = groups.flatMap((group) => group.rollouts);
  const unscored = rollouts.filter(({ reward }) => reward === null).length;
  const signal = groups.filter(hasSignal).length.toLocaleString('en');
  return (
    `${format}: ${counted(rollouts.length, 'rollout')} in ${counted(groups.length, 'group')}, ` +
    `${signal} with signal${unscored ? `, and ${counted(unscored, 'rollout')} unscored` : ''}.`
  );
}

export const hasSignal = ({ rollouts }: LoggedGroup): boolean =>
  new Set(rollouts.flatMap(({ reward }) => reward ?? [])).size > 1;
