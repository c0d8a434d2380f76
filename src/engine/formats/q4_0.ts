import { peakOf, type BlockFormat } from './format';
import { floatToHalf, halfAt } from './half';

const codeOf = (value: number, inverse: number): number =>
  Math.min(15, Math.fround(Math.fround(value * inverse) + 8.5) | 0);

/** A scale, and 32 codes of 4 bits around 8. Each byte has one of the first sixteen, and above it one of the last. */
export const Q4_0: BlockFormat = {
  values: 32,
  bytes: 18,
  unpack(bytes, at, out, to) {
    const scale = halfAt(bytes, at);
    for (let i = 0; i < 32; i++)
      out[to + i] = scale * (((bytes.getUint8(at + 2 + (i & 15)) >> (4 * (i >> 4))) & 15) - 8);
  },
  pack(values, from, out, at) {
    const scale = peakOf(values, from) / -8;
    const inverse = scale && Math.fround(1 / scale);
    out.setUint16(at, floatToHalf(scale), true);
    for (let i = 0; i < 16; i++)
      out.setUint8(
        at + 2 + i,
        codeOf(values[from + i], inverse) | (codeOf(values[from + 16 + i], inverse) << 4),
      );
  },
  wgsl: /* wgsl */ `
  let codes = (fourBytes(at + 2u + i % 16u) >> vec4u(4u * (i / 16u))) & vec4u(15);
  return halfAt(at) * (vec4f(codes) - 8.0);`,
};
