import type { BlockFormat } from './format';
import { halfAt } from './half';

/** A scale, the fifth bit of each of 32 codes around 16, and then their low bits, as in Q4_0. */
export const Q5_0: BlockFormat = {
  values: 32,
  bytes: 22,
  unpack(bytes, at, out, to) {
    const [scale, fifths] = [halfAt(bytes, at), bytes.getUint32(at + 2, true)];
    for (let i = 0; i < 32; i++) {
      const low = (bytes.getUint8(at + 6 + (i & 15)) >> (4 * (i >> 4))) & 15;
      out[to + i] = scale * (low + 16 * ((fifths >>> i) & 1) - 16);
    }
  },
  wgsl: /* wgsl */ `
  let low = (fourBytes(at + 6u + i % 16u) >> vec4u(4u * (i / 16u))) & vec4u(15);
  let fifths = (vec4u(fourBytes(at + 2u + i / 8u).x) >> (i % 8u + vec4u(0, 1, 2, 3))) & vec4u(1);
  return halfAt(at) * (vec4f(low + 16u * fifths) - 16.0);`,
};
