import fc from 'fast-check';
import { expect, test } from 'vitest';
import { probe } from '../../src/credit/probe';
import { rloo } from '../../src/credit/rloo';
import { expectClose } from '../support/fixtures';
import { advantagesOf, ANY_REWARD, groups, SEEDED } from '../support/groups';

/** A session across which the probe's value goes from one number to the other. */
const across = (before: number, after: number, more = {}) => ({
  type: 'normal',
  phi: Math.log(before),
  gain: Math.log(after / before),
  ...more,
});
const outlooks = (sessions, probeLambda: number) =>
  probe({ rollouts: [1, 1].map((reward) => ({ reward, sessions })) }, { probeLambda })[0]!.map(
    ({ terms }) => terms[0].value,
  );

test('an outlook blends the value after a session with the next outlook, as far as the probe is trusted', () => {
  // The starts 0.1 and 0.7 have a variance of 0.09, so the trust is 90/91.
  const sessions = [across(0.1, 0.7), across(0.7, 0.2), { type: 'normal' }];
  const share = 45 / 91;
  const second = share * 0.2 + (1 - share);
  expectClose(outlooks(sessions, 0.5), [share * 0.7 + (1 - share) * second, second, 1], 1e-12);
  expect(outlooks(sessions, 1)).toEqual([1, 1, 1]);
});

test('subagents of one fork do not look ahead to each other', () => {
  const fork = [across(0.1, 0.7), across(0.7, 0.2), across(0.7, 0.2, { isAlongside: true })];
  const [, first, second] = outlooks(fork, 0.5);
  expect(second).toBe(first);
});

test("the baseline is the other rollouts' line, read at the session's own start", () => {
  // The others' rewards are 0 at 0.2 and 1 at 0.8: a covariance of 0.15, and a variance of 0.09.
  const rollouts = [
    [1, 0.7],
    [0, 0.2],
    [1, 0.8],
  ].map(([reward, start]) => ({ reward, sessions: [across(start, 0.5)] }));
  const [first] = advantagesOf(probe, { rollouts }, { probeLambda: 1 });
  expectClose(first!, [1 - 0.5 - (0.15 / 0.091) * 0.2], 1e-12);
});

test('in a group that all failed, the summary that kept more is still told from one that kept less', () => {
  const summarising = (kept: number) => ({
    reward: 0,
    sessions: [across(0.03, 0.3), across(0.3, kept, { type: 'compaction' })],
  });
  const [good, bad] = advantagesOf(probe, { rollouts: [summarising(0.3), summarising(0.03)] });
  expect(good![1]).toBeGreaterThan(0.1);
  expect(bad![1]).toBeLessThan(-0.1);
});

test('where every value is next to 0, a gain still counts, in spreads of the gains', () => {
  const failing = (gain: number) => ({ reward: 0, sessions: [{ type: 'normal', phi: -18, gain }] });
  const rollouts = [failing(3), failing(-1)];
  // The gains have a variance of 4, and 1 is added to it.
  const worth = (0.5 * 0.2 * 2) / Math.sqrt(5);
  expectClose(advantagesOf(probe, { rollouts }).flat(), [worth, -worth], 1e-9);
  expectClose(advantagesOf(probe, { rollouts }, { probeLambda: 1 }).flat(), [0, 0], 1e-9);
});

test('a probe that tells no session from another leaves rloo', () => {
  const rollouts = [1, 0, 0, 1, 0].map((reward) => ({
    reward,
    sessions: [across(0.01, 0.01), across(0.01, 0.01)],
  }));
  expectClose(advantagesOf(probe, { rollouts }).flat(), advantagesOf(rloo, { rollouts }).flat(), 1e-9);
});

test("at λ = 1 a rollout's baseline ignores its reward and its last gain, so it adds no bias", () => {
  fc.assert(
    fc.property(groups(ANY_REWARD), ({ rollouts: others }) => {
      const baseline = (reward: number, after: number) => {
        const rollouts = [
          { reward, sessions: [across(0.4, after)] },
          { reward: 0, sessions: [across(1, 1)] },
        ];
        const [own] = advantagesOf(probe, { rollouts: [...rollouts, ...others] }, { probeLambda: 1 });
        return reward - own![0];
      };
      expect(baseline(1, 0.9)).toBeCloseTo(baseline(0, 0.1), 9);
    }),
    SEEDED,
  );
});
