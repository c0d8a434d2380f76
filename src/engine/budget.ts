import { Refusal } from '../trace/refusal';
import { activationValues } from './activations';
import type { Backend } from './backend';
import type { DecoderConfig } from './config';
import type { CacheType } from './matrix';
import { bytesOfEach } from './mixers';

/** How many tokens the engine handles at once. */
export interface Budget {
  /** Through the layers in one pass: the size of a micro-batch. */
  passTokens: number;
  /** In the KV cache while sampling. */
  cacheSlots: number;
  /** With `b16` it holds twice as many. Training always keeps its keys and values in f32. */
  cacheType?: CacheType;
  /** How many states of the recurrent layers can be saved, if there are such layers. */
  states?: number;
  /** Whether a backward pass works each layer's activations out again. The gradient is the same, bit for bit. */
  recompute?: boolean;
}

/** How far two ways of working out a log-probability may differ, or a gradient relative to its norm. */
export const TOLERANCE = 1e-3;

/** Beside the state of each reply under way: one to get from pass to pass, and one for a shared prompt. */
export const SPARE_STATES = 2;
const MOST_STATES = 130;

const ACTIVATION_BYTES = 2 ** 30;
const CACHE_BYTES = 2 ** 29;

function tokensWithin(tokens: number, most: number): number {
  return Math.max(64, Math.min(most, 2 ** Math.floor(Math.log2(tokens))));
}

/** For work that has no plan, such as scoring a file. */
export function defaultBudget(backend: Backend, config: DecoderConfig): Budget {
  const within = (thing: 'slot' | 'state'): number => {
    const { all, most } = bytesOfEach(config, thing);
    return Math.floor(Math.min(CACHE_BYTES / all, backend.maxStorageBytes / most));
  };
  return {
    passTokens: tokensWithin(ACTIVATION_BYTES / (4 * activationValues(config, false)), 1024),
    cacheSlots: tokensWithin(within('slot'), 16_384),
    ...(config.deltaNet && { states: Math.max(SPARE_STATES, Math.min(MOST_STATES, within('state'))) }),
  };
}

/** Refuses ids that the model cannot read. `longest` is how many of them there may be. */
export function checkIds(ids: readonly number[], vocabulary: number, longest: number): void {
  if (ids.length === 0) throw new Refusal('there are no tokens.');
  if (ids.length > longest) {
    throw new Refusal(`${ids.length} tokens do not fit the model's context, which has room for ${longest}.`);
  }
  const stray = ids.findIndex((id) => !Number.isInteger(id) || id < 0 || id >= vocabulary);
  if (stray >= 0) {
    throw new Refusal(
      `the id ${ids[stray]} at index ${stray} is outside the vocabulary (0 to ${vocabulary - 1}).`,
    );
  }
}

/** Refuses a result that would otherwise travel on as a NaN. */
export function checkFinite(logprob: number): void {
  if (!Number.isFinite(logprob)) {
    throw new Refusal(
      'the model gave a probability that is not a number: its weights are damaged or have diverged.',
    );
  }
}
