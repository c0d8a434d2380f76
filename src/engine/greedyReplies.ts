/** A greedy reply depends on its request and the weights alone. Frozen roles are asked the same things step after step. */
import { LRUCache } from 'lru-cache';
import type { Completion, Guide, SampleRequest, Sampling } from './draft';

/** In bytes of V8's heap, as measured. It holds about twice the replies of a default run. */
const MOST_REMEMBERED = 8 * 2 ** 20;
const BYTES_A_REPLY = 600;
const BYTES_A_TOKEN = 32;

/** The replies of one set of weights, which must not change while this is in use. */
export class GreedyReplies {
  private readonly replies = new LRUCache<string, Completion>({
    maxSize: MOST_REMEMBERED,
    sizeCalculation: ({ ids }, key) => BYTES_A_REPLY + BYTES_A_TOKEN * ids.length + key.length,
  });
  private readonly guideNumbers = new WeakMap<Guide, number>();
  private guides = 0;

  /** Calls `sample` with one of each kind of request that has no reply yet. */
  async answer(
    requests: readonly SampleRequest[],
    { support, stopIds }: Sampling,
    sample: (requests: SampleRequest[]) => Promise<Completion[]>,
  ): Promise<Completion[]> {
    const keys = requests.map(
      ({ prompt, maxTokens, guide }) =>
        `${support} ${stopIds} ${maxTokens} ${this.numberOf(guide)} ${prompt}`,
    );
    const found = new Map(keys.map((key) => [key, this.replies.get(key)]));
    const missing = new Map(keys.flatMap((key, index) => (found.get(key) ? [] : [[key, requests[index]]])));
    const fresh = await sample([...missing.values()]);
    [...missing.keys()].forEach((key, index) => {
      found.set(key, fresh[index]);
      this.replies.set(key, fresh[index]);
    });
    return keys.map((key) => found.get(key)!);
  }

  clear(): void {
    this.replies.clear();
  }

  private numberOf(guide?: Guide): number {
    if (guide && !this.guideNumbers.has(guide)) this.guideNumbers.set(guide, ++this.guides);
    return guide ? this.guideNumbers.get(guide)! : 0;
  }
}
