/** Names one stream of random numbers, such as `[seed, 'train', step, task, rollout, path]`. */
export type RandomKey = readonly (string | number)[];

/** MurmurHash3's finaliser: every input bit affects every output bit. */
function scramble(value: number): number {
  value = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  value = Math.imul(value ^ (value >>> 13), 0xc2b2ae35);
  return value ^ (value >>> 16);
}

/** A stream that depends on its key alone, so no draw depends on what was drawn elsewhere or in what order. */
export class Random {
  private counter = 1;
  private readonly salt: number = 2;

  constructor(key: RandomKey) {
    const text = JSON.stringify(key);
    for (let index = 0; index < text.length; index++) {
      this.counter = scramble(this.counter + text.charCodeAt(index));
      this.salt = scramble(this.salt ^ this.counter) + index;
    }
  }

  /** Uniform in [0, 1), with 24 bits, so that it is exact in f32 and never rounds up to 1. */
  uniform(): number {
    this.counter = (this.counter + 0x9e3779b9) | 0;
    return (scramble(scramble(this.counter) ^ this.salt) >>> 8) / 2 ** 24;
  }

  /** A whole number from `low` to `high`, both included. */
  integer(low: number, high: number): number {
    return low + Math.floor(this.uniform() * (high - low + 1));
  }

  normal(): number {
    return Math.sqrt(-2 * Math.log(1 - this.uniform())) * Math.cos(2 * Math.PI * this.uniform());
  }

  pick<T>(items: readonly T[]): T {
    return items[this.integer(0, items.length - 1)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const result = [...items];
    for (let last = result.length - 1; last > 0; last--) {
      const other = this.integer(0, last);
      [result[last], result[other]] = [result[other], result[last]];
    }
    return result;
  }
}
