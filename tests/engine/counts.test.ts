/** What a step asks of a GPU, counted at the WebGPU API. These hold on any device. */
import { expect, onTestFinished, test } from 'vitest';
import { crossEntropy } from '../../src/engine/crossEntropy';
import { Engine } from '../../src/engine/engine';
import { freshAdapter, onEveryProjection } from '../../src/engine/lora';
import { planMemory } from '../../src/engine/memoryPlan';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { download } from '../../src/engine/transfer';
import { TRIAL_CONFIGS } from '../../src/engine/trial';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { PLAIN } from '../../src/engine/webgpu/variants';
import { randomTensors, storedBytes } from '../../src/engine/weights';
import { range } from '../../src/trace/statistics';
import { alteredAdapter, BACKENDS } from '../support/backends';
import { startRun } from '../support/fixtures';

async function counting() {
  const counts = { dispatches: 0, readBacks: 0, buffers: 0, pipelines: 0 };
  const adapter = await alteredAdapter((device, wrap) => {
    const count = (owner, method: string, kind: keyof typeof counts) =>
      wrap(owner, method, (call, ...operands) => (counts[kind]++, call(...operands)));
    wrap(count(device, 'createBuffer', 'buffers'), 'createBuffer', (create, wanted) =>
      count(create(wanted), 'mapAsync', 'readBacks'),
    );
    count(device, 'createComputePipeline', 'pipelines');
    count(device, 'createComputePipelineAsync', 'pipelines');
    wrap(device, 'createCommandEncoder', (create) =>
      wrap(create(), 'beginComputePass', (begin) => count(begin(), 'dispatchWorkgroups', 'dispatches')),
    );
  });
  const backend = await createWebGpuBackend(adapter, { variants: PLAIN, submitMs: 1e6 });
  onTestFinished(() => backend.dispose());
  async function during(work: () => Promise<unknown>) {
    const before = { ...counts };
    await work();
    return Object.fromEntries(Object.entries(counts).map(([kind, count]) => [kind, count - before[kind]]));
  }
  return { backend, during };
}

/** With everything that a layer can have. */
async function adapted(backend, layers: number) {
  const config = { ...TRIAL_CONFIGS.Qwen3, qkvBias: true, outputBias: true, mlpBias: true, layers };
  const engine = await Engine.load(backend, config, sourceOf(randomTensors(config, [1], 0.1)));
  const weights = await engine.withAdapter(freshAdapter(config, onEveryProjection(config, 4, 8), [1]));
  const sample = (batch: number, maxTokens: number, guide?) =>
    engine.sample(
      weights,
      range(batch).map((index) => ({ prompt: [index, 1, 2], maxTokens, key: [index], guide })),
      { ...engine.plain, stopIds: [] },
    );
  return { engine, weights, sample };
}

test(
  'unfused, a layer takes 12 dispatches with LoRA, and only a guided token has a read-back of its own',
  { tags: ['full'] },
  async () => {
    const { backend, during } = await counting();
    const [one, three] = [await adapted(backend, 1), await adapted(backend, 3)];
    const [fewer, more] = [await during(() => one.sample(3, 5)), await during(() => three.sample(3, 5))];
    expect((more.dispatches - fewer.dispatches) / (2 * 5)).toBe(12);
    expect(more.readBacks).toBe(1);
    expect((await during(() => one.sample(3, 5, () => null))).readBacks).toBe(5);
  },
);

test(
  "an adapter's backward pass takes 37 a layer, and its update and its download do not grow with the layers",
  { tags: ['full'] },
  async () => {
    const { backend, during } = await counting();
    const batch = [wholeSequence(range(9))];
    const found = [];
    for (const layers of [1, 3]) {
      const { engine, weights } = await adapted(backend, layers);
      const optimiser = engine.optimiser(weights);
      const finished = () => download(backend, weights.own);
      await finished();
      found.push([
        await during(() => engine.forwardBackward(weights, batch, crossEntropy(batch)).then(finished)),
        await during(() => optimiser.step(1, { learningRate: 0.1 }).then(finished)),
      ]);
    }
    expect((found[1][0].dispatches - found[0][0].dispatches) / 2).toBe(12 + 37);
    for (const [, update] of found) expect(update).toMatchObject({ dispatches: 2, readBacks: 2 });
  },
);

test('once a run is under way, no buffer and no pipeline is created', { tags: ['full'] }, async () => {
  const { backend, during } = await counting();
  const run = await startRun(backend, 'flow-grpo', {
    'rollout.tasks': 2,
    'rollout.groupSize': 4,
    'eval.tasks': 8,
  });
  const first = await during(async () => {
    await run.evaluate();
    while ((await run.train(true)).metrics.loss === null);
  });
  expect(Math.min(first.buffers, first.pipelines)).toBeGreaterThan(0);
  const updates = run.optimiser.steps;
  const later = await during(async () => {
    while (run.optimiser.steps < updates + 2) await run.train(true);
    await run.evaluate();
  });
  expect(later).toMatchObject({ buffers: 0, pipelines: 0 });
});

test.each(['wasm', 'webgpu'] as const)(
  'on %s the peak memory of training is linear in the length',
  { tags: ['full'] },
  async (name) => {
    const config = { ...TRIAL_CONFIGS.Qwen3, layers: 1, queryHeads: 1, headSize: 8, contextLength: 4096 };
    const source = sourceOf(randomTensors(config, [1], 0.1));
    const peaks = [];
    for (const longest of [2048, 3072, 4096]) {
      const backend = await BACKENDS[name]();
      const engine = await Engine.load(backend, config, source);
      const weightBytes = storedBytes(config, source);
      await engine.follow(
        planMemory({ config, weightBytes, learners: 1, spares: 0, sequences: 1, longest }, Infinity),
      );
      const batch = [wholeSequence(range(longest).map((at) => at % 100))];
      await engine.forwardBackward(engine.fullCopy(), batch, crossEntropy(batch));
      peaks.push(backend.usage.peak);
      backend.dispose();
    }
    expect(peaks[1]).toBeGreaterThan(peaks[0]);
    expect(peaks[2] - peaks[1]).toBe(peaks[1] - peaks[0]);
  },
);
