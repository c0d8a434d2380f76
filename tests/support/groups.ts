import fc from 'fast-check';
import type { CreditGroup, Estimator } from '../../src/credit/estimator';

export const advantagesOf = (estimator: Estimator, group: CreditGroup, parameters = {}) =>
  estimator(group, parameters).map((row) => row && row.map(({ advantage }) => advantage));

/** Rollouts with these rewards and these numbers of plain sessions. */
export const groupOf = (rewards: (number | null)[], counts: number[]): CreditGroup => ({
  rollouts: rewards.map((reward, at) => ({ reward, sessions: Array(counts[at]).fill({ type: 'normal' }) })),
});

const session = fc.record({
  type: fc.constantFrom('normal', 'compaction', 'subagent'),
  gain: fc.option(
    fc.integer({ min: -40, max: 40 }).map((tenths) => tenths / 10),
    { nil: undefined },
  ),
  phi: fc.integer({ min: -40, max: 0 }).map((tenths) => tenths / 10),
  state: fc.constantFrom('a', 'b', 'c'),
  value: fc.integer({ min: 0, max: 4 }).map((quarters) => quarters / 4),
  effect: fc.integer({ min: -4, max: 4 }).map((quarters) => quarters / 4),
});

export const groups = (reward: fc.Arbitrary<number | null>): fc.Arbitrary<CreditGroup> =>
  fc.record({
    rollouts: fc.array(fc.record({ reward, sessions: fc.array(session, { minLength: 1, maxLength: 6 }) }), {
      minLength: 1,
      maxLength: 10,
    }),
  });

export const BINARY = fc.constantFrom(0, 1);
export const ANY_REWARD = fc.constantFrom(0, 1, 1, 0, 0.2, 0.7, -3, null);
export const SEEDED = { seed: 3, numRuns: 300 };
