import type { Backend } from '../engine/backend';
import type { DecoderConfig } from '../engine/config';
import { Engine } from '../engine/engine';
import type { Model } from '../models/model';
import { chooseBackend, type BackendChoice, type Platform } from '../run/backends';
import { findDawnGpu, wantsSubgroupMatrices } from './dawn';
import { kernelChoices } from './kernelChoices';
import { withProgress } from './progress';
import { nodeThreads } from './threads';

/** The options of every command that computes. */
export interface DeviceOptions {
  backend: BackendChoice;
  json?: boolean;
}

export const nodePlatform: Platform = {
  threads: nodeThreads(),

  findGpu: findDawnGpu,
  gpuOptions: { choices: kernelChoices, subgroupMatrices: wantsSubgroupMatrices() },
  gpuHint: 'On Linux it needs the Vulkan loader (libvulkan1) and a driver, which VK_ICD_FILENAMES can name.',
};

export async function openBackend(
  { backend: choice, json }: DeviceOptions,
  config: DecoderConfig,
): Promise<Backend> {
  const { backend, reason } = await chooseBackend(nodePlatform, choice, config);
  if (!json) console.log(`Backend: ${backend.name} (${backend.description}). ${reason}`);
  return backend;
}

export function loadEngine(backend: Backend, { config, weights }: Model): Promise<Engine> {
  return withProgress('Loading', 1, ({ update }) => Engine.load(backend, config, weights, update));
}

export async function openEngine(options: DeviceOptions, model: Model): Promise<Engine> {
  return loadEngine(await openBackend(options, model.config), model);
}
