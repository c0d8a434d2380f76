/**
 * Decodes the quantised formats of `engine/formats`, a group of 32 values at a time. A group becomes 32 signed bytes and
 * three factors: the scales of its two halves, and an offset. `widen.ts` goes on from there, alike for all formats.
 */
export const Q8_0 = 3;
const Q4_0 = 4;
const Q5_0 = 5;
const Q4_K = 6;
const Q5_K = 7;

/** Scales are often subnormal, and multiplying an f32 that is would be slow. */
// @inline
function halfAt(address: usize): f32 {
  const bits = <u32>load<u16>(address),
    size = bits & 0x7fff;
  const value =
    size < 0x400 ? <f32>(<i32>size) * <f32>(1.0 / 16777216) : reinterpret<f32>((size << 13) + (112 << 23));
  return reinterpret<f32>(reinterpret<u32>(value) | ((bits & 0x8000) << 16));
}

/** Some bits of each of 16 bytes. */
// @inline
function bitsAt(address: usize, shift: u32, mask: v128): v128 {
  return v128.and(i16x8.shr_u(v128.load(address), shift), mask);
}

/** −16 where a value's bit is clear, for the 16 bits that `spread` picks. */
// @inline
function lessFifth(fifths: v128, spread: v128): v128 {
  const bit = i32x4(0x08040201, 0x80402010, 0x08040201, 0x80402010);
  return v128.and(i8x16.eq(v128.and(i8x16.swizzle(fifths, spread), bit), i8x16.splat(0)), i8x16.splat(-16));
}

// prettier-ignore
// @inline
function decodeAs(dtype: i32, codes: usize, factors: usize, step: usize, row: usize, group: u32, end: u32): void {
  const nibble = i8x16.splat(15);
  for (; group < end; group++, codes += 32, factors += 3 * step) {
    let first: v128, second: v128, scale: f32, secondScale: f32, offset: f32 = -0.0;
    const own = group & 7;
    if (dtype == Q8_0) {
      const at = row + 34 * group;
      first = v128.load(at, 2); second = v128.load(at, 18);
      scale = secondScale = halfAt(at);
    } else if (dtype == Q4_0) {
      const at = row + 18 * group;
      first = bitsAt(at + 2, 0, nibble); second = bitsAt(at + 2, 4, nibble);
      scale = secondScale = halfAt(at); offset = -8 * scale;
    } else if (dtype == Q5_0) {
      const at = row + 22 * group, fifths = v128.load32_splat(at, 2);
      first = v128.or(bitsAt(at + 6, 0, nibble), lessFifth(fifths, i32x4(0, 0, 0x01010101, 0x01010101)));
      second = v128.or(bitsAt(at + 6, 4, nibble), lessFifth(fifths, i32x4(0x02020202, 0x02020202, 0x03030303, 0x03030303)));
      scale = secondScale = halfAt(at);
    } else if (dtype == Q4_K || dtype == Q5_K) {
      const at = row + (dtype == Q4_K ? 144 : 176) * (group >> 3), lows = at + (dtype == Q4_K ? 16 : 48) + 32 * (own >> 1);
      first = bitsAt(lows, 4 * (own & 1), nibble); second = bitsAt(lows + 16, 4 * (own & 1), nibble);
      if (dtype == Q5_K) {
        first = v128.or(first, i16x8.shl(bitsAt(at + 16, own, i8x16.splat(1)), 4));
        second = v128.or(second, i16x8.shl(bitsAt(at + 32, own, i8x16.splat(1)), 4));
      }
      const a = <i32>load<u8>(at + (own & 3), 4), b = <i32>load<u8>(at + (own & 3), 8), c = <i32>load<u8>(at + (own & 3), 12);
      scale = secondScale = halfAt(at) * <f32>(own < 4 ? a & 63 : (c & 15) | ((a >> 6) << 4));
      offset = -halfAt(at + 2) * <f32>(own < 4 ? b & 63 : (c >> 4) | ((b >> 6) << 4));
    } else {
      const at = row + 210 * (group >> 3), lows = at + 64 * (own >> 2) + 32 * (own & 1), highs = at + 128 + 32 * (own >> 2);
      const two = i8x16.splat(3), middle = i8x16.splat(32), shared = halfAt(at + 208);
      first = i8x16.sub(v128.or(bitsAt(lows, 2 * (own & 2), nibble), i16x8.shl(bitsAt(highs, 2 * (own & 3), two), 4)), middle);
      second = i8x16.sub(v128.or(bitsAt(lows + 16, 2 * (own & 2), nibble), i16x8.shl(bitsAt(highs + 16, 2 * (own & 3), two), 4)), middle);
      scale = shared * <f32>load<i8>(at + 2 * own, 192); secondScale = shared * <f32>load<i8>(at + 2 * own, 193);
    }
    v128.store(codes, first); v128.store(codes, second, 16);
    store<f32>(factors, scale); store<f32>(factors + step, secondScale); store<f32>(factors + 2 * step, offset);
  }
}

/** The groups [group, end) of a row. Factors lie `step` bytes apart. There is one copy of the loop for each format. */
// prettier-ignore
export function decodeGroups(codes: usize, factors: usize, step: usize, row: usize, group: u32, end: u32, dtype: i32): void {
  if (dtype == Q8_0) decodeAs(Q8_0, codes, factors, step, row, group, end);
  else if (dtype == Q4_0) decodeAs(Q4_0, codes, factors, step, row, group, end);
  else if (dtype == Q5_0) decodeAs(Q5_0, codes, factors, step, row, group, end);
  else if (dtype == Q4_K) decodeAs(Q4_K, codes, factors, step, row, group, end);
  else if (dtype == Q5_K) decodeAs(Q5_K, codes, factors, step, row, group, end);
  else decodeAs(Q5_K + 1, codes, factors, step, row, group, end);
}
