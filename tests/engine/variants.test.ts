/** @module-tag full */
import { expect, test } from 'vitest';
import { nullAdapter as cappedAdapter } from '../../bench/nullGpu';
import { Engine } from '../../src/engine/engine';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { createTrial, engineOutcome, TRIAL_CONFIGS } from '../../src/engine/trial';
import { createWasmBackend } from '../../src/engine/wasm/backend';
import { TilePicker, TILES } from '../../src/engine/wasm/tilePicker';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { PLAIN, variantsInWords } from '../../src/engine/webgpu/variants';
import { randomTensors } from '../../src/engine/weights';
import { fileOf } from '../../src/io/folder';
import { restoreRun } from '../../src/run/restore';
import { encodeRun, openRunFile } from '../../src/run/runFile';
import { alteredAdapter, BACKENDS, HARDWARE, IS_THOROUGH, SMALL_TILES, wrap } from '../support/backends';
import { expectClose, load, startRun } from '../support/fixtures';

test("every tile of Wasm's gives the very same results", async () => {
  const trial = createTrial({ ...TRIAL_CONFIGS.Qwen2, headSize: 40, mlpWidth: 300 }, 'lora', 3, [61, 9, 30]);
  const outcomes = [];
  for (const tile of TILES) outcomes.push(await engineOutcome(await createWasmBackend({ tile }), trial));
  for (const outcome of outcomes.slice(1)) expect(outcome).toEqual(outcomes[0]);
});

test.each([0, 1, 2])('and tile %i is kept if it is the fastest, once its code has warmed up', (fastest) => {
  let [clock, calls] = [0, 0];
  const picker = new TilePicker(undefined, () => clock);
  const used = [];
  for (; calls < 200; calls++)
    picker.run(1e6, (tile) => {
      used.push(TILES.indexOf(tile));
      clock += tile !== TILES[fastest] ? 2 : calls < 20 ? 9 : 1.5;
    });
  expect(new Set(used.slice(-50))).toEqual(new Set([fastest]));
});

test('the widest head that a model may have compiles, and agrees with Wasm', async () => {
  const config = { ...TRIAL_CONFIGS.Qwen3, layers: 1, queryHeads: 1, headSize: 512 };
  const scores = [];
  for (const name of [IS_THOROUGH ? 'webgpu, for hardware' : 'webgpu', 'wasm'] as const) {
    const backend = await BACKENDS[name]();
    const engine = await Engine.load(backend, config, sourceOf(randomTensors(config, [1], 0.1)));
    scores.push(...(await engine.score(engine.base, [wholeSequence([3, 1, 4, 1, 5, 9])])));
    backend.dispose();
  }
  expectClose(scores[0], scores[1], 1e-4);
});

const nullAdapter = (alter) => cappedAdapter(alter, Infinity);
const CONFIG = {
  ...TRIAL_CONFIGS.Qwen3,
  width: 1024,
  mlpWidth: 1024,
  headSize: 8,
  queryHeads: 8,
  kvHeads: 4,
};

/** Tunes on a clock that each dispatch moves on, by a little less if its pipeline's name is `favoured`. */
async function tuned(adapterWith, favoured: RegExp, options = {}, rewrite = (code: string) => code) {
  let clock = 0;
  const adapter = await adapterWith((device) => {
    wrap(device, 'createShaderModule', (create, module) => create({ ...module, code: rewrite(module.code) }));
    wrap(device, 'createCommandEncoder', (create) =>
      wrap(create(), 'beginComputePass', (begin) =>
        wrap(
          begin(),
          'setPipeline',
          (set, pipeline) => ((clock += favoured.test(pipeline.label) ? 50 : 60), set(pipeline)),
        ),
      ),
    );
  });
  const { now } = performance;
  performance.now = () => clock;
  try {
    const backend = await createWebGpuBackend(adapter, { config: CONFIG, submitMs: 1e9, ...options });
    backend.dispose();
    return { ...backend.gpu.choice, description: backend.description, clock };
  } finally {
    performance.now = now;
  }
}

test('a real GPU gets the fastest of the variants for hardware, even if a plain one times better', async () => {
  expect((await tuned(nullAdapter, /tiles128|flash32|slices32/)).variants).toEqual(HARDWARE);
  expect((await tuned(nullAdapter, /tiles64|flash16|slices16|threads|registers/)).variants).toEqual(
    SMALL_TILES,
  );
});

test('the choice is kept for that device and shape, and a damaged one is made again', async () => {
  const kept = new Map();
  const choices = {
    get: async (key) => kept.get(key),
    set: async (key, choice) => void kept.set(key, choice),
  };
  await tuned(nullAdapter, /tiles128|flash32|slices32/, { choices });
  expect(await tuned(nullAdapter, /tiles64/, { choices })).toMatchObject({ variants: HARDWARE, clock: 0 });
  expect(
    (await tuned(nullAdapter, /tiles64/, { choices, config: { ...CONFIG, kvHeads: 8 } })).variants.product,
  ).toBe('tiles64');
  for (const key of kept.keys()) kept.set(key, kept.get(key).replace('tiles128', 'tiles9'));
  expect((await tuned(nullAdapter, /tiles64/, { choices })).variants.product).toBe('tiles64');
});

test('none is chosen that computes wrongly, does not compile, or needs a feature that is absent', async () => {
  const spoil = (code: string) => code.replaceAll('quadSwapX', 'quadSwapY').replace('let seen3', 'nonsense');
  const asSoftware = (hasSubgroups: boolean) => async (alter) => ({
    ...(await alteredAdapter(alter, hasSubgroups)),
    info: { description: 'SwiftShader' },
  });
  expect((await tuned(asSoftware(true), /quads|threads4/i, {}, spoil)).description).toContain(
    `${variantsInWords(PLAIN)}; quads product differed; tallQuads product differed; blocks attention did not run`,
  );
  expect((await tuned(asSoftware(false), /quads/i)).variants).toEqual(PLAIN);
});

test('a run records its kernels, and takes them up again on that device and on no other', async () => {
  const first = await BACKENDS['webgpu, for hardware']();
  const run = await startRun(first, 'grpo', { 'rollout.tasks': 1, 'rollout.groupSize': 2, 'eval.tasks': 2 });
  const saved = await openRunFile(fileOf('kernels.run', Buffer.concat(await encodeRun(run, 'pocket'))));
  expect(saved.kernels.variants).toEqual(HARDWARE);
  first.dispose();
  for (const [device, variants] of [
    [saved.kernels.device, HARDWARE],
    ['Another GPU', PLAIN],
  ]) {
    const backend = await BACKENDS.webgpu();
    const { engine, model } = await load(backend);
    await restoreRun(engine, model, { ...saved, kernels: { ...saved.kernels, device } });
    expect(backend.gpu.choice.variants).toEqual(variants);
    backend.dispose();
  }
});
