/** @module-tag full */
/** What the kernels for real GPUs ask of one at Qwen3-0.6B's shapes, counted at the WebGPU API. */
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { nullAdapter, ZERO_WEIGHTS } from '../../bench/nullGpu';
import { QWEN3_06B } from '../../src/models/shapes';
import { distinctSequences } from '../../src/benchmark/trainStep';
import { crossEntropy } from '../../src/engine/crossEntropy';
import { Engine } from '../../src/engine/engine';
import { freshAdapter, onEveryProjection } from '../../src/engine/lora';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { Encoder } from '../../src/engine/webgpu/encoder';
import { range } from '../../src/trace/statistics';
import { HARDWARE, SMALL_TILES, wrap } from '../support/backends';

/** A kernel that is no product or attention is charged an eighth of its cost: 2 to 8 for each value that it touches. */
function multiplyAdds({ name, cost, integers }) {
  if (name.startsWith('matmul')) return (cost * integers.rows) / Math.max(integers.rows, 32);
  return cost / (/^attention|Gradient/.test(name) ? 4 : 8);
}

describe.each([HARDWARE, SMALL_TILES])('%o', (variants) => {
  const seen = { dispatches: [], reads: 0, prepared: 0 };
  const models = [];
  let backend;

  beforeAll(async () => {
    const { prepare, submit } = Encoder.prototype;
    let sending = [];
    vi.spyOn(Encoder.prototype, 'prepare').mockImplementation(function (launch) {
      seen.prepared++;
      return { ...prepare.call(this, launch), launch };
    });
    vi.spyOn(Encoder.prototype, 'submit').mockImplementation(function (batch) {
      sending = [...batch];
      submit.call(this, batch);
    });
    const adapter = await nullAdapter((device) => {
      wrap(device, 'createBuffer', (create, wanted) =>
        wrap(create(wanted), 'mapAsync', (map, ...operands) => (seen.reads++, map(...operands))),
      );
      wrap(device, 'createCommandEncoder', (create) =>
        wrap(create(), 'beginComputePass', (begin) =>
          wrap(begin(), 'dispatchWorkgroups', (dispatch, x, y) => {
            seen.dispatches.push({ ...sending.shift().launch, workgroups: x * y });
            dispatch(x, y);
          }),
        ),
      );
    });
    backend = await createWebGpuBackend(adapter, { variants });
    for (const layers of [1, 2]) {
      const config = { ...QWEN3_06B, layers };
      const engine = await Engine.load(backend, config, ZERO_WEIGHTS);
      engine.budget = { passTokens: 1024, cacheSlots: 16_384 };
      models.push({
        engine,
        weights: await engine.withAdapter(freshAdapter(config, onEveryProjection(config, 16, 32), [1])),
      });
    }
  });
  afterAll(() => {
    backend.dispose();
    vi.restoreAllMocks();
  });

  async function during(work) {
    Object.assign(seen, { dispatches: [], reads: 0, prepared: 0 });
    await work();
    return { ...seen };
  }

  const sample = ({ engine, weights }, batch, length, maxTokens) =>
    during(() =>
      engine.sample(
        weights,
        distinctSequences(batch, length, 1000).map((prompt, index) => ({ prompt, maxTokens, key: [index] })),
        { ...engine.plain, stopIds: [] },
      ),
    );

  function expectFull({ dispatches }) {
    const large = dispatches.filter((launch) => multiplyAdds(launch) >= 1e6);
    expect(large.length).toBeGreaterThan(20);
    expect(
      large
        .filter(({ workgroups }) => workgroups < 64)
        .map(({ name, workgroups }) => `${name}: ${workgroups}`),
    ).toEqual([]);
    // Whatever sums along a row has a team for it. The rest have a thread for each vector.
    const alone = dispatches.filter(({ teamSize }) => !(teamSize >= 16)).map(({ name }) => name);
    const byVector = /^(clear|combine|(gather|scatter|scale)Rows|feedIds|logits|swigluBackward|adamw)/;
    expect(alone.filter((name) => !byVector.test(name))).toEqual([]);
  }

  test.each([1, 8, 64])(
    'decoding at batch %i fills a GPU, in 8 dispatches a layer and a read-back for 8 tokens',
    async (batch) => {
      const [fewer, more] = [await sample(models[0], batch, 1, 16), await sample(models[1], batch, 1, 16)];
      expect((more.dispatches.length - fewer.dispatches.length) / 16).toBe(8);
      expect(more.reads).toBe(2);
      expectFull(more);
      expectFull(await sample(models[1], batch, 248, 8));
    },
  );

  test('a step of decoding is recorded, so that the host prepares two dispatches for the next', async () => {
    await sample(models[1], 8, 1, 16);
    const { prepared, dispatches } = await sample(models[1], 8, 1, 16);
    expect(dispatches.length / 16).toBeGreaterThan(70);
    expect(prepared / 16).toBe(2);
  });

  test.each([
    [8, 256, 128],
    [1, 200, 24],
  ])('training on %i sequences of %i and %i tokens fills it too', async (count, prompt, reply) => {
    const { engine, weights } = models[1];
    const targets = range(reply).map((at) => prompt + at);
    const batch = distinctSequences(count, prompt + reply, 1000).map((ids) => ({ ids, targets }));
    const optimiser = engine.optimiser(weights);
    expectFull(
      await during(async () => {
        await optimiser.step(await engine.forwardBackward(weights, batch, crossEntropy(batch)), {
          learningRate: 0.1,
        });
        await backend.read(weights.own[0].matrix);
      }),
    );
  });
});
