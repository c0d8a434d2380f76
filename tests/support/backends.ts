import { afterAll, beforeAll, describe } from 'vitest';
import type { Backend } from '../../src/engine/backend';
import { createWasmBackend } from '../../src/engine/wasm/backend';
import { TILES } from '../../src/engine/wasm/tilePicker';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { PLAIN, type Variants } from '../../src/engine/webgpu/variants';
import { findDawnGpu, wantsSubgroupMatrices } from '../../src/node/dawn';
import { nodeThreads } from '../../src/node/threads';

export const HARDWARE = {
  sums: 'teams',
  product: 'tiles128',
  attention: 'flash32',
  decoding: 'fused32',
} as const;
export const SMALL_TILES = {
  sums: 'teams',
  product: 'tiles64',
  attention: 'flash16',
  decoding: 'fused16',
} as const;

export const requestAdapter = async () => (await findDawnGpu(true))!.requestAdapter();

/** Replaces a method with `replacement`, which gets the original first. Returns the owner. */
export function wrap(owner, method: string, replacement) {
  const original = owner[method].bind(owner);
  const value = (...operands) => replacement(original, ...operands);
  return Object.defineProperty(owner, method, { value, configurable: true });
}

/** An adapter whose device has been watched or tampered with by `alter`. */
export async function alteredAdapter(
  alter: (device: GPUDevice, wrapping: typeof wrap) => void,
  hasSubgroups = true,
) {
  const adapter = await requestAdapter();
  const features = hasSubgroups ? adapter.features : new Set();
  async function requestDevice(wanted) {
    const device = await adapter.requestDevice(wanted);
    alter(device, wrap);
    return device;
  }
  return { info: adapter.info, limits: adapter.limits, features, requestDevice } as GPUAdapter;
}

/** At WebGPU's default limits. */
const webGpu = (variants: Variants) => async () =>
  createWebGpuBackend(await requestAdapter(), {
    variants,
    isModest: true,
    subgroupMatrices: variants.product === 'matrices',
  });

export const BACKENDS = {
  // Files of tests run side by side, so a second thread would only wait for a core.
  wasm: () => createWasmBackend({}),
  'wasm, two threads': () => createWasmBackend({ threads: nodeThreads(2) }),
  webgpu: webGpu(PLAIN),
  'wasm, plain SIMD, one thread': () => createWasmBackend({ relaxedSimd: false, tile: TILES[0] }),
  'wasm, wide tiles': () => createWasmBackend({ tile: TILES[2] }),
  'webgpu, for hardware': webGpu(HARDWARE),
  'webgpu, subgroups': webGpu({ ...PLAIN, product: 'tallQuads', attention: 'blocks' }),
  'webgpu, small quads': webGpu({ ...PLAIN, product: 'quads' }),
  'webgpu, small tiles': webGpu(SMALL_TILES),
  'webgpu, subgroup matrices': webGpu({ ...HARDWARE, product: 'matrices' }),
};
type Name = keyof typeof BACKENDS;

/** SwiftShader takes half an hour over the kernels for real GPUs, so CI has a sample. `npm run test:kernels` has all. */
export const IS_THOROUGH = process.env.MODE === 'kernels';

export const FOR_HARDWARE: Name[] = [
  'webgpu, for hardware',
  ...(IS_THOROUGH ? (['webgpu, small tiles'] as const) : []),
  ...(IS_THOROUGH && wantsSubgroupMatrices() ? (['webgpu, subgroup matrices'] as const) : []),
];

export const EVERY_VARIANT: Name[] = [
  ...(Object.keys(BACKENDS) as Name[]).filter((name) => name.startsWith('wasm')),
  'webgpu',
  'webgpu, subgroups',
  ...(IS_THOROUGH ? (['webgpu, small quads', ...FOR_HARDWARE] as const) : []),
];

/** Opens a backend for the tests in the enclosing block. */
export function useBackend(name: Name = 'wasm'): () => Backend {
  let backend: Backend;
  beforeAll(async () => void (backend = await BACKENDS[name]()));
  afterAll(() => backend?.dispose());
  return () => backend;
}

/** Those that are not `quick` run in `npm run test:full`. */
export function onBackends(
  suite: (backend: () => Backend) => void,
  names: Name[] = ['wasm', 'webgpu'],
  quick = names,
) {
  for (const name of names)
    describe(`on ${name}`, { tags: quick.includes(name) ? [] : ['full'] }, () => suite(useBackend(name)));
}
