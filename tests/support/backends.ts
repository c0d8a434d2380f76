import { afterAll, beforeAll, describe } from 'vitest';
import { findDawnGpu } from '../../src/cli/dawn';
import { nodeThreads } from '../../src/cli/threads';
import type { Backend } from '../../src/engine/backend';
import { createWasmBackend } from '../../src/engine/wasm/backend';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';

export const requestAdapter = async () => (await findDawnGpu(true))!.requestAdapter();

export const BACKENDS = {
  wasm: () => createWasmBackend({ threads: nodeThreads(2) }),
  webgpu: async () => createWebGpuBackend(await requestAdapter(), 'registers'),
  'wasm, plain SIMD, one thread': () => createWasmBackend({ relaxedSimd: false }),
  'webgpu, workgroup tiles': async () => createWebGpuBackend(await requestAdapter(), 'workgroup'),
};
type Name = keyof typeof BACKENDS;

export const EVERY_VARIANT = Object.keys(BACKENDS) as Name[];

/** Opens a backend for the tests in the enclosing block. */
export function useBackend(name: Name = 'wasm'): () => Backend {
  let backend: Backend;
  beforeAll(async () => void (backend = await BACKENDS[name]()));
  afterAll(() => backend?.dispose());
  return () => backend;
}

export function onBackends(suite: (backend: () => Backend) => void, names: Name[] = ['wasm', 'webgpu']) {
  for (const name of names) describe(`on ${name}`, () => suite(useBackend(name)));
}
