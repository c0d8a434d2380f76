import fc from 'fast-check';
import { expect, test } from 'vitest';
import { criticValues } from '../../src/credit/critic';
import { ridgeFit } from '../../src/credit/ridge';
import { mean, range, sum } from '../../src/trace/statistics';
import { expectRefusal, set, tessera } from '../support/cli';

test('a ridge fit is the one worked by hand', () => {
  // Centred, x is ∓1 and y is ∓1/2. The slope is 1 / (2 + the penalty), at any scale of x.
  expect(ridgeFit([[1], [3]], [0, 1], 2)([3])).toBeCloseTo(0.75, 12);
  expect(ridgeFit([[100], [300]], [0, 1], 2)([300])).toBeCloseTo(0.75, 12);
  expect(ridgeFit([[1], [1]], [0, 1], 2)([5])).toBe(0.5);
  expect(ridgeFit([[1], [2], [3]], [0.2, 0.2, 0.2], 2)([5])).toBe(0.2);
});

test('no change of a weight would lower the penalised error', () => {
  const small = fc.integer({ min: -5, max: 5 });
  const samples = fc.array(fc.tuple(fc.tuple(small, small, small), small), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(samples, (pairs) => {
      const rows = pairs.map(([row]) => row);
      const fit = ridgeFit(
        rows,
        pairs.map(([, target]) => target),
        3,
      );
      const errors = pairs.map(([row, target]) => target - fit(row));
      const columns = range(3).map((at) => rows.map((row) => row[at]));
      const strength = 3 * sum(columns.map((column) => mean(column.map((x) => (x - mean(column)) ** 2))));
      expect(sum(errors)).toBeCloseTo(0, 6);
      columns.forEach((column, at) => {
        const weight = fit(range(3).map((each) => Number(each === at))) - fit([0, 0, 0]);
        expect(sum(column.map((x, row) => x * errors[row]))).toBeCloseTo(strength * weight, 3);
      });
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("the critic reads only a session's prompt, and never learns from the rollout that it values", async () => {
  // The stand-in's hidden state is the text's last token.
  const engine = { place: 'device', hiddenStates: async (_, texts) => texts.map((ids) => [ids.at(-1)]) };
  const rollout = (prompt: number, value: number | null) => ({
    reward: value === null ? null : { value },
    sessions: [
      { path: 's', trained: true, ids: [prompt, 99], turns: [{ tokens: { start: 1, logprobs: [0] } }] },
    ],
  });
  const valuesWith = async (own: number) =>
    (
      await criticValues({ engine }, [
        { rollouts: [rollout(1, 0), rollout(3, 1), rollout(3, own), rollout(9, null)] },
      ])
    )[0];
  // As above, with a penalty of 10.
  expect((await valuesWith(0)).slice(2)).toEqual([{ s: expect.closeTo(0.5 + 1 / 12, 12) }, {}]);
  expect((await valuesWith(1))[2]).toEqual((await valuesWith(0))[2]);
});

test.each(['turn-gae', 'probe'])(
  '%s refuses shuffled rewards, since its critic sees the truth',
  async (name) => {
    const settings = set({ 'credit.estimator': name, 'credit.shuffleRewards': true });
    expectRefusal(await tessera(['train', 'grpo', ...settings]), 'would control for nothing');
  },
);
