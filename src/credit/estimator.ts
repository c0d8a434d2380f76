import type { SessionType } from '../trace/records';
import { sum } from '../trace/statistics';

/** All that an estimator sees of a group: rewards, and the sessions that train. */
export interface CreditGroup {
  rollouts: {
    /** Null for a rollout that could not be scored. */
    reward: number | null;
    sessions: { type: SessionType }[];
  }[];
}

/** One addend of an advantage. */
export interface Term {
  label: string;
  /** How the value came about, with the real numbers, such as "1 / 0.4841". */
  working: string;
  value: number;
}

export interface Credit {
  /** The sum of the terms. */
  advantage: number;
  terms: Term[];
}

/** A pure function from a group to each session's credit, by rollout and session. An unscored rollout gets null. */
export type Estimator = (group: CreditGroup) => (Credit[] | null)[];

export function creditOf(terms: Term[]): Credit {
  return { advantage: sum(terms.map(({ value }) => value)), terms };
}
