import { Random, type RandomKey } from '../trace/random';
import type { Allowed } from '../trace/records';
import { checkFinite, checkIds, type Budget } from './budget';
import type { Decoder } from './decoder';
import { chunkCount, Head, type Distribution } from './head';
import { pack, TokenRows, type Pack } from './packing';
import type { Weights } from './weights';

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

export interface Completion {
  /** The stop token is included. */
  ids: number[];
  logprobs: number[];
  entropies: number[];
  /** For each token, when there was a guide. */
  allowed?: Allowed[];
  stopReason: 'stop' | 'length';
}

/** Greedy requests that are alike get one reply. Returns the distinct requests, and which of them each request is. */
function distinct(requests: readonly SampleRequest[], greedy: boolean): [SampleRequest[], number[]] {
  const unique: SampleRequest[] = [];
  const seen = new Map<string | number, number>();
  const guides = [...new Set(requests.map(({ guide }) => guide))];
  const indices = requests.map((request, index) => {
    const key = greedy
      ? `${request.maxTokens} ${guides.indexOf(request.guide)} ${request.prompt.join()}`
      : index;
    if (!seen.has(key)) seen.set(key, unique.push(request) - 1);
    return seen.get(key)!;
  });
  return [unique, indices];
}

export async function sample(
  decoder: Decoder,
  weights: Weights,
  allRequests: readonly SampleRequest[],
  sampling: Sampling,
  budget: Budget,
): Promise<Completion[]> {
  const { vocabulary, contextLength } = decoder.config;
  const greedy = sampling.temperature === 0;
  const [requests, indices] = distinct(allRequests, greedy);
  for (const { prompt } of requests) checkIds(prompt, vocabulary, contextLength - 1);

  const completions = requests.map(({ guide }): Completion => ({
    ids: [],
    logprobs: [],
    entropies: [],
    ...(guide && { allowed: [] }),
    stopReason: 'length',
  }));
  const randoms = requests.map(({ key }) => new Random(key));
  const chunks = chunkCount(sampling);

  async function decode({ families, slots }: Pack): Promise<void> {
    // Each prompt goes through once, and all of its sequences start from its last row.
    let rows = new TokenRows(slots);
    let live = families.flatMap((family) => {
      const row = rows.addPrompt(family);
      return family.seats.map((seat) => ({ seat, row }));
    });
    while (live.length > 0) {
      const wanted = live.map(({ row }) => row);
      const selected = decoder.infer(weights, rows, slots, wanted, budget.passTokens);
      const cues = new Float32Array(live.length * chunks).map((_, at) =>
        randoms[live[Math.floor(at / chunks)].seat.index].uniform(),
      );
      const allowed = live.map(
        ({ seat }) => requests[seat.index].guide?.(completions[seat.index].ids) ?? null,
      );
      const head = new Head(decoder, weights, selected, sampling, allowed);
      const predictions = await head.forward(greedy ? 'greedy' : 'sampled', cues);

      rows = new TokenRows(live.length);
      live = live.flatMap(({ seat }, index) => {
        const { id, logprob, entropy } = predictions[index];
        checkFinite(logprob);
        const completion = completions[seat.index];
        const offset = completion.ids.push(id) - 1;
        completion.logprobs.push(logprob);
        completion.entropies.push(entropy);
        completion.allowed?.push(allowed[index]);
        if (sampling.stopIds.includes(id)) completion.stopReason = 'stop';
        const finished = completion.stopReason === 'stop' || seat.start + offset === seat.end;
        return finished ? [] : [{ seat, row: rows.addToken(seat, offset, id) }];
      });
    }
  }

  // The last token of a reply is never fed back, so it needs no slot.
  const demands = requests.map(({ prompt, maxTokens }) => ({
    prompt,
    room: Math.max(1, Math.min(maxTokens, contextLength - prompt.length)) - 1,
  }));
  for (const each of pack(demands, budget.cacheSlots)) await decode(each);
  return indices.map((index) => completions[index]);
}
