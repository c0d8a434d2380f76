/**
 * Rows of A by two panels at once. Twenty accumulators spill from x86's 16 registers, unless the compiler joins each
 * pair of neighbours into one of 256 bits. V8 can, and this is then twice as fast as `tile`, with the same result.
 */
import { PANEL_ROW } from './panel';
import { madd, VECTOR } from './simd';

/** V8 works back from stores that have one address and constant offsets, with no load or branch between them. */
// prettier-ignore
// @inline
function storeRow(out: usize, addend: usize, p: v128, q: v128, r: v128, s: v128, scale: v128): void {
  const x0 = v128.load(addend), x1 = v128.load(addend, 16), x2 = v128.load(addend, 32), x3 = v128.load(addend, 48);
  v128.store(out, madd(p, scale, x0)); v128.store(out, madd(q, scale, x1), 16);
  v128.store(out, madd(r, scale, x2), 32); v128.store(out, madd(s, scale, x3), 48);
}

// prettier-ignore
// @inline
function wideTileOf(
  isTall: bool, out: usize, outStride: usize, addend: usize, addendStride: usize,
  a: usize, aRowStep: usize, aDepthStep: usize, panel: usize, depth: u32, scale: f32,
): void {
  const row2 = 2 * aRowStep, row3 = 3 * aRowStep, row4 = 4 * aRowStep, size = depth * PANEL_ROW, end = panel + size;
  let p0 = f32x4.splat(0), p1 = p0, p2 = p0, p3 = p0, p4 = p0, q0 = p0, q1 = p0, q2 = p0, q3 = p0, q4 = p0;
  let r0 = p0, r1 = p0, r2 = p0, r3 = p0, r4 = p0, s0 = p0, s1 = p0, s2 = p0, s3 = p0, s4 = p0;
  do {
    const next = panel + size;
    const p = v128.load(panel), q = v128.load(panel, VECTOR), r = v128.load(next), s = v128.load(next, VECTOR);
    const a0 = v128.load32_splat(a);
    p0 = madd(a0, p, p0); q0 = madd(a0, q, q0); r0 = madd(a0, r, r0); s0 = madd(a0, s, s0);
    const a1 = v128.load32_splat(a + aRowStep);
    p1 = madd(a1, p, p1); q1 = madd(a1, q, q1); r1 = madd(a1, r, r1); s1 = madd(a1, s, s1);
    const a2 = v128.load32_splat(a + row2);
    p2 = madd(a2, p, p2); q2 = madd(a2, q, q2); r2 = madd(a2, r, r2); s2 = madd(a2, s, s2);
    const a3 = v128.load32_splat(a + row3);
    p3 = madd(a3, p, p3); q3 = madd(a3, q, q3); r3 = madd(a3, r, r3); s3 = madd(a3, s, s3);
    if (isTall) {
      const a4 = v128.load32_splat(a + row4);
      p4 = madd(a4, p, p4); q4 = madd(a4, q, q4); r4 = madd(a4, r, r4); s4 = madd(a4, s, s4);
    }
    a += aDepthStep;
    panel += PANEL_ROW;
  } while (panel < end);
  const scales = f32x4.splat(scale);
  storeRow(out, addend, p0, q0, r0, s0, scales);
  out += outStride; addend += addendStride;
  storeRow(out, addend, p1, q1, r1, s1, scales);
  out += outStride; addend += addendStride;
  storeRow(out, addend, p2, q2, r2, s2, scales);
  out += outStride; addend += addendStride;
  storeRow(out, addend, p3, q3, r3, s3, scales);
  if (!isTall) return;
  out += outStride; addend += addendStride;
  storeRow(out, addend, p4, q4, r4, s4, scales);
}

/** Exactly 4 rows by an even number of panels.  */
// prettier-ignore
export function wideTile(
  out: usize, outStride: usize, addend: usize, addendStride: usize,
  a: usize, aRowStep: usize, aDepthStep: usize, panel: usize, panels: u32, depth: u32, scale: f32,
): void {
  for (; panels > 0; panels -= 2, out += 2 * PANEL_ROW, addend += 2 * PANEL_ROW, panel += 2 * depth * PANEL_ROW)
    wideTileOf(false, out, outStride, addend, addendStride, a, aRowStep, aDepthStep, panel, depth, scale);
}

/** The same for 5 rows. */
// prettier-ignore
export function tallWideTile(
  out: usize, outStride: usize, addend: usize, addendStride: usize,
  a: usize, aRowStep: usize, aDepthStep: usize, panel: usize, panels: u32, depth: u32, scale: f32,
): void {
  for (; panels > 0; panels -= 2, out += 2 * PANEL_ROW, addend += 2 * PANEL_ROW, panel += 2 * depth * PANEL_ROW)
    wideTileOf(true, out, outStride, addend, addendStride, a, aRowStep, aDepthStep, panel, depth, scale);
}
