/** `npm run bench:memory`: one LoRA step of GRPO at a real model's shapes, with its plan beside its peak. */
import { parseArgs } from 'node:util';
import type { Backend } from '../src/engine/backend';
import { createWasmBackend } from '../src/engine/wasm/backend';
import { nodeThreads } from '../src/node/threads';
import type { DecoderConfig } from '../src/engine/config';
import { quantised } from '../src/models/quantise';
import { QWEN35_4B, QWEN3_06B } from '../src/models/shapes';
import { seededWeights } from '../src/engine/seededWeights';
import { Engine } from '../src/engine/engine';
import { freshAdapter, onEveryProjection } from '../src/engine/lora';
import { planMemory } from '../src/engine/memoryPlan';
import { createWebGpuBackend } from '../src/engine/webgpu/backend';
import { storedBytes } from '../src/engine/weights';
import { policyLoss } from '../src/learning/objective';
import { findDawnGpu } from '../src/node/dawn';
import { batchingInWords } from '../src/run/planWords';
import { Random } from '../src/trace/random';
import { range } from '../src/trace/statistics';
import { GB, timeInWords } from '../src/trace/units';

const { values: options } = parseArgs({
  options: {
    sampled: { type: 'string', default: '8' },
    distinct: { type: 'boolean' },
    'qwen3.5': { type: 'boolean' },
    'cut-down': { type: 'boolean' },
    wasm: { type: 'boolean' },
    'plan-only': { type: 'boolean' },
  },
});
const sampled = Number(options.sampled);
const isHybrid = options['qwen3.5'];
const [ROLLOUTS, TOKENS, BUDGET] = isHybrid ? [8, 1024, 6 * GB] : [8, 512, 3 * GB];

/** One layer of each kind, and a thirtieth of the vocabulary. */
const cutDown = ({ deltaNet, ...whole }: DecoderConfig): DecoderConfig => ({
  ...whole,
  ...{ layers: 2, vocabulary: 8192 },
  ...(deltaNet && { deltaNet: { ...deltaNet, layers: [0] } }),
});
const whole = isHybrid ? QWEN35_4B : QWEN3_06B;
const config = options['cut-down'] ? cutDown(whole) : whole;

/** Counts every buffer that the device is asked for, apart from the engine's own books. */
function counted(adapter: GPUAdapter, held: { bytes: number; peak: number }): GPUAdapter {
  async function requestDevice(wanted?: GPUDeviceDescriptor): Promise<GPUDevice> {
    const device = await adapter.requestDevice(wanted);
    const createBuffer = device.createBuffer.bind(device);
    device.createBuffer = (descriptor) => {
      const buffer = createBuffer(descriptor);
      const destroy = buffer.destroy.bind(buffer);
      held.peak = Math.max(held.peak, (held.bytes += descriptor.size));
      buffer.destroy = () => ((held.bytes -= descriptor.size), destroy());
      return buffer;
    };
    console.log(`Largest binding: ${device.limits.maxStorageBufferBindingSize / 2 ** 20} MiB`);
    return device;
  }
  return { info: adapter.info, features: adapter.features, requestDevice } as GPUAdapter;
}

const source = isHybrid ? quantised(seededWeights(), config, 4) : seededWeights();
const adapter = onEveryProjection(config, 16, 32);
const plan = planMemory(
  {
    config,
    weightBytes: storedBytes(config, source),
    adapter,
    learners: 1,
    spares: 0,
    sequences: ROLLOUTS,
    longest: TOKENS,
  },
  BUDGET,
);
console.log(`Plan: ${(plan.bytes / GB).toFixed(3)} GB. ${batchingInWords(plan)}`, plan.parts);
if (options['plan-only']) process.exit(Number(plan.bytes > BUDGET));

const held = { bytes: 0, peak: 0 };
async function openBackend(): Promise<Backend> {
  if (options.wasm) return createWasmBackend({ threads: nodeThreads() });
  const gpu = await findDawnGpu(true);
  if (!gpu) throw new Error('WebGPU has no adapter here.');
  return createWebGpuBackend(counted(await gpu.requestAdapter(), held));
}
const backend = await openBackend();
const engine = await Engine.load(backend, config, source);
await engine.follow(plan);
const policy = await engine.withAdapter(freshAdapter(config, adapter, [1]));
const optimiser = engine.optimiser(policy);

// A group shares its prompt. With --distinct nothing is shared, which is seven times the work for the same plan.
const started = performance.now();
function promptFor(index: number): number[] {
  const random = new Random(['prompt', options.distinct ? index : 0]);
  return range(TOKENS - sampled).map(() => random.integer(0, config.vocabulary - 1));
}
const requests = range(ROLLOUTS).map((index) => ({
  prompt: promptFor(index),
  maxTokens: sampled,
  key: [index],
}));
const replies = await engine.sample(policy, requests, { ...engine.plain, stopIds: [] });
const sequences = replies.map(({ ids }, index) => ({
  ids: [...requests[index].prompt, ...ids],
  targets: ids.map((_, at) => TOKENS - sampled + at),
}));
const reference = await engine.score(engine.base, sequences);
const examples = replies.map(({ logprobs }, index) => ({
  advantages: logprobs.map(() => (index % 2 ? 1 : -1)),
  oldLogprobs: logprobs,
  referenceLogprobs: reference[index],
  tokenWeight: 1 / (ROLLOUTS * sampled),
}));
const loss = await engine.forwardBackward(
  policy,
  sequences,
  policyLoss(examples, { clipLow: 0.2, clipHigh: 0.2, klWeight: 0.001 }),
);
const { gradientNorm, skipped } = await optimiser.step(loss, { learningRate: 1e-4, maxGradientNorm: 1 });
await engine.score(policy, [{ ids: [0, 0], targets: [1] }]);
if (options.wasm) held.peak = backend.usage.peak;

console.log(
  `${backend.description}: ${timeInWords((performance.now() - started) / 1000)}, gradient norm ${gradientNorm!.toPrecision(3)}`,
);
console.log(
  `Peak: ${(held.peak / GB).toFixed(3)} GB of buffers, ${((100 * held.peak) / plan.bytes).toFixed(1)}% of the plan`,
);
console.log(
  `The whole process at its largest: ${((1024 * process.resourceUsage().maxRSS) / GB).toFixed(3)} GB`,
);
process.exit(skipped || Math.abs(held.peak / plan.bytes - 1) > 0.1 ? 1 : 0);
