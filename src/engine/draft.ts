/** One reply while it is being sampled. */
import { Random, type RandomKey } from '../trace/random';
import type { Allowed } from '../trace/records';
import { checkFinite } from './budget';
import { chunkCount, FORCED, forcedId, type Distribution, type Prediction } from './head';
import type { Path } from './packing';

/** What may follow the tokens that a reply has so far. */
export type Guide = (reply: readonly number[]) => Allowed;

export interface SampleRequest {
  prompt: readonly number[];
  maxTokens: number;
  /** The reply depends on this key and not on what else is in the batch. */
  key: RandomKey;
  guide?: Guide;
}

export interface Sampling extends Distribution {
  stopIds: readonly number[];
}

/** Equal greedy requests get the same object, so it must not be changed. */
export interface Completion {
  /** The stop token is included. */
  ids: number[];
  logprobs: number[];
  entropies: number[];
  /** For each token, when there was a guide. */
  allowed?: Allowed[];
  stopReason: 'stop' | 'length';
}

/** A reply as it is written. Until it is done, its next token is a real choice among `allowed`. */
export class Draft {
  readonly completion: Completion;
  /** The prompt and the reply so far, as the KV cache knows them. */
  readonly ids: number[];
  /** The most slots that it can need. Its last token is never fed back, and needs none. */
  readonly slots: number;
  path: Path = [];
  allowed: Allowed = null;
  readonly guide?: Guide;
  private readonly random: Random;

  constructor(
    { prompt, maxTokens, key, guide }: SampleRequest,
    private readonly sampling: Sampling,
    contextLength: number,
    /** For the prompt's last token and those of the reply. */
    private readonly inCache: (id: number) => number,
  ) {
    this.completion = {
      ids: [],
      logprobs: [],
      entropies: [],
      ...(guide && { allowed: [] }),
      stopReason: 'length',
    };
    this.ids = prompt.with(-1, inCache(prompt.at(-1)!));
    this.slots = Math.min(prompt.length + Math.max(1, maxTokens), contextLength) - 1;
    this.guide = guide;
    this.random = new Random(key);
    this.writeForced();
  }

  get isDone(): boolean {
    return this.completion.stopReason === 'stop' || this.ids.length > this.slots;
  }

  /** The uniform numbers for one token: one for each chunk of the vocabulary. */
  drawCues(): number[] {
    return Array.from({ length: chunkCount(this.sampling) }, () => this.random.uniform());
  }

  accept(prediction: Prediction): void {
    checkFinite(prediction.logprob);
    this.write(prediction);
    this.writeForced();
  }

  /** A token that the guide leaves no choice about needs no pass of its own. */
  private writeForced(): void {
    while (this.guide && !this.isDone) {
      this.allowed = this.guide(this.completion.ids);
      const id = forcedId(this.allowed);
      if (id === undefined) return;
      // Each place in a reply has its own random numbers, whether or not it uses them.
      this.drawCues();
      this.write({ id, ...FORCED });
    }
  }

  private write({ id, logprob, entropy }: Prediction): void {
    const { completion } = this;
    this.ids.push(this.inCache(id));
    completion.ids.push(id);
    completion.logprobs.push(logprob);
    completion.entropies.push(entropy);
    completion.allowed?.push(this.allowed);
    if (this.sampling.stopIds.includes(id)) completion.stopReason = 'stop';
  }
}
