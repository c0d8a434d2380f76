/** What GiGPO and HGPO share: comparing a session's return with those of the sessions that started where it did. */
import type { ScoredRollout } from './estimator';
import { baselinesByKey, standardised, workingOf } from './standardise';

export interface Comparison {
  /** z(discounted return) among its peers. */
  z: number;
  working: string;
}

/** By rollout and session, among the sessions whose last `depth` states are the same. An earlier one has no peers. */
export function compareByState(rollouts: ScoredRollout[], depth: number, gamma: number): Comparison[][] {
  const steps = rollouts.map(({ reward, sessions }) =>
    sessions.map((_, index) => {
      const recent = sessions.slice(Math.max(0, index + 1 - depth), index + 1).map(({ state }) => state);
      const comparable = recent.length === depth && !recent.includes(undefined);
      return {
        key: comparable ? JSON.stringify(recent) : undefined,
        discounted: gamma ** (sessions.length - 1 - index) * reward,
      };
    }),
  );
  const peers = baselinesByKey(
    steps.flat().flatMap(({ key, discounted }): [string, number][] => (key ? [[key, discounted]] : [])),
  );
  return steps.map((row) =>
    row.map(({ key, discounted }) => {
      const { count = 0, baseline } = (key && peers.get(key)) || {};
      if (count < 2) return { z: 0, working: 'it has no peers' };
      return {
        z: standardised(discounted, baseline),
        working: `${workingOf(discounted, baseline)}, of ${count}`,
      };
    }),
  );
}
