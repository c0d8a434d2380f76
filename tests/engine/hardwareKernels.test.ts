/** @module-tag full */
/** The kernels for real GPUs pick their tiles by the size of the work. These sizes reach the largest and the smallest. */
import { expect, test } from 'vitest';
import { createMatrix } from '../../src/engine/backend';
import { Engine } from '../../src/engine/engine';
import { planMemory } from '../../src/engine/memoryPlan';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { createTrial, disagreement, engineOutcome, samplingGap, TRIAL_CONFIGS } from '../../src/engine/trial';
import { storedBytes } from '../../src/engine/weights';
import { Random } from '../../src/trace/random';
import { range } from '../../src/trace/statistics';
import { FOR_HARDWARE, IS_THOROUGH, onBackends, useBackend } from '../support/backends';
import { expectClose } from '../support/fixtures';

const WIDE = {
  ...TRIAL_CONFIGS.Qwen3,
  ...{ layers: 1, mlpWidth: 1030, queryHeads: 16, kvHeads: 8, headSize: 6 },
  ...{ qkvBias: true, outputBias: true, mlpBias: true },
};
const wasm = useBackend();
const thorough = { skip: !IS_THOROUGH };

async function open(backend, config) {
  const { tensors, adapter } = createTrial(config, 'lora');
  const engine = await Engine.load(backend, config, sourceOf(tensors));
  const weights = await engine.withAdapter(adapter);
  const sample = (requests) => engine.sample(weights, requests, { ...engine.plain, stopIds: [] });
  return { engine, weights, sample, weightBytes: storedBytes(config, sourceOf(tensors)) };
}

onBackends((backend) => {
  test(
    "a large pass has Wasm's scores and gradients, and a sequence's scores are those that it has alone",
    thorough,
    async () => {
      const trial = createTrial(WIDE, 'lora', 2, [150, 97, 130, 9, 40, 101]);
      const found = await engineOutcome(backend(), trial);
      const gap = disagreement(found, await engineOutcome(wasm(), trial));
      expect(Math.max(gap.logprob, gap.gradient), gap.tensor).toBeLessThan(1e-4);

      const { engine, weights } = await open(backend(), WIDE);
      const sequences = trial.ids.map(wholeSequence);
      const together = await engine.score(weights, sequences);
      for (const index of [0, 3])
        expect(await engine.score(weights, [sequences[index]])).toEqual([together[index]]);
    },
  );

  test(
    'a reply is the same in a batch of 1, 7 or 40, and within rounding of its score',
    thorough,
    async () => {
      const { engine, weights, sample } = await open(backend(), WIDE);
      const requests = range(40).map((index) => ({
        prompt: [index % 5, 3, index % 7],
        maxTokens: 2 + (index % 3),
        key: [index],
      }));
      const together = await sample(requests);
      for (const count of [1, 7])
        expect(await sample(requests.slice(0, count))).toEqual(together.slice(0, count));
      expect(await samplingGap(engine, weights, 2, 10)).toBeLessThan(2e-5);
    },
  );

  test("a small pass has Wasm's scores and gradients, and its sampler agrees with its scorer", async () => {
    const trial = createTrial(TRIAL_CONFIGS.Qwen3, 'lora', 2, [40, 27]);
    const gap = disagreement(await engineOutcome(backend(), trial), await engineOutcome(wasm(), trial));
    expect(Math.max(gap.logprob, gap.gradient), gap.tensor).toBeLessThan(1e-4);
    const { engine, weights } = await open(backend(), TRIAL_CONFIGS.Qwen3);
    expect(await samplingGap(engine, weights, 2, 10)).toBeLessThan(2e-5);
  });

  test('a later turn is the same whether the cache holds the earlier one or not, as a replay needs', async () => {
    const { engine, sample } = await open(backend(), TRIAL_CONFIGS.Qwen3);
    const first = { prompt: range(9), maxTokens: 11, key: [1] };
    const turns = await engine.remembering(async () => {
      const [{ ids }] = await sample([first]);
      const second = { prompt: [...first.prompt, ...ids, 5], maxTokens: 3, key: [2] };
      return { second, replies: await sample([second]) };
    });
    expect(await sample([turns.second])).toEqual(turns.replies);
  });

  test(
    'decoding is right past the keys of one deal, with wide heads and six queries a key',
    thorough,
    async () => {
      const config = { ...TRIAL_CONFIGS.Qwen2, layers: 1, queryHeads: 6, kvHeads: 1, headSize: 136 };
      const requests = [125, 1].map((length) => ({ prompt: range(length), maxTokens: 9, key: [length] }));
      const [found, expected] = [
        await (await open(backend(), config)).sample(requests),
        await (await open(wasm(), config)).sample(requests),
      ];
      expect(found.map(({ ids }) => ids)).toEqual(expected.map(({ ids }) => ids));
      expectClose(
        found.flatMap(({ logprobs }) => logprobs),
        expected.flatMap(({ logprobs }) => logprobs),
        1e-4,
      );
    },
  );

  test(
    'a cache that is too small goes to 16 bits, holds twice the tokens, and keeps to the tolerance',
    thorough,
    async () => {
      const config = TRIAL_CONFIGS.Qwen3;
      const { engine, weights, sample, weightBytes } = await open(backend(), config);
      const requests = range(8).map((index) => ({
        prompt: range(120).map((at) => (at + index) % 131),
        maxTokens: 8,
        key: [index],
      }));
      const exact = await sample(requests);
      const workload = { config, weightBytes, learners: 0, spares: 0, sequences: 8, longest: 128 };
      const roomy = planMemory(workload, Infinity);
      await engine.follow(roomy);
      expect(engine.budget.cacheType).toBeUndefined();

      await engine.follow({ ...roomy, isCramped: true, budget: { ...roomy.budget, cacheSlots: 512 } });
      const { read } = backend();
      let reads = 0;
      backend().read = (matrix) => (reads++, read(matrix));
      const rounded = await sample(requests).finally(() => (backend().read = read));
      expect([engine.budget.cacheType, reads]).toEqual(['b16', 1]);
      expectClose(
        rounded.flatMap(({ logprobs }) => logprobs),
        exact.flatMap(({ logprobs }) => logprobs),
        1e-3,
      );
      expect(rounded).not.toEqual(exact);
      expect(await samplingGap(engine, weights, 2, 10)).toBeLessThan(1e-3);
    },
  );

  test('and stays in f32 for a model that is sensitive to rounding', thorough, async () => {
    const config = { ...TRIAL_CONFIGS.Qwen3, layers: 1 };
    const { tensors } = createTrial(config, 'full');
    tensors.get('model.layers.0.self_attn.q_norm.weight').data.fill(60);
    const engine = await Engine.load(backend(), config, sourceOf(tensors));
    const weightBytes = storedBytes(config, sourceOf(tensors));
    const plan = planMemory({ config, weightBytes, learners: 0, spares: 0, sequences: 64, longest: 128 }, 0);
    await engine.follow(plan);
    expect([plan.isCramped, engine.budget.cacheType]).toEqual([true, undefined]);
  });

  test('16-bit values keep 14 bits of the largest of their four, and 7 at sizes that overflow f16', async () => {
    const random = new Random(['b16']);
    const values = Float32Array.from(
      range(4096),
      (at) => (2 * random.uniform() - 1) * 2 ** ((Math.floor(at / 4) % 40) - 13),
    );
    const [plain, packed] = [createMatrix(backend(), 1, 4096), createMatrix(backend(), 1, 4096, 'b16')];
    backend().write(plain, values);
    backend().combine(packed, plain, 0, 1);
    backend().combine(plain, packed, 0, 1);
    (await backend().read(plain)).forEach((value, at) => {
      const largest = Math.max(2 ** -5, ...values.subarray(at & ~3, (at & ~3) + 4).map(Math.abs));
      expect(Math.abs(value - values[at])).toBeLessThanOrEqual(largest * 2 ** (largest < 128 ? -14 : -7));
    });
  });

  test('a product is exact enough with values that overflow f16, and with ones that vanish in it', async () => {
    const random = new Random(['range']);
    const sizes = [1e7, 1, 1e-12, 3e4];
    const a = Float32Array.from(range(36 * 40), (at) => random.normal() * sizes[Math.floor(at / 40) % 4]);
    const halves = Uint16Array.from(
      new Uint32Array(
        Float32Array.from(range(136 * 40), (at) => random.normal() * (at < 400 ? 1e6 : 1e-6)).buffer,
      ),
      (bits) => bits >>> 16,
    );
    const [found, expected] = await Promise.all(
      [backend(), wasm()].map((each) => {
        const [out, x, b] = [
          createMatrix(each, 36, 136),
          createMatrix(each, 36, 40),
          createMatrix(each, 136, 40, 'bf16'),
        ];
        each.write(x, a);
        each.write(b, halves);
        each.matmul({ out, a: x, b, form: 'NT' });
        return each.read(out);
      }),
    );
    const relative = (values) =>
      values.map((value, at) => value / sizes[Math.floor(at / 136) % 4] / (at % 136 < 10 ? 1e6 : 1e-6));
    expectClose(relative(found), relative(expected), 1e-4);
  });
}, FOR_HARDWARE);
