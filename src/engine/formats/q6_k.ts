import type { BlockFormat } from './format';
import { halfAt } from './half';

/**
 * 256 codes of 6 bits around 32: their low four bits, their high two, a signed byte of scale for every sixteen, and one
 * f16 scale. Each half of the block is packed alone, with its first 64 or 32 values in the lowest bits.
 */
export const Q6_K: BlockFormat = {
  values: 256,
  bytes: 210,
  unpack(bytes, at, out, to) {
    const scale = halfAt(bytes, at + 208);
    for (let i = 0; i < 256; i++) {
      const low = (bytes.getUint8(at + 64 * (i >> 7) + (i & 63)) >> (4 * ((i >> 6) & 1))) & 15;
      const high = (bytes.getUint8(at + 128 + 32 * (i >> 7) + (i & 31)) >> (2 * ((i >> 5) & 3))) & 3;
      out[to + i] = scale * bytes.getInt8(at + 192 + (i >> 4)) * (low + 16 * high - 32);
    }
  },
  wgsl: /* wgsl */ `
  let low = (fourBytes(at + 64u * (i / 128u) + i % 64u) >> vec4u(4u * (i / 64u % 2u))) & vec4u(15);
  let high = (fourBytes(at + 128u + 32u * (i / 128u) + i % 32u) >> vec4u(2u * (i / 32u % 4u))) & vec4u(3);
  let scale = halfAt(at + 208u) * signed(fourBytes(at + 192u + 4u * (i / 64u)))[i / 16u % 4u];
  return scale * (vec4f(low + 16u * high) - 32.0);`,
};
