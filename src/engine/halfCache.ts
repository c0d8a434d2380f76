/** Whether a model's keys and values can be kept in 16 bits. That depends on its weights, so it is tried. */
import { range } from '../trace/statistics';
import { TOLERANCE } from './budget';
import type { Decoder } from './decoder';
import { sample } from './sampler';
import { score, wholeSequence } from './scorer';
import type { Weights } from './weights';

const [TEXTS, TOKENS] = [2, 128];

/** Scores some of the model's own text both ways. It uses the decoder up. */
export async function toleratesHalfCache(decoder: Decoder, weights: Weights): Promise<boolean> {
  const plain = { temperature: 1, support: decoder.config.vocabulary };
  const requests = range(TEXTS).map((id) => ({ prompt: [id], maxTokens: TOKENS, key: ['half cache', id] }));
  try {
    const replies = await sample(decoder, weights, requests, { ...plain, stopIds: [] });
    const texts = replies.map(({ ids }, id) => wholeSequence([id, ...ids]));
    const exact = (await score(decoder, weights, texts, plain)).flat();
    decoder.budget = { ...decoder.budget, cacheType: 'b16' };
    const rounded = (await score(decoder, weights, texts, plain)).flat();
    return rounded.every((logprob, at) => Math.abs(logprob - exact[at]) < TOLERANCE);
  } finally {
    decoder.release();
  }
}
