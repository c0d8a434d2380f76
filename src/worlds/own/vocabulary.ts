/** Numbers for words, found where they lie in a text. A `Map` needs a new string for each, which takes most of the time. */
import { Refusal } from '../../trace/refusal';

const MOST_WORDS = 4_000_000;
const FIRST_SIZE = 1024;

/** A copy that has room for `length` values, or the array itself if it has. */
export function withRoom<T extends Uint16Array | Uint32Array>(values: T, length: number): T {
  if (length <= values.length) return values;
  const larger = new (values.constructor as new (length: number) => T)(Math.ceil(1.5 * length));
  larger.set(values);
  return larger;
}

export class Vocabulary {
  size = 0;
  /** Word i's letters run from `starts[i]` to `starts[i + 1]`. */
  private letters = new Uint16Array(FIRST_SIZE);
  private starts = new Uint32Array(FIRST_SIZE);
  /** A hash table with linear probing. Each slot is a hash and then an id plus 1, or two zeros. */
  private slots = new Int32Array(FIRST_SIZE);

  /** Of the word from `from` to `to`. An unknown one is added, or else is -1. */
  idOf(text: string, from: number, to: number, adds: boolean): number {
    let hash = 0x811c9dc5 | 0;
    for (let at = from; at < to; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
    hash ^= hash >>> 15;
    const { slots } = this;
    const mask = slots.length - 2;
    let slot = hash & mask;
    for (; slots[slot + 1]; slot = (slot + 2) & mask)
      if (slots[slot] === hash && this.spells(slots[slot + 1] - 1, text, from, to))
        return slots[slot + 1] - 1;
    if (!adds) return -1;
    this.append(text, from, to);
    slots[slot] = hash;
    slots[slot + 1] = this.size;
    if (4 * this.size > slots.length) this.spread();
    return this.size - 1;
  }

  private spells(id: number, text: string, from: number, to: number): boolean {
    const { letters, starts } = this;
    if (starts[id + 1] - starts[id] !== to - from) return false;
    for (let at = from, letter = starts[id]; at < to; at++, letter++)
      if (letters[letter] !== text.charCodeAt(at)) return false;
    return true;
  }

  private append(text: string, from: number, to: number): void {
    if (this.size === MOST_WORDS)
      throw new Refusal('the documents are past the limit of 4 million different words.');
    let end = this.starts[this.size];
    this.letters = withRoom(this.letters, end + to - from);
    for (let at = from; at < to; at++) this.letters[end++] = text.charCodeAt(at);
    this.starts = withRoom(this.starts, this.size + 2);
    this.starts[++this.size] = end;
  }

  /** Keeps the table at most half full. */
  private spread(): void {
    const old = this.slots;
    const slots = (this.slots = new Int32Array(2 * old.length));
    const mask = slots.length - 2;
    for (let at = 0; at < old.length; at += 2) {
      if (!old[at + 1]) continue;
      let slot = old[at] & mask;
      while (slots[slot + 1]) slot = (slot + 2) & mask;
      slots[slot] = old[at];
      slots[slot + 1] = old[at + 1];
    }
  }
}
