/** Mosaic (arXiv 2610.22174): the outcome, adjusted for how many sessions a rollout used and for what each one gained. */
import {
  creditOf,
  defineEstimator,
  shown,
  type Credit,
  type CreditParameters,
  type CreditSession,
  type Ingredient,
  type ScoredRollout,
  type Term,
} from '../../credit/estimator';
import {
  baselineIngredients,
  baselineOf,
  baselinesByKey,
  outcomeIngredients,
  outcomeTerms,
  standardised,
  workingOf,
  type Peers,
} from '../../credit/standardise';
import { ranks } from '../../trace/statistics';

type Outcomes = 'mixed' | 'all succeeded' | 'all failed';

export const WEIGHTS = { rho: 0.2, lambda: 0.1, beta0: 0.1, beta1: 0.2, threshold: 0.5 };

const NEGLIGIBLE = 1e-6;

/** u, from −1 for the fewest sessions to 1 for the most, among the rollouts with the same outcome. */
export function sessionUsage(counts: number[], succeeded: boolean[]): number[] {
  const usage = counts.map(() => 0);
  for (const outcome of [true, false]) {
    const peers = counts.flatMap((_, index) => (succeeded[index] === outcome ? index : []));
    if (peers.length < 2) continue;
    ranks(peers.map((index) => counts[index])).forEach((rank, at) => {
      usage[peers[at]] = (2 * (rank - 1)) / (peers.length - 1) - 1;
    });
  }
  return usage;
}

function usageTerm(outcomes: Outcomes, u: number, outcome: number, parameters: CreditParameters): Term {
  const { rho, beta0, beta1 } = parameters;
  switch (outcomes) {
    case 'mixed':
      return {
        label: 'Usage, −ρ·u·A',
        working: `−${shown(rho)} × ${shown(u)} × ${shown(outcome)}`,
        value: -rho * u * outcome,
      };
    case 'all succeeded':
      return { label: 'Usage, −β₁·u', working: `−${shown(beta1)} × ${shown(u)}`, value: -beta1 * u };
    case 'all failed':
      return {
        label: 'Usage, β₀·min(u, 0)',
        working: `${shown(beta0)} × min(${shown(u)}, 0)`,
        value: beta0 * Math.min(u, 0),
      };
  }
}

/** Why a session's gain must not count, if it must not. `shaped` is S, the credit of its whole rollout. */
function guardAgainst(
  bonus: number,
  outcome: number,
  shaped: number,
  outcomes: Outcomes,
): string | undefined {
  if (outcomes === 'all failed' && Math.abs(shaped) <= NEGLIGIBLE && bonus > 0) {
    return `Every rollout failed, so a gain may not reward this session. It would have added ${shown(bonus)}.`;
  }
  // At ρ = 1, S can be exactly 0 in a mixed group, and the outcome then says which way is against it.
  if (bonus * (shaped || outcome) < 0 && Math.abs(bonus) > Math.abs(shaped)) {
    return `The gain term, ${shown(bonus)}, would have reversed the sign of the rollout's ${shown(shaped)}.`;
  }
  return undefined;
}

function withGain(
  rolloutTerms: Term[],
  { type, gain }: CreditSession,
  gains: Map<string, Peers>,
  outcomes: Outcomes,
  lambda: number,
): Credit {
  const label = 'Gain, λ·z(gain)';
  if (gain === undefined) return creditOf([...rolloutTerms, { label, working: 'it has none', value: 0 }]);
  const r = standardised(gain, gains.get(type)!.baseline);
  const guard = guardAgainst(lambda * r, rolloutTerms[0].value, creditOf(rolloutTerms).advantage, outcomes);
  const working = `${shown(lambda)} × ${shown(r)}${guard ? ', guarded' : ''}`;
  const credit = creditOf([...rolloutTerms, { label, working, value: guard ? 0 : lambda * r }]);
  return guard ? { ...credit, guard } : credit;
}

function ingredients(
  rollouts: ScoredRollout[],
  index: number,
  at: number,
  { threshold }: CreditParameters,
): Ingredient[] {
  const own = rollouts[index];
  const peers = rollouts.filter(({ reward }) => reward >= threshold === own.reward >= threshold);
  const counts = peers.map(({ sessions }) => sessions.length);
  const place = peers.indexOf(own);
  const usage = {
    label: 'u',
    meaning:
      `This rollout has ${counts[place]} trained sessions, ` +
      `and those that ended as it did have ${counts.join(', ')}. ` +
      `u is its rank among them, from −1 for the fewest to 1 for the most.`,
    working:
      peers.length > 1
        ? `2 × (${ranks(counts)[place]} − 1) / (${peers.length} − 1) − 1`
        : 'no other ended so',
    value: sessionUsage(
      counts,
      counts.map(() => true),
    )[place],
  };
  const { type, gain } = own.sessions[at];
  if (gain === undefined) return [...outcomeIngredients(rollouts), usage];
  const gains = rollouts.flatMap(({ sessions }) =>
    sessions.flatMap((each) => (each.type === type ? (each.gain ?? []) : [])),
  );
  const z = {
    label: 'z(gain)',
    meaning: `How far its gain is above the mean of the group’s ${type} sessions, in spreads.`,
    working: workingOf(gain, baselineOf(gains)),
    value: standardised(gain, baselineOf(gains)),
  };
  return [...outcomeIngredients(rollouts), usage, ...baselineIngredients('gains', gains), z];
}

export const mosaic = defineEstimator(
  {
    paper: 'Mosaic',
    summary: 'The outcome, adjusted for how many sessions the rollout used and for what each one gained.',
    needs: 'gain',
    parameters: WEIGHTS,
    sliders: ['rho', 'lambda', 'beta0', 'beta1'],
    ingredients,
  },
  (rollouts, parameters) => {
    const succeeded = rollouts.map(({ reward }) => reward >= parameters.threshold);
    const outcomes = !succeeded.includes(false)
      ? 'all succeeded'
      : succeeded.includes(true)
        ? 'mixed'
        : 'all failed';
    const counts = rollouts.map(({ sessions }) => sessions.length);
    const usage = sessionUsage(counts, succeeded);
    const gains = baselinesByKey(
      rollouts
        .flatMap(({ sessions }) => sessions)
        .flatMap(({ type, gain }): [string, number][] => (gain === undefined ? [] : [[type, gain]])),
    );
    return outcomeTerms(rollouts).map((outcome, index) => {
      const terms = [outcome, usageTerm(outcomes, usage[index], outcome.value, parameters)];
      return rollouts[index].sessions.map((session) =>
        withGain(terms, session, gains, outcomes, parameters.lambda),
      );
    });
  },
);
