/** The cases that are meant for a real GPU: a whole step of GRPO, and one large product. */
import { contest, type Outcome, type Side } from '../../src/benchmark/contest';
import { against, found, scaled, type Found } from '../../src/benchmark/finding';
import { QWEN3_06B, SMOLLM2_135M } from '../../src/models/shapes';
import { distinctSequences } from '../../src/benchmark/trainStep';
import { createMatrix, type Backend } from '../../src/engine/backend';
import type { DecoderConfig } from '../../src/engine/config';
import { Engine } from '../../src/engine/engine';
import { freshAdapter, onEveryProjection } from '../../src/engine/lora';
import { sliceRows } from '../../src/engine/matrix';
import { planMemory } from '../../src/engine/memoryPlan';
import { seededWeights } from '../../src/engine/seededWeights';
import { storedBytes } from '../../src/engine/weights';
import { policyLoss } from '../../src/learning/objective';
import { Random } from '../../src/trace/random';
import { range, sum } from '../../src/trace/statistics';
import { GB } from '../../src/trace/units';

export interface Venue {
  open(config: DecoderConfig): Promise<Backend>;
  /** Undefined where `transformers` and PEFT are not installed. */
  peer?(config: DecoderConfig, job: object): Promise<Side>;
  memoryGB: number;
  /** Divides every count and length, for a device that would take hours. */
  shrink: number;
}

interface Rollouts {
  prompts: number[][];
  samples: number;
  tokens: number;
}

const MODELS = { 'SmolLM2-135M': SMOLLM2_135M, 'Qwen3-0.6B': QWEN3_06B };
const ROUNDS = { warmUp: 1, timed: 5 };
const OBJECTIVE = { clipLow: 0.2, clipHigh: 0.2, klWeight: 0.01 };

async function grpoStep(
  backend: Backend,
  config: DecoderConfig,
  job: Rollouts,
  memoryGB: number,
): Promise<Side['step']> {
  const { prompts, samples, tokens } = job;
  const source = seededWeights();
  const engine = await Engine.load(backend, config, source);
  const adapter = onEveryProjection(config, 16, 32);
  const workload = {
    ...{ config, adapter, weightBytes: storedBytes(config, source), learners: 1, spares: 0 },
    ...{ sequences: prompts.length * samples, longest: prompts[0].length + tokens },
    bindingBytes: backend.gpu && backend.maxStorageBytes,
  };
  await engine.follow(planMemory(workload, memoryGB * GB));
  const weights = await engine.withAdapter(freshAdapter(config, adapter, [1]));
  const optimiser = engine.optimiser(weights);
  const random = new Random(['advantages']);
  let step = 0;

  return async () => {
    step++;
    const requests = prompts.flatMap((prompt, at) =>
      range(samples).map((sample) => ({ prompt, maxTokens: tokens, key: [step, at, sample] })),
    );
    const replies = await engine.sample(weights, requests, { ...engine.plain, stopIds: [] });
    const sequences = replies.map(({ ids }, at) => ({
      ids: [...requests[at].prompt, ...ids],
      targets: ids.map((_, offset) => prompts[0].length + offset),
    }));
    const reference = await engine.score(engine.base, sequences);
    const examples = replies.map(({ logprobs }, at) => ({
      advantages: new Array<number>(tokens).fill(random.normal()),
      oldLogprobs: logprobs,
      referenceLogprobs: reference[at],
      tokenWeight: 1 / (replies.length * tokens),
    }));
    const loss = await engine.forwardBackward(weights, sequences, policyLoss(examples, OBJECTIVE));
    await optimiser.step(loss, { learningRate: 1e-5 });
    // A GPU may run the update only when something is next read.
    await backend.read(sliceRows(weights.own[0].matrix, 0, 1));
    return { work: sum(replies.map(({ ids }) => ids.length)) };
  };
}

async function timeBesidePeer(
  { open, peer }: Venue,
  config: DecoderConfig,
  job: object,
  prepare: (backend: Backend) => Promise<Side['step']>,
  [name, measure, unit, factor]: [string, string, string, number],
): Promise<Found> {
  const backend = await open(config);
  const sides: Side[] = [];
  try {
    sides.push({ description: `Tessera: ${backend.description}`, step: await prepare(backend) });
    if (peer) sides.push(await peer(config, job));
    const [ours, theirs] = (await contest(sides, ROUNDS)).map((timing) => scaled(timing, factor));
    const finding = {
      ...found(name, measure, unit, ours),
      kernels: await backend.gpu?.profile(sides[0].step),
    };
    return theirs ? against(finding, 'pytorch', theirs) : finding;
  } finally {
    for (const side of sides) side.close?.();
    backend.dispose();
  }
}

export async function* rlStep(venue: Venue): AsyncGenerator<Found> {
  const [count, length, samples, tokens] = [8, 256, 8, 128].map((size) => Math.ceil(size / venue.shrink));
  for (const [model, config] of Object.entries(MODELS)) {
    const job = {
      kind: 'rl-step',
      prompts: distinctSequences(count, length, config.vocabulary),
      samples,
      tokens,
    };
    const measure = `GRPO step on ${model}: ${count} prompts of ${length}, ${samples} samples of ${tokens}`;
    yield timeBesidePeer(venue, config, job, (backend) => grpoStep(backend, config, job, venue.memoryGB), [
      'rl-step',
      measure,
      'sampled tokens/s',
      1,
    ]);
  }
}

export async function* largeProduct(venue: Venue): AsyncGenerator<Found> {
  const job = { kind: 'product', side: 8 * Math.ceil(512 / venue.shrink), repeats: 4 };
  const { side, repeats } = job;
  async function prepare(backend: Backend): Promise<() => Promise<Outcome>> {
    const [out, square] = [createMatrix(backend, side, side), createMatrix(backend, side, side)];
    backend.write(
      square,
      new Float32Array(side * side).map((_, at) => Math.sin(at)),
    );
    return async () => {
      for (let count = 0; count < repeats; count++) backend.matmul({ out, a: square, b: square, form: 'NT' });
      await backend.read(sliceRows(out, 0, 1));
      return { work: 2 * repeats * side ** 3 };
    };
  }
  yield timeBesidePeer(venue, QWEN3_06B, job, prepare, [
    'large-product',
    `Product of side ${side} in f32`,
    'GFLOP/s',
    1e-9,
  ]);
}
