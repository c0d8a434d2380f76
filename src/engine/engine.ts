import type { Allowed } from '../trace/records';
import { sum } from '../trace/statistics';
import type { KernelChoice } from './accelerator';
import { AdamW } from './adamw';
import { alternatives, type Alternative } from './alternatives';
import type { Backend } from './backend';
import type { Budget } from './budget';
import type { DecoderConfig } from './config';
import { Decoder } from './decoder';
import type { Completion, SampleRequest, Sampling } from './draft';
import { GreedyReplies } from './greedyReplies';
import { toleratesHalfCache } from './halfCache';
import type { Distribution } from './head';
import { hiddenStates } from './hiddenStates';
import { attachAdapter, type Adapter } from './lora';
import type { MemoryPlan } from './memoryPlan';
import { Meter, type Verb } from './meter';
import { sample } from './sampler';
import { forwardBackward, score, type Loss, type Sequence } from './scorer';
import type { TensorSource } from './tensors';
import type { Verbs } from './verbs';
import {
  copyWeights,
  loadWeights,
  overwriteWeights,
  releaseWeights,
  trainable,
  type Weights,
} from './weights';

const tokensIn = (sequences: readonly Pick<Sequence, 'ids'>[]): number =>
  sum(sequences.map(({ ids }) => ids.length));

/**
 * One model on one backend. It has four verbs: `sample`, `score`, `forwardBackward`, and the `step` of an
 * optimiser. Each acts on a set of weights: `base`, a `fullCopy`, or the base `withAdapter`.
 */
export class Engine implements Verbs {
  readonly place = 'device';
  meter = new Meter();
  private readonly decoder: Decoder;
  private readonly baseReplies = new GreedyReplies();
  private rememberers = 0;
  private plan?: MemoryPlan;
  private mayHalveCache?: boolean;
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly backend: Backend,
    readonly config: DecoderConfig,
    readonly base: Weights,
  ) {
    this.decoder = new Decoder(backend, config);
  }

  static async load(
    backend: Backend,
    config: DecoderConfig,
    source: TensorSource,
    onProgress?: (share: number) => void,
  ): Promise<Engine> {
    return new Engine(backend, config, await loadWeights(backend, config, source, onProgress));
  }

  /** The model's own distribution: temperature 1, over every row of its head. */
  get plain(): Distribution {
    return { temperature: 1, support: this.config.vocabulary };
  }

  get budget(): Budget {
    return this.decoder.budget;
  }

  set budget(budget: Budget) {
    this.decoder.budget = budget;
  }

  /** Keeps to a plan from now on, and takes its memory now, so that a device with too little says so at once. */
  follow(plan: MemoryPlan): Promise<void> {
    return this.inTurn(async () => {
      if (JSON.stringify(plan) === JSON.stringify(this.plan)) return;
      this.plan = undefined;
      const wantsHalves = plan.isCramped && !!this.decoder.decoding;
      if (wantsHalves)
        this.mayHalveCache ??= await toleratesHalfCache(new Decoder(this.backend, this.config), this.base);
      this.decoder.release();
      this.budget = { ...plan.budget, ...(wantsHalves && this.mayHalveCache && { cacheType: 'b16' }) };
      this.decoder.reserve(this.base, plan.passRows);
      this.plan = plan;
    });
  }

  /** Goes on with the kernels that a run began with, if it began on this device. It comes before `follow`. */
  adopt(choice: KernelChoice): Promise<void> {
    return this.inTurn(async () => {
      const { gpu } = this.backend;
      const before = JSON.stringify(gpu?.choice);
      gpu?.adopt(choice);
      if (JSON.stringify(gpu?.choice) === before) return;
      this.plan = this.mayHalveCache = undefined;
      this.forgetReplies();
    });
  }

  /**
   * While `job` runs, what one verb has put in the KV cache serves the next, so a session's earlier turns are not read
   * again. Results are the same, bit for bit. No weights may change meanwhile.
   */
  async remembering<T>(job: () => Promise<T>): Promise<T> {
    this.decoder.isRemembering = ++this.rememberers > 0;
    try {
      return await job();
    } finally {
      this.decoder.isRemembering = --this.rememberers > 0;
      if (!this.decoder.isRemembering) this.decoder.forget();
    }
  }

  /** For timings that are to be compared: the later would otherwise find the earlier one's replies ready. */
  forgetReplies(): void {
    this.baseReplies.clear();
  }

  fullCopy(): Weights {
    return copyWeights(this.backend, this.config, this.base);
  }

  withAdapter(adapter: Adapter): Promise<Weights> {
    return attachAdapter(this.backend, this.config, this.base, adapter);
  }

  optimiser(weights: Weights): AdamW {
    return new AdamW(this.backend, trainable(weights), this.meter);
  }

  sample(weights: Weights, requests: readonly SampleRequest[], sampling: Sampling): Promise<Completion[]> {
    const run = (some: readonly SampleRequest[]): Promise<Completion[]> =>
      sample(this.decoder, weights, some, sampling);
    // Only the base is known never to change.
    const isKnown = weights === this.base && sampling.temperature === 0;
    return this.metered('sample', sum(requests.map(({ prompt }) => prompt.length)), async () => {
      const completions = await (isKnown ? this.baseReplies.answer(requests, sampling, run) : run(requests));
      this.meter.tallies.sample.tokens += tokensIn(completions);
      return completions;
    });
  }

  score(weights: Weights, sequences: readonly Sequence[], distribution = this.plain): Promise<number[][]> {
    return this.metered('score', tokensIn(sequences), () =>
      score(this.decoder, weights, sequences, distribution),
    );
  }

  /** The last hidden state of each text. */
  hiddenStates(weights: Weights, texts: readonly (readonly number[])[]): Promise<Float32Array[]> {
    return this.metered('score', sum(texts.map(({ length }) => length)), () =>
      hiddenStates(this.decoder, weights, texts),
    );
  }

  alternatives(
    weights: Weights,
    place: { context: readonly number[]; allowed: Allowed },
    distribution: Distribution,
    count: number,
  ): Promise<Alternative[]> {
    return this.remembering(() =>
      this.metered('score', place.context.length, () =>
        alternatives(this.decoder, weights, place, distribution, count),
      ),
    );
  }

  forwardBackward(
    weights: Weights,
    sequences: readonly Sequence[],
    loss: Loss,
    distribution = this.plain,
  ): Promise<number> {
    return this.metered('train', tokensIn(sequences), () =>
      forwardBackward(this.decoder, weights, sequences, distribution, loss),
    );
  }

  overwrite(to: Weights, from: Weights): void {
    overwriteWeights(this.backend, to, from);
  }

  free(weights: Weights): void {
    releaseWeights(this.backend, weights);
  }

  /** Frees the base weights and the workspace. Other sets of weights are freed with `free`. */
  release(): void {
    releaseWeights(this.backend, this.base);
    this.decoder.release();
  }

  private metered<T>(verb: Verb, tokens: number, work: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      const before = this.decoder.computed;
      const result = await this.meter.time(verb, work);
      this.meter.tallies[verb].tokens += tokens;
      this.meter.tallies[verb].computed += this.decoder.computed - before;
      return result;
    });
  }

  /** The verbs share one workspace, so they run one at a time. */
  private inTurn<T>(verb: () => Promise<T>): Promise<T> {
    const result = this.queue.then(verb);
    // A verb that failed may have claimed slots that it never filled.
    this.queue = result.catch(() => this.decoder.forget());
    return result;
  }
}
