import fc from 'fast-check';
import { expect, test } from 'vitest';
import { broadcast } from '../../src/credit/broadcast';
import { mean, sum } from '../../src/trace/statistics';

function credit(rewards: (number | null)[], turns = rewards.map(() => 1)) {
  return broadcast({
    rollouts: rewards.map((reward, at) => ({ reward, sessions: Array(turns[at]).fill({ type: 'normal' }) })),
  });
}
const advantages = (...args: Parameters<typeof credit>) =>
  credit(...args).map((row) => row && row.map((each) => each.advantage));

test.each([0.2, 0.1, 1 / 3, 0, 1, -7.7])('equal rewards of %s give advantages of exactly 0', (reward) => {
  for (const size of [3, 7, 8]) expect(advantages(Array(size).fill(reward))).toEqual(Array(size).fill([0]));
});

test('rewards [1, 0] with 3 turns and 1 turn have a baseline of 0.5, not 0.75', () => {
  const z = 0.5 / (0.5 + 1e-6);
  expect(advantages([1, 0], [3, 1])).toEqual([[z, z, z], [-z]]);
});

test('the spread is the population standard deviation', () => {
  expect(advantages([1, 1, 1, 0]).map((row) => row![0].toFixed(4))).toEqual([
    '0.5773',
    '0.5773',
    '0.5773',
    '-1.7320',
  ]);
});

test('an unscored rollout is left out of the statistics and gets no credit', () => {
  const [right, wrong] = advantages([1, 0]);
  expect(advantages([1, null, 0])).toEqual([right, null, wrong]);
});

test('a lone survivor gets 0, and a group with none gets nothing', () => {
  expect(advantages([null, 1, null])).toEqual([null, [0], null]);
  expect(advantages([null, null])).toEqual([null, null]);
});

test('advantages are the sum of their terms, average 0, follow the rewards, and ignore order', () => {
  fc.assert(
    fc.property(
      fc.array(
        fc.integer({ min: -20, max: 20 }).map((n) => n / 10),
        { minLength: 2, maxLength: 16 },
      ),
      (rewards) => {
        const credits = credit(rewards).map((row) => row![0]);
        const reversed = advantages(rewards.toReversed()).toReversed();
        expect(mean(credits.map(({ advantage }) => advantage))).toBeCloseTo(0, 9);
        credits.forEach(({ advantage, terms }, at) => {
          expect(sum(terms.map(({ value }) => value))).toBe(advantage);
          expect(reversed[at]![0]).toBeCloseTo(advantage, 9);
          expect(Math.sign(advantage - credits[0].advantage)).toBe(Math.sign(rewards[at] - rewards[0]));
        });
      },
    ),
    { seed: 1 },
  );
});
