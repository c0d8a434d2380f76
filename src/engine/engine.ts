import { AdamW } from './adamw';
import type { Backend } from './backend';
import { defaultBudget, type Budget } from './budget';
import type { DecoderConfig } from './config';
import { Decoder } from './decoder';
import type { Distribution } from './head';
import { attachAdapter, type Adapter } from './lora';
import type { MemoryPlan } from './memoryPlan';
import { sample, type Completion, type SampleRequest, type Sampling } from './sampler';
import { forwardBackward, score, type Loss, type Sequence } from './scorer';
import type { TensorSource } from './tensors';
import { copyWeights, loadWeights, releaseWeights, trainable, type Weights } from './weights';

/**
 * One model on one backend. It has four verbs: `sample`, `score`, `forwardBackward`, and the `step` of an
 * optimiser. Each acts on a set of weights: `base`, a `fullCopy`, or the base `withAdapter`.
 */
export class Engine {
  budget: Budget;
  private readonly decoder: Decoder;
  private plan?: MemoryPlan;
  private queue: Promise<unknown> = Promise.resolve();

  private constructor(
    readonly backend: Backend,
    readonly config: DecoderConfig,
    readonly base: Weights,
  ) {
    this.decoder = new Decoder(backend, config);
    this.budget = defaultBudget(this.decoder);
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

  /** Keeps to a plan from now on, and takes its memory now, so that a device with too little says so at once. */
  follow(plan: MemoryPlan): Promise<void> {
    return this.inTurn(async () => {
      if (JSON.stringify(plan) === JSON.stringify(this.plan)) return;
      const { budget, passRows } = plan;
      this.plan = undefined;
      this.decoder.release();
      this.decoder.reserve(this.base, passRows, budget.cacheSlots, budget.recompute ? 'inputs' : 'all');
      [this.plan, this.budget] = [plan, budget];
    });
  }

  fullCopy(): Weights {
    return copyWeights(this.backend, this.config, this.base);
  }

  withAdapter(adapter: Adapter): Promise<Weights> {
    return attachAdapter(this.backend, this.config, this.base, adapter);
  }

  optimiser(weights: Weights): AdamW {
    return new AdamW(this.backend, trainable(weights));
  }

  sample(weights: Weights, requests: readonly SampleRequest[], sampling: Sampling): Promise<Completion[]> {
    return this.inTurn(() => sample(this.decoder, weights, requests, sampling, this.budget));
  }

  /** The log-probability of each sequence's targets. */
  score(weights: Weights, sequences: readonly Sequence[], distribution = this.plain): Promise<number[][]> {
    return this.inTurn(() => score(this.decoder, weights, sequences, distribution, this.budget));
  }

  /** Returns the loss. Its gradient gathers in `weights` until an optimiser's step. */
  forwardBackward(
    weights: Weights,
    sequences: readonly Sequence[],
    loss: Loss,
    distribution = this.plain,
  ): Promise<number> {
    return this.inTurn(() =>
      forwardBackward(this.decoder, weights, sequences, distribution, loss, this.budget),
    );
  }

  /** Frees the base weights and the workspace. Other sets of weights are freed with `releaseWeights`. */
  release(): void {
    releaseWeights(this.backend, this.base);
    this.decoder.release();
  }

  /** The verbs share one workspace, so they run one at a time. */
  private inTurn<T>(verb: () => Promise<T>): Promise<T> {
    const result = this.queue.then(verb);
    this.queue = result.catch(() => undefined);
    return result;
  }
}
