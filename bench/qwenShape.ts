/** Qwen3-0.6B's shapes, and seeded bf16 weights to stand in for its own. */
import type { DecoderConfig } from '../src/engine/config';
import type { TensorSource } from '../src/engine/tensors';
import { Random } from '../src/trace/random';

export const QWEN3_06B: DecoderConfig = {
  vocabulary: 151_936,
  width: 1024,
  mlpWidth: 3072,
  layers: 28,
  queryHeads: 16,
  kvHeads: 8,
  headSize: 128,
  contextLength: 40_960,
  normEpsilon: 1e-6,
  ropeTheta: 1_000_000,
  ropeScaling: { type: 'default' },
  headNorm: true,
  qkvBias: false,
  outputBias: false,
  mlpBias: false,
  tiedHead: true,
};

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
