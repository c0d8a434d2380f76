import { peakOf, type BlockFormat } from './format';
import { floatToHalf, halfAt } from './half';

/** A scale, and 32 signed bytes. */
export const Q8_0: BlockFormat = {
  values: 32,
  bytes: 34,
  unpack(bytes, at, out, to) {
    const scale = halfAt(bytes, at);
    for (let i = 0; i < 32; i++) out[to + i] = scale * bytes.getInt8(at + 2 + i);
  },
  pack(values, from, out, at) {
    const scale = Math.fround(Math.abs(peakOf(values, from)) / 127);
    const inverse = scale && Math.fround(1 / scale);
    out.setUint16(at, floatToHalf(scale), true);
    for (let i = 0; i < 32; i++) {
      const scaled = Math.fround(values[from + i] * inverse);
      out.setInt8(at + 2 + i, Math.trunc(scaled + (scaled < 0 ? -0.5 : 0.5)));
    }
  },
  wgsl: 'return halfAt(at) * signed(fourBytes(at + 2u + i));',
};
