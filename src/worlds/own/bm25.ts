/**
 * Okapi BM25 over any number of passages. MiniSearch, which serves our small worlds, keeps a map for each word and needs
 * gigabytes for 100 MB of text. Here all postings lie in two typed arrays.
 */
import { Refusal } from '../../trace/refusal';

const [K1, B] = [1.2, 0.75];
const MOST_WORDS = 4_000_000;
const MOST_COUNT = 255;

/** Chinese and Japanese have no spaces, so there each character is a word. */
const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}]){1,40}/gu;
const ASCII_WORD = /[a-z\d]{1,40}/g;

/** In lower case, and without Latin accents. */
export function wordsIn(text: string): string[] {
  const lower = text.toLowerCase();
  if (!/[^\0-\x7f]/.test(lower)) return lower.match(ASCII_WORD) ?? [];
  return (
    lower
      .normalize('NFKD')
      .replace(/[\u0300-\u036f]/g, '')
      .normalize()
      .match(WORD) ?? []
  );
}

export interface Hit {
  passage: number;
  score: number;
}

/** Passages are added one by one, and then `finish` sorts the postings by word. */
export class IndexBuilder {
  private readonly ids = new Map<string, number>();
  /** For each passage, its distinct words' ids, each times 256 plus its count. */
  private readonly passages: Uint32Array[] = [];
  private readonly lengths: number[] = [];

  add(text: string): void {
    const ids = Uint32Array.from(wordsIn(text).map((word) => this.idOf(word))).sort();
    let distinct = 0;
    for (let at = 0, next = 0; at < ids.length; at = next) {
      while (ids[next] === ids[at]) next++;
      ids[distinct++] = 256 * ids[at] + Math.min(next - at, MOST_COUNT);
    }
    this.lengths.push(ids.length);
    this.passages.push(ids.slice(0, distinct));
  }

  finish(): Index {
    const starts = new Uint32Array(this.ids.size + 1);
    for (const entries of this.passages) for (const entry of entries) starts[(entry >>> 8) + 1]++;
    for (let id = 1; id < starts.length; id++) starts[id] += starts[id - 1];
    const [holders, counts, free] = [
      new Uint32Array(starts.at(-1)!),
      new Uint8Array(starts.at(-1)!),
      starts.slice(),
    ];
    this.passages.forEach((entries, passage) => {
      for (const entry of entries) {
        const at = free[entry >>> 8]++;
        holders[at] = passage;
        counts[at] = entry & MOST_COUNT;
      }
    });
    return new Index(this.ids, starts, holders, counts, this.lengths);
  }

  private idOf(word: string): number {
    const id = this.ids.get(word);
    if (id !== undefined) return id;
    if (this.ids.size === MOST_WORDS)
      throw new Refusal('the documents are past the limit of 4 million different words.');
    // A long match would keep its whole passage alive, so it is copied.
    this.ids.set([...word].join(''), this.ids.size);
    return this.ids.size - 1;
  }
}

export class Index {
  private readonly meanLength: number;

  constructor(
    private readonly ids: Map<string, number>,
    /** Word i's postings run from `starts[i]` to `starts[i + 1]`. */
    private readonly starts: Uint32Array,
    private readonly holders: Uint32Array,
    private readonly counts: Uint8Array,
    private readonly lengths: number[],
  ) {
    this.meanLength = lengths.reduce((total, length) => total + length, 0) / lengths.length;
  }

  /** The best first. Ties keep the passages' order. */
  search(query: string, most: number): Hit[] {
    const { starts, holders, counts, lengths, meanLength } = this;
    const scores = new Float64Array(lengths.length);
    for (const word of new Set(wordsIn(query))) {
      const id = this.ids.get(word);
      if (id === undefined) continue;
      const holding = starts[id + 1] - starts[id];
      const rarity = Math.log(1 + (lengths.length - holding + 0.5) / (holding + 0.5));
      for (let at = starts[id]; at < starts[id + 1]; at++) {
        const damping = K1 * (1 - B + (B * lengths[holders[at]]) / meanLength);
        scores[holders[at]] += (rarity * counts[at] * (K1 + 1)) / (counts[at] + damping);
      }
    }
    const best: Hit[] = [];
    scores.forEach((score, passage) => {
      if (score <= (best[most - 1]?.score ?? 0)) return;
      best.push({ passage, score });
      best.sort((a, b) => b.score - a.score).splice(most);
    });
    return best;
  }
}
