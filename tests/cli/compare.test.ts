import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { designOf, seedsIn } from '../../src/cli/compare/design';
import { checkMeasures, measuresFor, summariesOf } from '../../src/cli/compare/summary';
import { Refusal } from '../../src/trace/refusal';
import { expectRefusal, jsonLines, set, startTessera, tessera } from '../support/cli';
import { chatModel, scratch } from '../support/fixtures';
import { BRIEF, fileWith, QUESTIONS } from '../support/own';

const SMALL = [...set({ 'eval.tasks': 16, 'rollout.tasks': 2 }), '--backend', 'wasm', '--json'];
const compare = (...args: string[]) => tessera(['compare', 'grpo', ...SMALL, ...args]);
const TWO_ARMS = ['--arm', 'usual', '--arm', 'a <b> & c:train.learningRate=0.004', '--seeds', '3,4'];
const armsIn = (lines) => lines.filter(({ event }) => event === 'arm');

test('means and paired differences are those worked by hand', () => {
  const arm = (name: string, successes: number[]) => ({
    name,
    runs: successes.map((success, seed) => ({
      spec: { settings: { seed } },
      curves: { steps: [], evaluations: [{ step: 0, success, sessions: 1 }] },
    })),
  });
  const [first, second] = summariesOf(
    [arm('a', [0.2, 0.5, 0.8]), arm('b', [0.3, 0.7, 1.1])],
    measuresFor(['absent']),
  );
  // The seeds spread by 0.3 and their differences by 0.1. Student's t for three is 4.303.
  const around = (value: number, spread: number) => ({
    value: expect.closeTo(value, 9),
    low: expect.closeTo(value - (4.303 * spread) / Math.sqrt(3), 9),
    high: expect.closeTo(value + (4.303 * spread) / Math.sqrt(3), 9),
  });
  expect(first.means).toMatchObject({ success: around(0.5, 0.3), meanSuccess: null, absent: null });
  expect(first.differences).toBeUndefined();
  expect(second.differences!.success).toEqual(around(0.2, 0.1));
  expect(summariesOf([arm('a', [0.2])], measuresFor([]))[0].means.success).toEqual({
    value: 0.2,
    low: null,
    high: null,
  });
});

test('a run is the one that train gives, and a comparison that goes on equals one that never stopped', async () => {
  const [out, figure] = [join(scratch(), 'runs'), join(scratch(), 'figure.svg')];
  const whole = jsonLines(await compare(...TWO_ARMS, '--steps', '3', '--figure', figure));
  const alone = jsonLines(
    await tessera([
      'train',
      'grpo',
      ...SMALL,
      '--seed',
      '4',
      '--steps',
      '3',
      ...set({ 'train.learningRate': 0.004 }),
    ]),
  );
  expect(whole[3]).toMatchObject({
    arm: 'a <b> & c',
    seed: 4,
    values: { start: alone[0].success, success: alone.at(-1).success },
  });
  const steps = alone.filter(({ event }) => event === 'step');
  expect(whole[3].values.meanSuccess).toBeCloseTo(
    (steps[0].success + steps[1].success + steps[2].success) / 3,
    12,
  );
  expect(readFileSync(figure, 'utf8')).toContain('>a &#60;b&#62; &#38; c<');
  expect(readFileSync(figure, 'utf8').match(/<polyline/g)).toHaveLength(2);

  await compare(...TWO_ARMS, '--steps', '1', '--out', out);
  expect(armsIn(jsonLines(await compare(...TWO_ARMS, '--steps', '3', '--out', out)))).toEqual(armsIn(whole));

  const stamps = () => readdirSync(out).map((name) => [name, statSync(join(out, name)).mtimeMs]);
  const before = stamps();
  expect(armsIn(jsonLines(await compare(...TWO_ARMS, '--steps', '3', '--out', out)))).toEqual(armsIn(whole));
  const again = (...args: string[]) => compare('--seeds', '3,4', '--out', out, ...args);
  expectRefusal(
    await again('--arm', 'a <b> & c', '--steps', '3'),
    "Learning rate is 0.004, and this arm's is 0.0006",
  );
  expectRefusal(await again('--arm', 'usual', '--steps', '2'), 'usual.seed-3.run', 'at step 3, past 2');
  expect(stamps()).toEqual(before);
  expect(before).toHaveLength(4);
});

test('Ctrl-C keeps what was done, and the same command finishes it', { tags: ['full'] }, async () => {
  const args = ['compare', 'grpo', ...SMALL, ...TWO_ARMS, '--steps', '30'];
  const out = ['--out', join(scratch(), 'runs')];
  const { child, result } = startTessera([...args, ...out]);
  child.stdout.once('data', () => child.kill('SIGINT'));
  expect(await result).toMatchObject({
    status: 130,
    stderr: expect.stringMatching(/Stopped after \d of 4 runs/),
  });
  expect(armsIn(jsonLines(await tessera([...args, ...out])))).toEqual(armsIn(jsonLines(await tessera(args))));
});

test('flags override a file, an arm overrides both, and --vary crosses the arms', async () => {
  const stated = {
    recipe: 'grpo',
    seeds: '2-3, 7',
    train: { kl: 0.5, updates: 2 },
    arms: [{ name: 'a' }, { name: 'b', recipe: 'flow-grpo', 'train.kl': 0 }],
  };
  const { arms, seeds } = await designOf(fileWith('arms.json', JSON.stringify(stated)), {
    set: ['train.kl=0.1'],
    vary: ['rollout.groupSize=4,8'],
  });
  expect(seeds).toEqual([2, 3, 7]);
  expect(arms.map(({ name, recipe, settings }) => [name, recipe, ...Object.values(settings)])).toEqual([
    ['a, groupSize=4', 'grpo', 0.1, 2, 4],
    ['a, groupSize=8', 'grpo', 0.1, 2, 8],
    ['b, groupSize=4', 'flow-grpo', 0, 2, 4],
    ['b, groupSize=8', 'flow-grpo', 0, 2, 8],
  ]);
});

test.each(
  readdirSync('bench', { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.json')),
)('the study bench/%s can be read', async (name) =>
  expect((await designOf(join('bench', name), {})).arms.length).toBeGreaterThan(5),
);

test('a list of seeds reads back as it was written, and any other text is read or refused', () => {
  const seeded = { seed: 1, numRuns: 300 };
  const lists = fc.uniqueArray(fc.integer({ min: 0, max: 2 ** 32 - 1 }), { minLength: 1 });
  fc.assert(
    fc.property(lists, (seeds) => void expect(seedsIn(seeds.join(', '))).toEqual(seeds)),
    seeded,
  );
  fc.assert(
    fc.property(fc.stringMatching(/^[\d,. e-]{0,14}$/), (text) => {
      let seeds;
      try {
        seeds = seedsIn(text);
      } catch (error) {
        return void expect(error).toBeInstanceOf(Refusal);
      }
      expect(new Set(seeds.filter(Number.isInteger)).size).toBe(seeds.length);
    }),
    seeded,
  );
});

test.each([
  [['--seeds', '1,2,1'], 'seed 1 is listed twice'],
  [['--seeds', '1-4000000000'], '1 to 100 seeds'],
  [['--set', 'seed=3'], 'give --seeds'],
  [['--arm', 'train.kl=0'], 'a name and a colon'],
  [['--arm', 'A', '--arm', 'a'], 'names that differ more'],
  [['--arm', 'a:train.kl=0', '--vary', 'train.kl=1,2'], 'would overwrite train.kl'],
  [['--vary', 'estimator=rloo'], 'Did you mean credit.estimator?'],
  [['--arm', 'fine', '--arm', 'last:credit.estimator=measured,credit.shuffleRewards=true'], 'last: '],
  [['--measure', 'sesions'], 'Did you mean sessions?'],
  [['--figure', 'figure.png'], 'ends in .svg'],
])('%j is refused before anything trains', async (args, mention) => {
  expectRefusal(await compare(...args), mention);
});

test('a file cannot name code to run', async () => {
  const file = fileWith('arms.json', '{"recipe":"grpo","arms":[{"name":"a","plugin":"mine.js"}]}');
  expectRefusal(await tessera(['compare', file]), 'the arm "a"', 'only a flag');
});

test('with your own tasks it goes on, and refuses the files of other tasks', { tags: ['full'] }, async () => {
  const shared = [
    'compare',
    'grpo',
    '--model',
    chatModel(),
    ...BRIEF,
    '--seeds',
    '1',
    '--out',
    scratch(),
    '--json',
  ];
  await tessera([...shared, ...QUESTIONS, '--steps', '1']);
  expect(armsIn(jsonLines(await tessera([...shared, ...QUESTIONS, '--steps', '2'])))).toMatchObject([
    { step: 2 },
  ]);
  const others = fileWith('others.csv', readFileSync(QUESTIONS[1], 'utf8').replace('?', ' now?'));
  const refused = await tessera([...shared, '--tasks', others, '--steps', '2']);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('its Tasks is') });
});

test('a measure that has no value yet is not taken for a misspelt one', () => {
  const untrained = { crafting: { tokensPerSolved: null } } as never;
  expect(() => checkMeasures(['crafting.tokensPerSolved'], untrained)).not.toThrow();
  expect(() => checkMeasures(['crafting.tokens'], untrained)).toThrow('to measure');
  expect(
    measuresFor(['crafting.tokensPerSolved'])
      .at(-1)!
      .read(untrained, {} as never),
  ).toBeUndefined();
});
