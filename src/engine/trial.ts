/** A small seeded problem that any two implementations of the decoder should agree on. */
import { Random } from '../trace/random';
import { range, sum } from '../trace/statistics';
import type { Backend } from './backend';
import { TOLERANCE } from './budget';
import type { DecoderConfig } from './config';
import { Engine } from './engine';
import { freshAdapter, onEveryProjection, type Adapter } from './lora';
import { wholeSequence } from './scorer';
import { sourceOf, type Tensors } from './tensors';
import { gradientsOf, randomTensors, releaseWeights, type Weights } from './weights';

export interface Trial {
  config: DecoderConfig;
  tensors: Tensors;
  /** With an adapter only it trains. */
  adapter?: Adapter;
  ids: number[][];
  /** The loss is Σ weights·logprobs. Mixed signs make it exercise what a policy gradient does. */
  weights: number[][];
}

export interface Outcome {
  logprobs: number[][];
  gradients: Tensors;
}

export interface Disagreement {
  /** The largest difference in a log-probability. */
  logprob: number;
  /** The largest difference in a gradient, relative to that tensor's norm, and the tensor. */
  gradient: number;
  tensor: string;
}

/** Shapes that fit no tile: a head size that is not width / heads, and widths that all need padding. */
const ODD: DecoderConfig = {
  vocabulary: 131,
  width: 44,
  mlpWidth: 70,
  layers: 2,
  queryHeads: 3,
  kvHeads: 1,
  headSize: 20,
  contextLength: 512,
  normEpsilon: 1e-6,
  ropeTheta: 10_000,
  ropeScaling: { type: 'default' },
  headNorm: false,
  qkvBias: false,
  outputBias: false,
  mlpBias: false,
  tiedHead: true,
};

export const TRIAL_CONFIGS = {
  Qwen3: { ...ODD, headNorm: true },
  Qwen2: { ...ODD, qkvBias: true, queryHeads: 4, kvHeads: 2 },
  Llama: { ...ODD, tiedHead: false, kvHeads: 3 },
} satisfies Record<string, DecoderConfig>;

export function createTrial(
  config: DecoderConfig,
  mode: 'full' | 'lora',
  seed = 1,
  lengths = [37, 37],
): Trial {
  const random = new Random([seed, 'trial']);
  const tensors = randomTensors(config, [seed], 0.1);
  const adapter = mode === 'lora' ? freshAdapter(config, onEveryProjection(config, 3, 6), [seed]) : undefined;
  // Norms of exactly 1 and a B of 0 would hide mistakes.
  for (const { data } of [...tensors.values(), ...(adapter?.tensors.values() ?? [])]) {
    data.forEach((value, index) => (data[index] = value + 0.1 * random.normal()));
  }
  const ids = lengths.map((length) => range(length).map(() => random.integer(0, config.vocabulary - 1)));
  return {
    config,
    tensors,
    adapter,
    ids,
    weights: ids.map((row) => row.slice(1).map(() => random.normal())),
  };
}

export async function engineOutcome(backend: Backend, trial: Trial): Promise<Outcome> {
  const engine = await Engine.load(backend, trial.config, sourceOf(trial.tensors));
  const weights = trial.adapter ? await engine.withAdapter(trial.adapter) : engine.fullCopy();
  const sequences = trial.ids.map(wholeSequence);
  const logprobs = await engine.score(weights, sequences);
  await engine.forwardBackward(weights, sequences, (found, index) => {
    const gradient = trial.weights[index];
    return { value: sum(found.map((logprob, at) => logprob * gradient[at])), gradient };
  });
  const gradients = await gradientsOf(backend, weights);
  releaseWeights(backend, weights);
  engine.release();
  return { logprobs, gradients };
}

/** The largest difference between a token's log-probability as it is sampled and as it is scored. */
export async function samplingGap(
  engine: Engine,
  weights: Weights,
  replies: number,
  maxTokens: number,
): Promise<number> {
  const requests = range(replies).map((index) => ({ prompt: [index, 1, 2], maxTokens, key: [index] }));
  const sampled = await engine.sample(weights, requests, { ...engine.plain, stopIds: [] });
  const sequences = sampled.map(({ ids }, index) => ({
    ids: [...requests[index].prompt, ...ids],
    targets: ids.map((_, at) => 3 + at),
  }));
  const scored = (await engine.score(weights, sequences)).flat();
  return Math.max(
    ...sampled.flatMap(({ logprobs }) => logprobs).map((logprob, at) => Math.abs(logprob - scored[at])),
  );
}

/** A NaN or a missing value counts as an infinite difference, so that neither can pass. */
export function disagreement(found: Outcome, expected: Outcome): Disagreement {
  const orInfinite = (value: number): number => (Number.isNaN(value) ? Infinity : value);
  const gaps = expected.logprobs.flatMap((row, i) =>
    row.map((value, j) => Math.abs(value - found.logprobs[i]?.[j])),
  );
  const worst = { logprob: orInfinite(Math.max(...gaps)), gradient: 0, tensor: '' };
  for (const [tensor, { data }] of expected.gradients) {
    const other = found.gradients.get(tensor)?.data ?? [];
    const squaredGap = data.reduce((total, value, index) => total + (value - other[index]) ** 2, 0);
    const squaredNorm = data.reduce((total, value) => total + value ** 2, 0);
    const gradient = squaredGap === 0 ? 0 : orInfinite(Math.sqrt(squaredGap / squaredNorm));
    if (gradient >= worst.gradient) Object.assign(worst, { gradient, tensor });
  }
  return worst;
}

export function agrees({ logprob, gradient }: Disagreement): boolean {
  return logprob < TOLERANCE && gradient < TOLERANCE;
}
