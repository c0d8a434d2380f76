import type { SessionType } from '../trace/records';
import { sum } from '../trace/statistics';

export interface CreditSession {
  type: SessionType;
  role?: string;
  /** How many it sampled. */
  tokens?: number;
  /** What it added to the log-probability of the right answer. The session that answers has none. */
  gain?: number;
  /** That log-probability at its start, as a mean over the answer's tokens. It comes with the gain. */
  phi?: number;
  /** What it starts from. */
  state?: string;
  /** True for a session that runs at the same time as the one listed before it. */
  isAlongside?: boolean;
  /** Its measured effect on the chance of success. */
  effect?: number;
  /** The reward that a critic expects at its start. */
  value?: number;
}

export interface CreditRollout {
  /** Null for a rollout that could not be scored. */
  reward: number | null;
  sessions: CreditSession[];
}

/** All that an estimator sees of a group: rewards, and the sessions that train. */
export interface CreditGroup {
  rollouts: CreditRollout[];
}

/** Each is the setting `credit.` and its name. */
export type CreditParameters = Record<string, number>;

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
  /** Says which rule set a term to 0, if one did. */
  guard?: string;
  /** When each sampled token has an advantage of its own. `advantage` is then their mean. */
  tokens?: number[];
}

/** A quantity that a term's working uses, and what it means. */
export interface Ingredient extends Term {
  meaning: string;
}

/** What takes the model's work to find out about a session. */
export const PROBES = ['gain', 'effect'] as const;
export type Probe = (typeof PROBES)[number];

export interface EstimatorTraits {
  /** For a paper's own, which the lab opens on. */
  paper?: string;
  summary: string;
  /** What it reads of each session. The method finds gains and effects only for an estimator that asks. */
  needs?: 'gain' | 'phi' | 'state' | 'effect' | 'value';
  /** For one that may read several, or whose `needs` comes with a probe. */
  probes?: readonly Probe[];
  /** For one whose code is in the sandbox, and so cannot be called at once. `creditedBy` takes either kind. */
  later?(group: CreditGroup): Promise<(Credit[] | null)[]>;
  /** Those that it reads, with their defaults. */
  parameters?: CreditParameters;
  /** Those that the lab has a slider for. */
  sliders?: string[];
  /** For one session, by its places among the scored rollouts and in its own. By default they are `outcomeIngredients`. */
  ingredients?(
    rollouts: ScoredRollout[],
    rollout: number,
    session: number,
    parameters: CreditParameters,
  ): Ingredient[];
  /** Whether its loss divides token sums by a constant, in place of the recipe's own mean. */
  constantDivisor?: boolean;
}

/** A pure function from a group to each session's credit, by rollout and session. An unscored rollout gets null. */
export interface Estimator extends EstimatorTraits {
  (group: CreditGroup, parameters?: CreditParameters): (Credit[] | null)[];
}

export const needsProbe = ({ needs, probes }: EstimatorTraits, probe: Probe): boolean =>
  needs === probe || !!probes?.includes(probe);

export type ScoredRollout = CreditRollout & { reward: number };

/** `estimate` sees only the scored rollouts, so an unscored one can never enter a statistic. */
export function defineEstimator(
  traits: EstimatorTraits,
  estimate: (rollouts: ScoredRollout[], parameters: CreditParameters) => Credit[][],
): Estimator {
  return Object.assign(({ rollouts }: CreditGroup, parameters?: CreditParameters) => {
    const scored = rollouts.filter((rollout): rollout is ScoredRollout => rollout.reward !== null);
    const credits = estimate(scored, { ...traits.parameters, ...parameters });
    let next = 0;
    return rollouts.map(({ reward }) => (reward === null ? null : credits[next++]));
  }, traits);
}

export function creditOf(terms: Term[]): Credit {
  return { advantage: sum(terms.map(({ value }) => value)), terms };
}

/** A number as it appears in a term's working. */
export function shown(value: number): string {
  return String(Number(value.toPrecision(4))).replace('-', '−');
}
