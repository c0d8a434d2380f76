/** Our side of each case. Everything goes through the engine's own verbs, as a run's work does. */
import type { Backend } from '../engine/backend';
import type { DecoderConfig } from '../engine/config';
import { crossEntropy } from '../engine/crossEntropy';
import { Engine } from '../engine/engine';
import { freshAdapter, onEveryProjection } from '../engine/lora';
import { sliceRows } from '../engine/matrix';
import { planMemory } from '../engine/memoryPlan';
import { wholeSequence, type Sequence } from '../engine/scorer';
import { sourceOf, type TensorSource } from '../engine/tensors';
import { storedBytes, type Weights } from '../engine/weights';
import { FIRST_RECIPE } from '../methods';
import type { Model } from '../models/model';
import { settingsFor } from '../run/recipes';
import { Run } from '../run/run';
import { range, sum } from '../trace/statistics';
import { bestProduct } from './bestProduct';
import type { Outcome } from './contest';
import { ADAM, distinctSequences, firstWeights, forwardFlops, IDS, SMALL_DECODER } from './trainStep';

export interface Replies {
  prompts: number[][];
  tokens: number;
  /** Greedy replies are the evidence. */
  greedy?: boolean;
}

interface Rollouts {
  half: 'sample' | 'train';
  count: number;
  length: number;
}

export type Job =
  | { kind: 'train-step' | 'product' | 'run-step' }
  | ({ kind: 'rollouts' } & Rollouts)
  | { kind: 'lora-step'; count: number; length: number }
  | ({ kind: 'sample' } & Replies);

export type Step = () => Promise<Outcome>;

/** Where the jobs that need a model get it. */
export interface Models {
  large(): Promise<{ config: DecoderConfig; weights: TensorSource }>;
  pocket(): Promise<Model>;
}

/** The share of each sequence of a `rollouts` job that is sampled. The rest is its prompt. */
const SAMPLED_SHARE = 1 / 4;

/** Returns a function that takes one Adam step on the mean cross-entropy, and gives the loss before it. */
function learner(engine: Engine, weights: Weights): (batch: Sequence[]) => Promise<number> {
  const optimiser = engine.optimiser(weights);
  return async (batch) => {
    const loss = await engine.forwardBackward(weights, batch, crossEntropy(batch));
    await optimiser.step(loss, ADAM);
    // A GPU runs the update only when something is next read.
    await engine.backend.read(sliceRows(weights.own[0].matrix, 0, 1));
    return loss;
  };
}

function training(engine: Engine, weights: Weights, ids: number[][]): Step {
  const learn = learner(engine, weights);
  const work = sum(ids.map((row) => row.length - 1));
  return async () => ({ work, evidence: [await learn(ids.map(wholeSequence))] });
}

/** What one rollout requires. To keep memory linear, attention's backward pass has to work the scores out again. */
export function rolloutFlops(half: Rollouts['half'], length: number): number {
  const { products, attention } = forwardFlops(length, length * SAMPLED_SHARE);
  return half === 'train' ? 3 * products + 3.5 * attention : products + attention;
}

/** One half of a step of RL on the small decoder, within the step's memory plan. No two rollouts share a token. */
async function rollouts(backend: Backend, { half, count, length }: Rollouts): Promise<Step> {
  const [config, source] = [SMALL_DECODER, sourceOf(firstWeights())];
  const engine = await Engine.load(backend, config, source);
  const weightBytes = storedBytes(config, source);
  await engine.follow(
    planMemory({ config, weightBytes, learners: 1, spares: 0, sequences: count, longest: length }, Infinity),
  );
  const weights = engine.fullCopy();
  const learn = learner(engine, weights);
  const maxTokens = length * SAMPLED_SHARE;
  const targets = range(maxTokens).map((at) => length - maxTokens + at);
  const sequences = distinctSequences(count, length, config.vocabulary).map((ids) => ({ ids, targets }));
  const requests = sequences.map(({ ids }, index) => ({
    prompt: ids.slice(0, targets[0]),
    maxTokens,
    key: [index],
  }));
  return async () => {
    await (half === 'train'
      ? learn(sequences)
      : engine.sample(weights, requests, { ...engine.plain, stopIds: [] }));
    return { work: 1, peakBytes: backend.usage.peak };
  };
}

function sampling(engine: Engine, { prompts, tokens, greedy }: Replies): Step {
  const requests = prompts.map((prompt, index) => ({ prompt, maxTokens: tokens, key: [index] }));
  // The base's greedy replies would be remembered from one round to the next. Those of another set are not.
  const weights = { ...engine.base };
  return async () => {
    const settings = { ...engine.plain, temperature: greedy ? 0 : 1, stopIds: [] };
    const ids = (await engine.sample(weights, requests, settings)).flatMap((reply) => reply.ids);
    return { work: ids.length, evidence: greedy ? ids : undefined };
  };
}

/** The steps of a real run from its start, with all that the page asks for. */
async function runStep(backend: Backend, model: Model): Promise<Step> {
  const engine = await Engine.load(backend, model.config, model.weights);
  const run = await Run.start(engine, model, {
    recipe: FIRST_RECIPE,
    settings: settingsFor(FIRST_RECIPE, true),
  });
  return () => run.train(true).then(() => ({ work: 1 }));
}

/** Prepares jobs on one backend. Those on the large model share one copy of it. */
export function jobsOn(backend: Backend, models: Models): (job: Job) => Promise<Step> {
  let large: Promise<Engine> | undefined;
  const largeEngine = (): Promise<Engine> =>
    (large ??= models.large().then(({ config, weights }) => Engine.load(backend, config, weights)));

  return async (job) => {
    switch (job.kind) {
      case 'train-step': {
        const engine = await Engine.load(backend, SMALL_DECODER, sourceOf(firstWeights()));
        return training(engine, engine.fullCopy(), IDS);
      }
      case 'lora-step': {
        const engine = await largeEngine();
        const { config } = engine;
        const weights = await engine.withAdapter(
          freshAdapter(config, onEveryProjection(config, 16, 32), [1]),
        );
        return training(engine, weights, distinctSequences(job.count, job.length + 1, config.vocabulary));
      }
      case 'product':
        return bestProduct(backend);
      case 'rollouts':
        return rollouts(backend, job);
      case 'sample':
        return sampling(await largeEngine(), job);
      case 'run-step':
        return runStep(backend, await models.pocket());
    }
  };
}
