/**
 * Any loss over log-probabilities, in a server's terms. Its gradient for each token is worked out here, and the server is
 * asked for a loss that is linear in the log-probabilities, with those slopes. The weights then get the same gradient.
 */
import type { Sequence } from '../engine/scorer';
import type { Datum, Pass, PassResult } from './wire';

/** What one request holds at most. */
const MOST = { sequences: 256, tokens: 2 ** 17 };

/** Rollouts of a group are often equal, token for token. */
export interface Distinct {
  /** Each is cut after its last target. */
  texts: (readonly number[])[];
  /** For each sequence, which of them it is. Undefined for one with no targets. */
  places: (number | undefined)[];
}

export function distinct(sequences: readonly Sequence[]): Distinct {
  const texts: Distinct['texts'] = [];
  const known = new Map<string, number>();
  const places = sequences.map(({ ids, targets }) => {
    if (targets.length === 0) return undefined;
    const text = ids.slice(0, targets.at(-1)! + 1);
    const key = text.join();
    if (!known.has(key)) known.set(key, texts.push(text) - 1);
    return known.get(key);
  });
  return { texts, places };
}

function inRequests(data: Datum[], pass: Omit<Pass, 'data'>): Pass[] {
  const passes: Pass[] = [];
  let tokens = Infinity;
  for (const datum of data) {
    tokens += datum.ids.length;
    if (tokens > MOST.tokens || passes.at(-1)!.data.length === MOST.sequences) {
      passes.push({ ...pass, data: [] });
      tokens = datum.ids.length;
    }
    passes.at(-1)!.data.push(datum);
  }
  return passes;
}

export function forwardPasses(texts: Distinct['texts']): Pass[] {
  const data = texts.map((ids) => ({ ids, tensors: { weights: new Float32Array(ids.length - 1).fill(1) } }));
  return inRequests(data, { loss: 'cross_entropy', isForwardOnly: true });
}

/** The API sums a loss over tokens and sequences. SkyRL's JAX backend takes the mean of each sequence's weighted mean. */
export type Reduction = 'sum' | 'mean';

/** No request asks for it. That backend alone gives each token's loss and no total. */
export const reductionOf = ({ fields, metrics }: PassResult): Reduction =>
  fields.includes('elementwise_loss') && metrics.length === 0 ? 'mean' : 'sum';

/** A text, and the loss's slope for the log-probability of each token after its first. */
export interface Sloped {
  ids: readonly number[];
  slopes: Float64Array;
}

/** These must be all of one optimiser step's. */
export function backwardPasses(all: Sloped[], reduction: Reduction): Pass[] {
  if (reduction === 'sum')
    return inRequests(
      all.map(({ ids, slopes }) => ({
        ids,
        tensors: { weights: Float32Array.from(slopes, (slope) => -slope) },
      })),
      { loss: 'cross_entropy' },
    );
  // A mean divides by the sum of the weights, so they cannot have signs. CISPO with its ratio held at 1 is −A·log π.
  const data = all.map(({ ids, slopes }) => ({
    ids,
    tensors: {
      weights: new Float32Array(slopes.length).fill(1),
      logprobs: new Float32Array(slopes.length),
      advantages: Float32Array.from(slopes, (slope) => -slope * slopes.length * all.length),
    },
  }));
  return inRequests(data, { loss: 'cispo', config: { clip_low_threshold: 1, clip_high_threshold: 1 } });
}
