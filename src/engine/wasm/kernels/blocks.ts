/**
 * Decodes the quantised formats of `engine/formats`. A row is cut into groups of 32 values, and a group into halves. A
 * value is scale·code + offset. `widen.ts` goes on from there, alike for all formats.
 */
export const Q8_0 = 3;
export const Q4_0 = 4;
export const Q5_0 = 5;
export const Q4_K = 6;
export const Q5_K = 7;
export const Q6_K = 8;

/** Where in its row a group's block starts. */
// @inline
export function blockOf(dtype: i32, group: u32): usize {
  if (dtype == Q8_0) return 34 * group;
  if (dtype == Q4_0) return 18 * group;
  if (dtype == Q5_0) return 22 * group;
  return (dtype == Q4_K ? 144 : dtype == Q5_K ? 176 : 210) * (group >> 3);
}

/** Some bits of each of 16 bytes. */
// @inline
function bitsAt(address: usize, shift: u32, mask: v128): v128 {
  return v128.and(i16x8.shr_u(v128.load(address), shift), mask);
}

/** The 16 codes of a half, as signed bytes. `own` is the group's place in a block of eight. */
// prettier-ignore
// @inline
export function codesOf(dtype: i32, block: usize, own: u32, half: u32, nibble: v128): v128 {
  if (dtype == Q8_0) return v128.load(block + 16 * half, 2);
  if (dtype == Q4_0) return i8x16.sub(bitsAt(block + 2, 4 * half, nibble), i8x16.splat(8));
  if (dtype == Q5_0) {
    const fifths = i8x16.swizzle(v128.load32_splat(block + 2 * half, 2), i32x4(0, 0, 0x01010101, 0x01010101));
    const isLow = i8x16.eq(v128.and(fifths, i32x4(0x08040201, 0x80402010, 0x08040201, 0x80402010)), i8x16.splat(0));
    return v128.or(bitsAt(block + 6, 4 * half, nibble), v128.andnot(isLow, nibble));
  }
  const at = block + 16 * half;
  if (dtype == Q6_K) {
    const low = bitsAt(at + 64 * (own >> 2) + 32 * (own & 1), 2 * (own & 2), nibble);
    const high = bitsAt(at + 128 + 32 * (own >> 2), 2 * (own & 3), i8x16.splat(3));
    return i8x16.sub(v128.or(low, i16x8.shl(high, 4)), i8x16.splat(32));
  }
  const low = bitsAt(at + (dtype == Q4_K ? 16 : 48) + 32 * (own >> 1), 4 * (own & 1), nibble);
  return dtype == Q4_K ? low : v128.or(low, i16x8.shl(bitsAt(at + 16, own, i8x16.splat(1)), 4));
}

// Scales and offsets are worked out for four rows at once, `stride` bytes apart. Each row has a lane.

// @inline
function wordsAt(address: usize, stride: usize): v128 {
  const two = v128.load32_lane(address + stride, v128.load32_zero(address), 1);
  return v128.load32_lane(address + 3 * stride, v128.load32_lane(address + 2 * stride, two, 2), 3);
}

// @inline
function lowBits(words: v128, count: i32): v128 {
  return i32x4.shr_u(i32x4.shl(words, 32 - count), 32 - count);
}

/** Scales are often subnormal, and multiplying an f32 that is would be slow. */
// @inline
function halvesAt(address: usize, stride: usize): v128 {
  const words = wordsAt(address, stride);
  const size = lowBits(words, 15);
  const subnormal = f32x4.mul(f32x4.convert_i32x4_s(size), f32x4.splat(1.0 / 16777216));
  const normal = i32x4.add(i32x4.shl(size, 13), i32x4.splat(112 << 23));
  const value = v128.bitselect(subnormal, normal, i32x4.gt_s(i32x4.splat(0x400), size));
  return v128.or(value, i32x4.shl(i32x4.shr_u(words, 15), 31));
}

/** A K-quant's 6-bit multiple for a group's scale (`which` is 0) or its offset (1). */
// @inline
function multiplesOf(block: usize, stride: usize, own: u32, which: u32): v128 {
  const first = wordsAt(block + 4 + 4 * which + (own & 3), stride);
  if (own < 4) return f32x4.convert_i32x4_s(lowBits(first, 6));
  const low = lowBits(i32x4.shr_u(wordsAt(block + 12 + (own & 3), stride), 4 * which), 4);
  return f32x4.convert_i32x4_s(v128.or(low, i32x4.shl(lowBits(i32x4.shr_u(first, 6), 2), 4)));
}

/** Only in Q6_K do a group's halves differ. */
// @inline
export function scalesOf(dtype: i32, block: usize, stride: usize, own: u32, half: u32): v128 {
  if (dtype == Q6_K) {
    const multiples = i32x4.shr_s(wordsAt(block + 189 + 2 * own + half, stride), 24);
    return f32x4.mul(halvesAt(block + 208, stride), f32x4.convert_i32x4_s(multiples));
  }
  const shared = halvesAt(block, stride);
  return hasOffsets(dtype) ? f32x4.mul(shared, multiplesOf(block, stride, own, 0)) : shared;
}

// @inline
export function hasOffsets(dtype: i32): bool {
  return dtype == Q4_K || dtype == Q5_K;
}

// @inline
export function offsetsOf(block: usize, stride: usize, own: u32): v128 {
  return f32x4.neg(f32x4.mul(halvesAt(block + 2, stride), multiplesOf(block, stride, own, 1)));
}
