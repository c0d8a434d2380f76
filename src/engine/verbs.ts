/** What rollouts and training steps ask of an engine. `Engine` answers on this device, and `RemoteEngine` on a server. */
import type { Allowed } from '../trace/records';
import type { StepOptions, StepResult } from './adamw';
import type { Alternative } from './alternatives';
import type { Completion, SampleRequest, Sampling } from './draft';
import type { Distribution } from './head';
import type { Meter } from './meter';
import type { Loss, Sequence } from './scorer';

/** Only the engine that made a set of weights can look inside it. */
export type WeightSet = object;

export interface Optimiser {
  /** Steps taken, not counting skipped ones. */
  steps: number;
  /** Uses up the gradients that have gathered since the last step. `loss` is the loss that they came from. */
  step(loss: number, options: StepOptions): Promise<StepResult>;
  /** For a new objective, whose gradients have nothing to do with the last one's. */
  forget(): void | Promise<void>;
  release(): void;
}

export interface Verbs {
  readonly place: 'device' | 'server';
  /** Engines that work on one step may share one. */
  meter: Meter;
  readonly base: WeightSet;
  sample(weights: WeightSet, requests: readonly SampleRequest[], sampling: Sampling): Promise<Completion[]>;
  /** The log-probability of each sequence's targets. */
  score(weights: WeightSet, sequences: readonly Sequence[], distribution?: Distribution): Promise<number[][]>;
  /** Returns the loss. Its gradient gathers in `weights` until an optimiser's step. */
  forwardBackward(
    weights: WeightSet,
    sequences: readonly Sequence[],
    loss: Loss,
    distribution?: Distribution,
  ): Promise<number>;
  optimiser(weights: WeightSet): Optimiser;
  /** The likeliest next tokens after a context. */
  alternatives(
    weights: WeightSet,
    place: { context: readonly number[]; allowed: Allowed },
    distribution: Distribution,
    count: number,
  ): Promise<Alternative[]>;
  /** While `job` runs, one verb may reuse the work of another. No weights may change meanwhile. */
  remembering<T>(job: () => Promise<T>): Promise<T>;
  overwrite(to: WeightSet, from: WeightSet): void | Promise<void>;
  free(weights: WeightSet): void;
}
