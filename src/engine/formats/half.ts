/** f16, which Node 20 cannot convert itself. */

export function halfToFloat(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 1024;
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

export const halfAt = (bytes: DataView, at: number): number => halfToFloat(bytes.getUint16(at, true));

const float = new Float32Array(1);
const word = new Uint32Array(float.buffer);

/** Rounds to the nearest, and a tie to the even. */
export function floatToHalf(value: number): number {
  float[0] = value;
  const [sign, bits] = [(word[0] >>> 16) & 0x8000, word[0] & 0x7fffffff];
  if (bits >= 0x47800000) return sign | (bits > 0x7f800000 ? 0x7e00 : 0x7c00);
  if (bits >= 0x38800000) return sign | ((bits - 0x38000000 + 0xfff + ((bits >> 13) & 1)) >> 13);
  // Beside 0.5, an f32 has exactly the steps of a subnormal f16.
  float[0] = Math.abs(float[0]) + 0.5;
  return sign | (word[0] - 0x3f000000);
}
