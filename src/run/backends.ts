/** Picks a backend, and says why. */
import type { Backend, BackendName } from '../engine/backend';
import { TOLERANCE } from '../engine/budget';
import type { DecoderConfig } from '../engine/config';
import { Engine } from '../engine/engine';
import { matrixSizes } from '../engine/memoryPlan';
import { sourceOf } from '../engine/tensors';
import {
  agrees,
  createTrial,
  disagreement,
  engineOutcome,
  samplingGap,
  TRIAL_CONFIGS,
} from '../engine/trial';
import { createWasmBackend, type WasmOptions } from '../engine/wasm/backend';
import { createWebGpuBackend, type WebGpuOptions } from '../engine/webgpu/backend';
import { randomTensors, releaseWeights } from '../engine/weights';
import { messageOf, Refusal } from '../trace/refusal';
import { range, sum } from '../trace/statistics';

export const BACKEND_CHOICES = ['auto', 'webgpu', 'wasm'] as const;
export type BackendChoice = BackendName | 'auto';

export interface FoundGpu {
  name: string;
  /** A CPU imitating a GPU. */
  software: boolean;
  /** A fresh adapter each time, since one gives only one device. */
  requestAdapter(): Promise<GPUAdapter>;
}

/** What the page or the command line has to compute with. */
export interface Platform extends Pick<WasmOptions, 'threads'> {
  /** With `insist`, it may go further to find one. */
  findGpu(insist: boolean): Promise<FoundGpu | undefined>;
  /** What to do about having no adapter. */
  gpuHint: string;
  gpuOptions?: Omit<WebGpuOptions, 'variants' | 'config'>;
}

export interface ChosenBackend {
  backend: Backend;
  /** Its first sentence is short enough for a badge. */
  reason: string;
}

/** Below this many parameters, waiting for each token to come back can outweigh a GPU's speed. */
const SMALL_MODEL = 5e6;
/** The GPU keeps the job unless Wasm wins clearly, so that noise seldom changes the choice. */
const CLEAR_WIN = 1.3;

/** The time to sample a batch like a rollout's, on random weights of this shape. */
async function samplingMs(backend: Backend, config: DecoderConfig): Promise<number> {
  const engine = await Engine.load(backend, config, sourceOf(randomTensors(config, ['timing'], 0.02)));
  const length = Math.min(24, config.contextLength - 1);
  const requests = range(32).map((index) => {
    return {
      prompt: range(length).map((at) => (index + at) % config.vocabulary),
      maxTokens: 5,
      key: [index],
    };
  });
  const times: number[] = [];
  for (let round = 0; round < 4; round++) {
    const started = performance.now();
    await engine.sample(engine.base, requests, { ...engine.plain, stopIds: [] });
    times.push(performance.now() - started);
  }
  engine.release();
  return Math.min(...times);
}

const CHECKED = TRIAL_CONFIGS.Qwen3;

/** Why the GPU's kernels cannot be trusted, if they cannot. */
async function faultOf(webGpu: Backend, wasm: Backend): Promise<string | undefined> {
  for (const mode of ['full', 'lora'] as const) {
    const trial = createTrial(CHECKED, mode);
    const gap = disagreement(await engineOutcome(webGpu, trial), await engineOutcome(wasm, trial));
    if (!agrees(gap))
      return `its results differ from Wasm's by ${Math.max(gap.logprob, gap.gradient).toPrecision(2)}`;
  }
  const { tensors, adapter } = createTrial(CHECKED, 'lora');
  const engine = await Engine.load(webGpu, CHECKED, sourceOf(tensors));
  const weights = await engine.withAdapter(adapter!);
  const gap = await samplingGap(engine, weights, 5, 12);
  releaseWeights(webGpu, weights);
  engine.release();
  return gap < TOLERANCE ? undefined : `its sampler differs from its scorer by ${gap.toPrecision(2)}`;
}

async function whyWasmIsFaster(
  webGpu: Backend,
  wasm: Backend,
  config: DecoderConfig,
): Promise<string | undefined> {
  if (sum(matrixSizes(config)) > SMALL_MODEL) return undefined;
  const ratio = (await samplingMs(webGpu, config)) / (await samplingMs(wasm, config));
  return ratio > CLEAR_WIN ? `for a model this small Wasm timed ${ratio.toFixed(1)}× as fast` : undefined;
}

export async function chooseBackend(
  platform: Platform,
  choice: BackendChoice,
  config: DecoderConfig,
): Promise<ChosenBackend> {
  const openWasm = (): Promise<Backend> => createWasmBackend(platform);
  const openWebGpu = async (gpu: FoundGpu): Promise<Backend> =>
    createWebGpuBackend(await gpu.requestAdapter(), { ...platform.gpuOptions, config });
  if (choice === 'wasm') return { backend: await openWasm(), reason: 'You chose it.' };

  const insist = choice === 'webgpu';
  const gpu = await platform.findGpu(insist);
  if (!gpu && insist) throw new Refusal(`the backend webgpu has no adapter here. ${platform.gpuHint}`);
  if (!gpu) return { backend: await openWasm(), reason: 'WebGPU has no adapter here.' };
  if (gpu.software && insist) {
    return {
      backend: await openWebGpu(gpu),
      reason: 'You chose it. This adapter is software, and slow.',
    };
  }
  const wasm = await openWasm();
  if (gpu.software)
    return {
      backend: wasm,
      reason: `WebGPU is only software here. Its adapter, ${gpu.name}, is slower than Wasm.`,
    };

  let webGpu: Backend | undefined;
  let objection: string | undefined;
  try {
    webGpu = await openWebGpu(gpu);
    objection =
      (await faultOf(webGpu, wasm)) ?? (insist ? undefined : await whyWasmIsFaster(webGpu, wasm, config));
  } catch (error) {
    objection = `it failed to start (${messageOf(error)})`;
  }
  if (webGpu && !objection) {
    wasm.dispose();
    return {
      backend: webGpu,
      reason: `${insist ? 'You chose it' : 'There is a GPU'}. Its results agree with Wasm's.`,
    };
  }
  webGpu?.dispose();
  if (!insist)
    return { backend: wasm, reason: `The GPU was passed over. It is ${gpu.name}, and ${objection}.` };
  wasm.dispose();
  throw new Refusal(`the backend webgpu cannot use ${gpu.name}: ${objection}. Use wasm.`);
}
