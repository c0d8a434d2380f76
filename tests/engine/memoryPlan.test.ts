import fc from 'fast-check';
import { expect, test } from 'vitest';
import { QWEN3_06B } from '../../src/models/shapes';
import { crossEntropy } from '../../src/engine/crossEntropy';
import { Engine } from '../../src/engine/engine';
import { freshAdapter, onEveryProjection } from '../../src/engine/lora';
import { BYTES } from '../../src/engine/matrix';
import { matrixSizes, planMemory } from '../../src/engine/memoryPlan';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { TRIAL_CONFIGS } from '../../src/engine/trial';
import { randomTensors } from '../../src/engine/weights';
import { range, sum } from '../../src/trace/statistics';
import { BACKENDS, onBackends } from '../support/backends';
import { gradientsOf } from '../support/fixtures';

const workloadOf = (config, type, rank: number, sequences: number, longest: number) => ({
  config,
  weightBytes: sum(matrixSizes(config)) * BYTES[type],
  adapter: rank ? onEveryProjection(config, rank, 2 * rank) : undefined,
  learners: 1,
  spares: 0,
  sequences,
  longest,
});

onBackends((backend) => {
  test.each(Object.entries(TRIAL_CONFIGS))(
    'recomputation gives the very same gradient: %s',
    { tags: ['full'] },
    async (_, base) => {
      const config = { ...base, layers: 3 };
      const engine = await Engine.load(backend(), config, sourceOf(randomTensors(config, [1], 0.1)));
      const batch = [40, 17, 33].map((length) =>
        wholeSequence(range(length).map((at) => (at * length) % 131)),
      );
      const gradients = [];
      for (const recompute of [false, true]) {
        engine.budget = { passTokens: 64, cacheSlots: 64, recompute };
        const weights = engine.fullCopy();
        await engine.forwardBackward(weights, batch, crossEntropy(batch));
        gradients.push(await gradientsOf(backend(), weights));
      }
      expect(gradients[1]).toEqual(gradients[0]);
      expect(gradients[0].get('model.layers.0.mlp.up_proj.weight').data.some(Boolean)).toBe(true);
    },
  );
});

test.each([
  ['wasm', 0, 1],
  ['wasm', 4, 0.4],
  ['wasm', 4, 0],
  ['webgpu', 4, 0],
] as const)(
  'on %s at rank %i with %d of the room, the peak of a step is within a tenth of its plan',
  { tags: ['full'] },
  async (name, rank, room) => {
    const config = { ...TRIAL_CONFIGS.Qwen3, layers: 6, vocabulary: 1000 };
    const workload = workloadOf(config, 'f32', rank, 5, 256);
    const plan = planMemory(workload, room * planMemory(workload, Infinity).bytes);
    expect(plan.budget.recompute).toBe(room === 0);

    const backend = await BACKENDS[name]();
    const engine = await Engine.load(backend, config, sourceOf(randomTensors(config, [1], 0.1)));
    await engine.follow(plan);
    const weights = workload.adapter
      ? await engine.withAdapter(freshAdapter(config, workload.adapter, [1]))
      : engine.fullCopy();
    const optimiser = engine.optimiser(weights);
    const requests = range(5).map((at) => ({
      prompt: range(252).map((id) => id + at),
      maxTokens: 4,
      key: [at],
    }));
    const replies = await engine.sample(weights, requests, { ...engine.plain, stopIds: [] });
    const batch = replies.map(({ ids }, at) => wholeSequence([...requests[at].prompt, ...ids]));
    await optimiser.step(await engine.forwardBackward(weights, batch, crossEntropy(batch)), {
      learningRate: 1e-3,
    });
    expect(Math.abs(backend.usage.peak / plan.bytes - 1)).toBeLessThan(0.1);
    backend.dispose();
  },
);

test("8 rollouts of 512 tokens at Qwen3-0.6B's shapes are planned within 3 GB, and all are sampled at once", () => {
  const { bytes, budget, parts } = planMemory(workloadOf(QWEN3_06B, 'bf16', 16, 8, 512), 3e9);
  expect(bytes).toBeLessThanOrEqual(3e9);
  expect(budget).toMatchObject({ cacheSlots: 4096, recompute: true });
  // The model's published count, and 10,092,544 LoRA weights with their gradient and two moments.
  expect(parts).toMatchObject({ weights: 2 * 596_049_920, training: 16 * 10_092_544 });
});

test('a plan is within its budget whenever any is, and always has room for the longest sequence', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 500 }),
      fc.integer({ min: 2, max: 5000 }),
      fc.integer({ min: 1e9, max: 8e9 }),
      (sequences, longest, bytes) => {
        const workload = workloadOf(QWEN3_06B, 'bf16', 8, sequences, longest);
        const [plan, least] = [planMemory(workload, bytes), planMemory(workload, 0)];
        expect(plan.bytes).toBeLessThanOrEqual(Math.max(bytes, least.bytes));
        expect(plan.budget.cacheSlots).toBeGreaterThanOrEqual(plan.passRows);
        expect(plan.passRows).toBeGreaterThanOrEqual(Math.max(longest, plan.budget.passTokens));
      },
    ),
    { seed: 1, numRuns: 15 },
  );
});

test('a GPU with raised limits gets longer passes, where the budget and the step have room for them', () => {
  const workload = { ...workloadOf(QWEN3_06B, 'bf16', 16, 64, 384), bindingBytes: 2 ** 30 };
  const passOf = (changes, bytes = 32e9) => planMemory({ ...workload, ...changes }, bytes).budget.passTokens;
  expect(passOf({})).toBe(4096);
  expect(passOf({ sequences: 8 })).toBe(2048);
  expect(passOf({ bindingBytes: undefined })).toBe(1024);
  const roomy = planMemory(workload, 32e9);
  const tighter = planMemory(workload, roomy.bytes - 1);
  expect(tighter.budget).toEqual({ ...roomy.budget, passTokens: 2048 });
});
