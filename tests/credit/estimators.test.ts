import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { agreementOf, rankCorrelation } from '../../src/credit/agreement';
import { ESTIMATORS } from '../../src/credit/estimators';
import { Random } from '../../src/trace/random';
import { range, sum } from '../../src/trace/statistics';
import { expectClose } from '../support/fixtures';
import { advantagesOf, ANY_REWARD, groupOf, groups, SEEDED } from '../support/groups';

const flat = (name, group, parameters = {}) => advantagesOf(ESTIMATORS[name], group, parameters).flat();
const withStates = (rows: [number, string][]) => ({
  rollouts: rows.map(([reward, states]) => ({
    reward,
    sessions: [...states].map((state) => ({ type: 'normal', state })),
  })),
});

test('dr-grpo takes off the mean, and rloo the mean of the others', () => {
  const group = groupOf([1, 0, 0, 0], [2, 1, 1, 1]);
  expectClose(flat('dr-grpo', group), [0.75, 0.75, -0.25, -0.25, -0.25], 1e-12);
  expectClose(flat('rloo', group), [1, 1, -1 / 3, -1 / 3, -1 / 3], 1e-12);
});

test('gigpo adds z of the discounted return among sessions with the same state, and 0 for a lone one', () => {
  // State a has returns 0.5, 1 and 0 at γ = 0.5, so z is 0 and ±√1.5. The outcomes' z is √½, √½ and −√2.
  const group = withStates([
    [1, 'ab'],
    [1, 'a'],
    [0, 'ac'],
  ]);
  const [right, wrong, z] = [Math.SQRT1_2, -Math.SQRT2, Math.sqrt(1.5)];
  expectClose(flat('gigpo', group, { gamma: 0.5 }), [right, right, right + z, wrong - z, wrong], 1e-4);
});

test('hgpo weighs depths 1 to 3 by k + 1, over the terms that are not 0', () => {
  // The last sessions: all three share c, and the first two share bc. Only the first has abc.
  const group = withStates([
    [1, 'abc'],
    [0, 'xbc'],
    [0, 'yzc'],
  ]);
  const lasts = advantagesOf(ESTIMATORS.hgpo, group).map((row) => row![2]);
  expectClose(lasts, [(2 * Math.SQRT2 + 3) / 5, (-2 * Math.SQRT1_2 - 3) / 5, -Math.SQRT1_2], 1e-4);
  expect(advantagesOf(ESTIMATORS.hgpo, group)[2]!.slice(0, 2)).toEqual([0, 0]);
});

test.each(['gigpo', 'hgpo'])("%s does not tell a fork's subagents apart by their place in it", (name) => {
  const fork = (tasks: string) => ({
    reward: 1,
    sessions: [
      { type: 'normal', state: '' },
      ...[...tasks].map((state, at) => ({ type: 'subagent', state, isAlongside: at > 0 })),
    ],
  });
  expect(flat(name, { rollouts: [fork('ab'), fork('bac')] })).toEqual(Array(7).fill(0));
});

test('g2po adds z of the next value within a state, and z of the rise in value over the group', () => {
  // At γ = 0.5 the visits to a are worth 1/4, 0, 0 and 1/2, so V(a) = 3/16. V(b) = (1/2 + 0) / 2, and V(c) = 0.
  const group = withStates([
    [1, 'ab'],
    [0, 'ab'],
    [0, 'ac'],
    [1, 'a'],
  ]);
  // From a, the next values are 1/4, 1/4, 0 and 1, with mean 3/8 and spread 3/8. From b they are 1 and 0.
  const nodes = [-1 / 3, 1, -1 / 3, -1, -1, 0, 5 / 3];
  // In sixteenths, the rises have a mean of 20/7, and a mean square of 340/7.
  const edges = [1, 12, 1, -4, -3, 0, 13].map((rise) => (rise - 20 / 7) / Math.sqrt(340 / 7 - (20 / 7) ** 2));
  const outcomes = [1, 1, -1, -1, -1, -1, 1];
  expectClose(
    flat('g2po', group, { gamma: 0.5 }),
    outcomes.map((outcome, at) => outcome + nodes[at] + edges[at]),
    1e-4,
  );
});

test("turn-gae adds up the changes in the critic's value, fading by λ", () => {
  const sessions = [0.5, 0.25, 0.75].map((value) => ({ type: 'normal', value }));
  const under = (gaeLambda: number) =>
    flat('turn-gae', { rollouts: [{ reward: 1, sessions }] }, { gaeLambda });
  expect(under(0)).toEqual([-0.25, 0.5, 0.25]);
  expect(under(0.5)).toEqual([-0.25 + 0.5 / 2 + 0.25 / 4, 0.5 + 0.25 / 2, 0.25]);
  expect(under(1)).toEqual([0.5, 0.75, 0.25]);
  // Side by side, the last two each end in the reward, and the first leads to their mean.
  Object.assign(sessions[2], { isAlongside: true });
  expect(under(0.5)).toEqual([0 + 0.5 / 2, 0.75, 0.25]);
});

test('measured is the effect itself', () => {
  const sessions = [0.25, -0.5].map((effect) => ({ type: 'normal', effect }));
  expect(flat('measured', { rollouts: [{ reward: 1, sessions }] })).toEqual([0.25, -0.5]);
});

describe.each(Object.keys(ESTIMATORS))('%s', (name) => {
  const estimator = ESTIMATORS[name];

  test('the order of rollouts does not matter', () => {
    fc.assert(
      fc.property(groups(ANY_REWARD), fc.nat(), (group, seed) => {
        const order = new Random([seed]).shuffled(range(group.rollouts.length));
        const straight = advantagesOf(estimator, group);
        const shuffled = flat(name, { rollouts: order.map((at) => group.rollouts[at]) });
        expectClose([0, ...shuffled], [0, ...order.flatMap((at) => straight[at])], 1e-9);
      }),
      SEEDED,
    );
  });

  test('terms are finite and add up, the group is not changed, and an unscored rollout has no say', () => {
    fc.assert(
      fc.property(groups(ANY_REWARD), (group) => {
        const before = JSON.stringify(group);
        const credits = estimator(group);
        expect(JSON.stringify(group)).toBe(before);
        for (const { advantage, terms } of credits.flat().filter(Boolean)) {
          expect(Number.isFinite(advantage)).toBe(true);
          expect(sum(terms.map(({ value }) => value))).toBe(advantage);
          expect(JSON.stringify(terms)).not.toMatch(/NaN|undefined|Infinity/);
        }
        expect(credits.map((row) => row === null)).toEqual(
          group.rollouts.map(({ reward }) => reward === null),
        );
        expect(credits.filter(Boolean)).toEqual(
          estimator({ rollouts: group.rollouts.filter(({ reward }) => reward !== null) }),
        );
      }),
      SEEDED,
    );
  });

  test.each([
    ['constant', Array(8).fill(0.2)],
    ['all-right', [1, 1, 1]],
    ['all-wrong', [0, 0]],
    ['lone', [1]],
    ['lone surviving', [null, 1, null]],
  ])('a %s group of one-session rollouts gets exactly 0, never NaN', (_kind, rewards) => {
    const sessions = [{ type: 'normal', state: 's', gain: 0.3, phi: -1, effect: 0 }];
    const found = flat(name, { rollouts: rewards.map((reward) => ({ reward, sessions })) });
    expect(found.map((advantage) => advantage && Math.abs(advantage))).toEqual(
      rewards.map((reward) => (reward === null ? null : 0)),
    );
  });
});

test("rank correlation is Spearman's, with ties, and has no value on a constant", () => {
  expect(rankCorrelation([1, 2, 3], [1, 10, 1000])).toBe(1);
  expect(rankCorrelation([1, 2, 3, 4, 5], [5, 6, 7, 8, 7])).toBeCloseTo(0.820783, 6);
  expect(rankCorrelation([0.3, 0.1 + 0.2], [1, 2])).toBeNull();
});

test('a session is misjudged only when its whole interval is on the wrong side', () => {
  const session = (advantage, low, high) => ({ advantage, effect: { value: (low + high) / 2, low, high } });
  const sessions = [
    session(1, -0.5, -0.1),
    session(1, -0.5, 0.1),
    session(-1, 0.1, 0.3),
    session(0, 0.1, 0.3),
    session(1, 0.1, 0.3),
  ];
  expect(agreementOf(sessions)).toMatchObject({ rewardedThoughHurt: 1, blamedThoughHelped: 1, decisive: 4 });
});
