import { expect, test } from 'vitest';
import { difference, meanOf, proportion } from '../../src/trace/intervals';
import { ranks } from '../../src/trace/statistics';
import { expectClose } from '../support/fixtures';

const ends = ({ low, high }) => [low, high];

test("a proportion has Wilson's interval, also when every trial went one way", () => {
  expectClose(ends(proportion(81, 263)), [0.2553, 0.3662], 1e-4);
  expectClose(ends(proportion(0, 20)), [0, 0.1611], 1e-4);
  expectClose(ends(proportion(20, 20)), [0.8389, 1], 1e-4);
});

test("a difference has Newcombe's", () => {
  expectClose(ends(difference([proportion(56, 70)], [proportion(48, 80)])), [0.0524, 0.3339], 1e-4);
});

test("a mean over runs has Student's", () => {
  expectClose(ends(meanOf([1, 2, 3, 4, 5])), [1.0368, 4.9632], 1e-3);
});

test('ties share their mean rank', () => {
  expect(ranks([5, 1, 5, 3, 5])).toEqual([4, 1, 4, 2, 4]);
});
