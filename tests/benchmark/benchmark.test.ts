import { expect, test } from 'vitest';
import '../../src/methods';
import { CASE_NAMES, CASES, type Arena } from '../../src/benchmark/cases';
import { checkAgreement, contest, type Timing } from '../../src/benchmark/contest';
import { jobsOn } from '../../src/benchmark/jobs';
import { SMOLLM2_135M } from '../../src/models/shapes';
import { SMALL_DECODER, STEP_FLOPS } from '../../src/benchmark/trainStep';
import { markdownRow } from '../../src/benchmark/words';
import { matrixSizes } from '../../src/engine/memoryPlan';
import { sourceOf } from '../../src/engine/tensors';
import { TRIAL_CONFIGS } from '../../src/engine/trial';
import { randomTensors } from '../../src/engine/weights';
import { locateModel } from '../../src/node/locate';
import { median, sum } from '../../src/trace/statistics';
import { useBackend } from '../support/backends';

const backend = useBackend();
const timing = (change: Partial<Timing>): Timing => ({
  description: 'Theirs',
  rate: 1,
  spread: [1, 1],
  rounds: 1,
  evidence: [],
  ...change,
});

test('the decoders have the sizes that they are named for', () => {
  expect(sum(matrixSizes(SMALL_DECODER))).toBe(918_912);
  expect(sum(matrixSizes(SMOLLM2_135M))).toBe(134_515_008);
  // 6 for each weight of a product, and 12 for each layer, channel and key seen.
  expect(STEP_FLOPS / 1024).toBe(6 * 917_504 + 12 * 4 * 128 * 64.5);
  expect([median([5, 1, 2]), median([4, 1, 2, 9])]).toEqual([2, 3]);
});

test('the sides take turns, and warm-up counts as evidence but is not timed', async () => {
  const order: string[] = [];
  const sides = ['a', 'b'].map((description) => {
    let steps = 0;
    async function step() {
      if (order.at(-1) !== description) order.push(description);
      await new Promise((resolve) => setTimeout(resolve, 5));
      return { work: order.length <= 2 ? 0 : 1, evidence: [steps++] };
    }
    return { description, step };
  });
  const [a, b] = await contest(sides, { warmUp: 1, timed: 2 });
  expect(order.join('')).toBe('ababab');
  expect([a.rounds, a.evidence, b.evidence]).toEqual([2, [0, 1, 2], [0, 1, 2]]);
  expect(a.spread[0]).toBeGreaterThan(0);
});

test('sides whose losses differ, or are missing, are not compared', () => {
  const ours = timing({ evidence: [6, 5] });
  expect(checkAgreement(ours, timing({ evidence: [6, 5 + 2 ** -12] }))).toBe(2 ** -12);
  for (const evidence of [[6, 5.01], [6, NaN], [6], [6, 5, 4]])
    expect(() => checkAgreement(ours, timing({ evidence }))).toThrow('Theirs did different work');
  expect(() => checkAgreement(timing({}), timing({}))).toThrow();
});

test(
  'every case does its work on the engine, a ratio is ours over theirs, and a failing peer is left out',
  { tags: ['full'] },
  async () => {
    const config = {
      ...TRIAL_CONFIGS.Llama,
      vocabulary: SMOLLM2_135M.vocabulary,
      width: 8,
      layers: 1,
      contextLength: 1024,
    };
    const prepare = jobsOn(backend(), {
      large: async () => ({ config, weights: sourceOf(randomTensors(config, [1], 0.1)) }),
      pocket: async () => (await locateModel()).model,
    });
    const ours: Arena['ours'] = (jobs) =>
      Promise.all(jobs.map(async (job) => ({ description: job.kind, step: await prepare(job) })));
    const leftOut = {};
    const arena: Arena = {
      backend: 'wasm',
      ours,
      trainingPeers: {
        peer: async () => (await ours([{ kind: 'train-step' }]))[0],
        absent: () => Promise.reject(new Error('no device')),
        broken: async () => ({
          description: 'Broken',
          step: () => Promise.reject(new Error('out of memory')),
        }),
        wrong: async () => ({ description: 'Wrong', step: async () => ({ work: 1, evidence: [0] }) }),
      },
      leaveOut: (peer, reason) => void (leftOut[peer] = reason),
      samplingPeers: { peer: (batches) => ours(batches.map((replies) => ({ kind: 'sample', ...replies }))) },
      // No clock: the side in place i is said to take i + 1 seconds.
      async time(sides) {
        const timings = [];
        for (const { step } of sides) {
          const { work, evidence = [], peakBytes } = await step();
          timings.push(timing({ rate: work / (timings.length + 1), evidence, peakBytes }));
        }
        return timings;
      },
    };
    const findings = [];
    for (const name of CASE_NAMES) findings.push(...(await CASES[name].run(arena)));
    expect(leftOut).toEqual({
      absent: 'no device',
      broken: 'out of memory',
      wrong: expect.stringContaining('different work'),
    });
    const byCase = Object.fromEntries(findings.map((finding) => [finding.case, finding]));
    expect(byCase).toMatchObject({
      'train-step': { peer: 'peer', ours: 1024, ratio: 3, lossGap: 0 },
      threads: { ratio: 7 },
      'train-10x-rollouts': { ratio: 2, arithmeticRatio: 10 },
      'sample-10x-length': { ratio: 3, arithmeticRatio: expect.closeTo(16.3, 1) },
      prefill: { ours: 512 },
      'decode-8': { ours: 64, theirs: 16, ratio: 4 },
      sampling: { ours: 256, ratio: 3 },
      'lora-step': { ours: 512 },
    });
    for (const finding of findings)
      expect(markdownRow({ ...finding, backend: 'wasm' })).not.toMatch(/NaN|undefined|∞/);
  },
);
