/** `npm run bench:host`: what the host spends on a decoded token at Qwen3-0.6B's shapes, with no GPU to wait for. */
import { QWEN3_06B } from '../src/models/shapes';
import { distinctSequences } from '../src/benchmark/trainStep';
import { Engine } from '../src/engine/engine';
import { freshAdapter, onEveryProjection } from '../src/engine/lora';
import { createWebGpuBackend } from '../src/engine/webgpu/backend';
import { median, range } from '../src/trace/statistics';
import { nullAdapter, ZERO_WEIGHTS } from './nullGpu';

const [PROMPT, TOKENS, ROUNDS] = [32, 64, 7];

const variants = { sums: 'teams', product: 'tiles128', attention: 'flash32', decoding: 'fused32' } as const;
const backend = await createWebGpuBackend(await nullAdapter(), { variants });
const engine = await Engine.load(backend, QWEN3_06B, ZERO_WEIGHTS);
engine.budget = { passTokens: 1024, cacheSlots: 16_384 };
const weights = await engine.withAdapter(freshAdapter(QWEN3_06B, onEveryProjection(QWEN3_06B, 16, 32), [1]));

async function msFor(batch: number, maxTokens: number): Promise<number> {
  const prompts = distinctSequences(batch, PROMPT, QWEN3_06B.vocabulary);
  const requests = prompts.map((prompt, index) => ({ prompt, maxTokens, key: [index] }));
  const started = performance.now();
  await engine.sample(weights, requests, { ...engine.plain, stopIds: [] });
  return performance.now() - started;
}

for (const batch of [1, 8, 64]) {
  const times: number[] = [];
  // The difference leaves the prompts out, and the first round compiles.
  for (const round of range(ROUNDS + 1)) {
    const extra = (await msFor(batch, 8 + TOKENS)) - (await msFor(batch, 8));
    if (round > 0) times.push(extra / TOKENS);
  }
  console.log(`Batch ${batch}: ${median(times).toFixed(2)} ms a token`);
}
backend.dispose();
process.exit();
