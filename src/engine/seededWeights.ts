/** Seeded bf16 weights of any shape, for timing. Time does not depend on the values. */
import { Random } from '../trace/random';
import type { TensorSource } from './tensors';

const BF16_ONE = 0x3f80;

/** A prime, so that no two rows of a matrix are alike. Drawing all 596 million values would take minutes. */
const POOL = 1_000_003;

export function seededWeights(): TensorSource {
  const random = new Random(['seeded weights']);
  const floats = new Float32Array(POOL).map(() => 0.02 * random.normal());
  const pool = Uint16Array.from(new Uint32Array(floats.buffer), (bits) => bits >>> 16);
  return {
    check: () => 'bf16',
    async read(name, first, count) {
      const values = new Uint16Array(count).fill(BF16_ONE);
      const start = first + new Random([name]).integer(0, POOL);
      if (!name.endsWith('norm.weight'))
        for (let at = 0; at < count; at++) values[at] = pool[(start + at) % POOL];
      return new Uint8Array(values.buffer);
    },
  };
}
