import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Random } from '../../src/trace/random';
import { mean, range } from '../../src/trace/statistics';

test('a key always gives the same stream, and keys that only look alike give others', () => {
  const first = (key: (string | number)[]) => new Random(key).uniform();
  expect(first([1, 'train', 23])).toBe(first([1, 'train', 23]));
  expect(new Set([[1, 23], [12, 3], ['1', 23], [23, 1], [123]].map(first)).size).toBe(5);
});

test('the first draws of neighbouring keys are uniform and unrelated', () => {
  const draws = range(20_000).map((index) => new Random([1, 'train', index]).uniform() - 0.5);
  expect(Math.abs(mean(draws))).toBeLessThan(0.01);
  expect(mean(draws.map((draw) => draw ** 2))).toBeCloseTo(1 / 12, 2);
  expect(Math.abs(mean(draws.slice(1).map((draw, index) => draw * draws[index])))).toBeLessThan(0.003);
});

test('a shuffle keeps every item', () => {
  fc.assert(
    fc.property(fc.array(fc.integer()), fc.nat(), (items, seed) => {
      expect(new Random([seed]).shuffled(items).sort()).toEqual([...items].sort());
    }),
    { seed: 1 },
  );
});
