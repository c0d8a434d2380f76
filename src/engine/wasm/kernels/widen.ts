/** From quantised rows to f32, by way of the codes and factors of `blocks.ts`. Those lie in `spare`, which has 6 KiB. */
import { decodeGroups } from './blocks';
import { PANEL_ROW } from './panel';
import { madd, VECTOR } from './simd';

/** Eight rows of 256 codes come before the factors. */
const FACTORS: usize = 2048;

/** Eight codes, into two vectors. */
// @inline
function widenEight(out: usize, codes: usize, scale: v128, offset: v128): void {
  const shorts = v128.load8x8_s(codes);
  v128.store(out, madd(f32x4.convert_i32x4_s(i32x4.extend_low_i16x8_s(shorts)), scale, offset));
  v128.store(out, madd(f32x4.convert_i32x4_s(i32x4.extend_high_i16x8_s(shorts)), scale, offset), VECTOR);
}

/** Up to 32 groups of one row. Each eight values lie `step` bytes after the last. */
// prettier-ignore
export function widenRow(out: usize, step: usize, row: usize, group: u32, end: u32, dtype: i32, spare: usize): void {
  decodeGroups(spare, spare + FACTORS, 4, row, group, end, dtype);
  for (let codes = spare, factors = spare + FACTORS; group < end; group++, codes += 32, factors += 12, out += 4 * step) {
    const first = v128.load32_splat(factors), second = v128.load32_splat(factors, 4), offset = v128.load32_splat(factors, 8);
    widenEight(out, codes, first, offset); widenEight(out + step, codes + 8, first, offset);
    widenEight(out + 2 * step, codes + 16, second, offset); widenEight(out + 3 * step, codes + 24, second, offset);
  }
}

/** Each lane has four codes of its own row. They become four steps of depth, for eight rows. */
// prettier-ignore
// @inline
function widenFour(panel: usize, left: v128, right: v128, scales: usize, offsets: usize): void {
  const s0 = v128.load(scales), s1 = v128.load(scales, VECTOR), o0 = v128.load(offsets), o1 = v128.load(offsets, VECTOR);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(left, 24), 24)), s0, o0));
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(right, 24), 24)), s1, o1), 16);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(left, 16), 24)), s0, o0), 32);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(right, 16), 24)), s1, o1), 48);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(left, 8), 24)), s0, o0), 64);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(i32x4.shl(right, 8), 24)), s1, o1), 80);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(left, 24)), s0, o0), 96);
  v128.store(panel, madd(f32x4.convert_i32x4_s(i32x4.shr_s(right, 24)), s1, o1), 112);
}

/** Turns 16 codes of four rows, four codes at a time, into every other vector from `out`. */
// prettier-ignore
// @inline
function turnCodes(out: usize, codes: usize): void {
  const r0 = v128.load(codes), r1 = v128.load(codes, 256), r2 = v128.load(codes, 512), r3 = v128.load(codes, 768);
  const low01 = i32x4.shuffle(r0, r1, 0, 4, 1, 5), low23 = i32x4.shuffle(r2, r3, 0, 4, 1, 5);
  const high01 = i32x4.shuffle(r0, r1, 2, 6, 3, 7), high23 = i32x4.shuffle(r2, r3, 2, 6, 3, 7);
  v128.store(out, i32x4.shuffle(low01, low23, 0, 1, 4, 5)); v128.store(out, i32x4.shuffle(low01, low23, 2, 3, 6, 7), 32);
  v128.store(out, i32x4.shuffle(high01, high23, 0, 1, 4, 5), 64); v128.store(out, i32x4.shuffle(high01, high23, 2, 3, 6, 7), 96);
}

/** Up to eight groups of eight rows, into a transposed panel. Codes are turned while they are still a byte each. */
// prettier-ignore
export function widenTransposed(panel: usize, rows: usize, stride: usize, group: u32, end: u32, dtype: i32, spare: usize): void {
  const factors = spare + FACTORS, turned = spare + 2 * FACTORS, halves: u32 = 2 * (end - group);
  for (let row: u32 = 0; row < 8; row++) decodeGroups(spare + 256 * row, factors + 4 * row, PANEL_ROW, rows + row * stride, group, end, dtype);
  for (let half: u32 = 0; half < halves; half++) turnCodes(turned + 128 * half, spare + 16 * half);
  for (let half: u32 = 0; half < halves; half++) turnCodes(turned + 128 * half + VECTOR, spare + 1024 + 16 * half);
  for (let four: u32 = 0; four < 4 * halves; four++, panel += 4 * PANEL_ROW) {
    const own = factors + 3 * PANEL_ROW * (four >> 3), codes = turned + 32 * four;
    widenFour(panel, v128.load(codes), v128.load(codes, VECTOR), own + PANEL_ROW * ((four >> 2) & 1), own + 2 * PANEL_ROW);
  }
}
