/** From quantised rows to f32, by way of the codes, scales and offsets of `blocks.ts`. */
import {
  blockOf,
  codesOf,
  hasOffsets,
  offsetsOf,
  Q4_0,
  Q4_K,
  Q5_0,
  Q5_K,
  Q6_K,
  Q8_0,
  scalesOf,
} from './blocks';
import { PANEL_ROW } from './panel';
import { madd, VECTOR } from './simd';

// What becomes of the values. Every caller passes a constant, so each use compiles to a loop of its own.
/** One row's are stored in order. */
const ALONG = 0;
/** Eight rows' are stored as the columns of a panel. */
const TURNED = 1;
/** Eight rows' are multiplied by one row of A as they are widened, and never stored. */
const SUMMED = 2;

// @inline
function valuesOf(dtype: i32, codes: v128, scales: v128, offsets: v128): v128 {
  const floats = f32x4.convert_i32x4_s(codes);
  return hasOffsets(dtype) ? madd(floats, scales, offsets) : f32x4.mul(floats, scales);
}

/** Sixteen codes of one row. The second eight go `step` bytes after the first. */
// @inline
function widenAlong(dtype: i32, out: usize, step: usize, codes: v128, scale: v128, offset: v128): void {
  const low = i16x8.extend_low_i8x16_s(codes);
  const high = i16x8.extend_high_i8x16_s(codes);
  v128.store(out, valuesOf(dtype, i32x4.extend_low_i16x8_s(low), scale, offset));
  v128.store(out, valuesOf(dtype, i32x4.extend_high_i16x8_s(low), scale, offset), VECTOR);
  v128.store(out + step, valuesOf(dtype, i32x4.extend_low_i16x8_s(high), scale, offset));
  v128.store(out + step, valuesOf(dtype, i32x4.extend_high_i16x8_s(high), scale, offset), VECTOR);
}

/** Four rows' values at depth `k`. `at` is in the panel, or in the row of A. */
// @inline
function take(use: i32, at: usize, k: u32, values: v128, sums: v128): v128 {
  if (use == SUMMED) return madd(v128.load32_splat(at + 4 * k), values, sums);
  v128.store(at + k * PANEL_ROW, values);
  return sums;
}

/** Each lane has four codes of its own row. One instruction lifts each to the top of the lane, with its sign. */
// prettier-ignore
// @inline
function widenFour(dtype: i32, use: i32, at: usize, k: u32, codes: v128, scales: v128, offsets: v128, sums: v128): v128 {
  sums = take(use, at, k, valuesOf(dtype, i32x4.shl(codes, 24), scales, offsets), sums);
  sums = take(use, at, k + 1, valuesOf(dtype, i8x16.swizzle(codes, i32x4(0x01808080, 0x05808080, 0x09808080, 0x0d808080)), scales, offsets), sums);
  sums = take(use, at, k + 2, valuesOf(dtype, i8x16.swizzle(codes, i32x4(0x02808080, 0x06808080, 0x0a808080, 0x0e808080)), scales, offsets), sums);
  return take(use, at, k + 3, valuesOf(dtype, v128.and(codes, i32x4.splat(0xff000000)), scales, offsets), sums);
}

/** Half a group of four rows. Codes are turned while they are still a byte each. */
// prettier-ignore
// @inline
function widenAcross(
  dtype: i32, use: i32, at: usize, block: usize, stride: usize, own: u32, half: u32, nibble: v128,
  scales: v128, offsets: v128, sums: v128,
): v128 {
  const r0 = codesOf(dtype, block, own, half, nibble), r1 = codesOf(dtype, block + stride, own, half, nibble);
  const r2 = codesOf(dtype, block + 2 * stride, own, half, nibble), r3 = codesOf(dtype, block + 3 * stride, own, half, nibble);
  const low01 = i32x4.shuffle(r0, r1, 0, 4, 1, 5), low23 = i32x4.shuffle(r2, r3, 0, 4, 1, 5);
  const high01 = i32x4.shuffle(r0, r1, 2, 6, 3, 7), high23 = i32x4.shuffle(r2, r3, 2, 6, 3, 7);
  const lowered = f32x4.mul(scales, f32x4.splat(1.0 / 16777216)), k = 16 * half;
  sums = widenFour(dtype, use, at, k, i32x4.shuffle(low01, low23, 0, 1, 4, 5), lowered, offsets, sums);
  sums = widenFour(dtype, use, at, k + 4, i32x4.shuffle(low01, low23, 2, 3, 6, 7), lowered, offsets, sums);
  sums = widenFour(dtype, use, at, k + 8, i32x4.shuffle(high01, high23, 0, 1, 4, 5), lowered, offsets, sums);
  return widenFour(dtype, use, at, k + 12, i32x4.shuffle(high01, high23, 2, 3, 6, 7), lowered, offsets, sums);
}

/** A turned panel or a sum takes its eight rows four at a time. The two sides alternate, so neither waits for its sum. */
// prettier-ignore
// @inline
function widenAs(dtype: i32, use: i32, at: usize, step: usize, rows: usize, stride: usize, group: u32, end: u32, out: usize): void {
  const nibble = i8x16.splat(15);
  let sums = f32x4.splat(0), others = sums;
  for (; group < end; group++, at += 4 * step)
    for (let side: u32 = 0; side < (use == ALONG ? 1 : 2); side++) {
      const block = rows + 4 * side * stride + blockOf(dtype, group), own = group & 7;
      const to = use == TURNED ? at + side * VECTOR : at;
      const first = scalesOf(dtype, block, stride, own, 0), offsets = hasOffsets(dtype) ? offsetsOf(block, stride, own) : first;
      if (use == ALONG) widenAlong(dtype, to, step, codesOf(dtype, block, own, 0, nibble), first, offsets);
      else sums = widenAcross(dtype, use, to, block, stride, own, 0, nibble, first, offsets, sums);
      const second = dtype == Q6_K ? scalesOf(dtype, block, stride, own, 1) : first;
      if (use == ALONG) widenAlong(dtype, to + 2 * step, step, codesOf(dtype, block, own, 1, nibble), second, offsets);
      else sums = widenAcross(dtype, use, to, block, stride, own, 1, nibble, second, offsets, sums);
      const done = sums;
      sums = others;
      others = done;
    }
  if (use != SUMMED) return;
  v128.store(out, sums);
  v128.store(out, others, VECTOR);
}

/** One copy of the loop for each format, so that none tests the format as it goes. */
// prettier-ignore
// @inline
function widen(dtype: i32, use: i32, at: usize, step: usize, rows: usize, stride: usize, group: u32, end: u32, out: usize): void {
  if (dtype == Q8_0) widenAs(Q8_0, use, at, step, rows, stride, group, end, out);
  else if (dtype == Q4_0) widenAs(Q4_0, use, at, step, rows, stride, group, end, out);
  else if (dtype == Q5_0) widenAs(Q5_0, use, at, step, rows, stride, group, end, out);
  else if (dtype == Q4_K) widenAs(Q4_K, use, at, step, rows, stride, group, end, out);
  else if (dtype == Q5_K) widenAs(Q5_K, use, at, step, rows, stride, group, end, out);
  else widenAs(Q6_K, use, at, step, rows, stride, group, end, out);
}

/** The groups [group, end) of one row. Each eight values lie `step` bytes after the last. */
export function widenRow(out: usize, step: usize, row: usize, group: u32, end: u32, dtype: i32): void {
  widen(dtype, ALONG, out, step, row, 0, group, end, 0);
}

/** The same groups of eight rows, into a transposed panel. */
// prettier-ignore
export function widenTransposed(panel: usize, rows: usize, stride: usize, group: u32, end: u32, dtype: i32): void {
  widen(dtype, TURNED, panel, 8 * PANEL_ROW, rows, stride, group, end, 0);
}

/** The eight dot products of those rows with `a`. They have the bits that a tile gets from the panel. */
// prettier-ignore
export function widenAndSum(out: usize, a: usize, rows: usize, stride: usize, group: u32, end: u32, dtype: i32): void {
  widen(dtype, SUMMED, a, 8 * 4, rows, stride, group, end, out);
}
