/** The inner loops of the product: some rows of A by packed panels of B. Each adds an output's terms in order of depth. */
import { PANEL_ROW } from './panel';
import { madd, VECTOR } from './simd';

/** Both loads come first, or V8 would join some pairs of vectors and not others. `wideTile.ts` says more. */
// @inline
export function storeRow(out: usize, addend: usize, left: v128, right: v128, scale: v128): void {
  const first = v128.load(addend);
  const second = v128.load(addend, VECTOR);
  v128.store(out, madd(left, scale, first));
  v128.store(out, madd(right, scale, second), VECTOR);
}

/** Up to 4 rows by one panel, or exactly 5 if it is tall. Missing rows repeat the last one and are not stored. */
// prettier-ignore
// @inline
function tileOf(
  isTall: bool, out: usize, outStride: usize, addend: usize, addendStride: usize, rows: u32,
  a: usize, aRowStep: usize, aDepthStep: usize, panel: usize, depth: u32, scale: f32,
): void {
  const row1 = min<u32>(1, rows - 1) * aRowStep, row2 = min<u32>(2, rows - 1) * aRowStep;
  const row3 = min<u32>(3, rows - 1) * aRowStep, row4 = 4 * aRowStep;
  let l0 = f32x4.splat(0), l1 = l0, l2 = l0, l3 = l0, l4 = l0, r0 = l0, r1 = l0, r2 = l0, r3 = l0, r4 = l0;
  const end = panel + depth * PANEL_ROW;
  do {
    const left = v128.load(panel), right = v128.load(panel, VECTOR);
    const a0 = v128.load32_splat(a);        l0 = madd(a0, left, l0); r0 = madd(a0, right, r0);
    const a1 = v128.load32_splat(a + row1); l1 = madd(a1, left, l1); r1 = madd(a1, right, r1);
    const a2 = v128.load32_splat(a + row2); l2 = madd(a2, left, l2); r2 = madd(a2, right, r2);
    const a3 = v128.load32_splat(a + row3); l3 = madd(a3, left, l3); r3 = madd(a3, right, r3);
    if (isTall) {
      const a4 = v128.load32_splat(a + row4); l4 = madd(a4, left, l4); r4 = madd(a4, right, r4);
    }
    a += aDepthStep;
    panel += PANEL_ROW;
  } while (panel < end);
  const scales = f32x4.splat(scale);
  storeRow(out, addend, l0, r0, scales);
  if (rows > 1) storeRow(out + outStride, addend + addendStride, l1, r1, scales);
  if (rows > 2) storeRow(out + 2 * outStride, addend + 2 * addendStride, l2, r2, scales);
  if (rows > 3) storeRow(out + 3 * outStride, addend + 3 * addendStride, l3, r3, scales);
  if (isTall) storeRow(out + 4 * outStride, addend + 4 * addendStride, l4, r4, scales);
}

// prettier-ignore
export function tile(
  out: usize, outStride: usize, addend: usize, addendStride: usize, rows: u32,
  a: usize, aRowStep: usize, aDepthStep: usize, panel: usize, panels: u32, depth: u32, scale: f32,
): void {
  for (; panels > 0; panels--, out += PANEL_ROW, addend += PANEL_ROW, panel += depth * PANEL_ROW)
    tileOf(false, out, outStride, addend, addendStride, rows, a, aRowStep, aDepthStep, panel, depth, scale);
}

/** Ten accumulators are as many as fit x86's registers beside the operands. */
// prettier-ignore
export function tallTile(
  out: usize, outStride: usize, addend: usize, addendStride: usize,
  a: usize, aRowStep: usize, aDepthStep: usize, panel: usize, panels: u32, depth: u32, scale: f32,
): void {
  for (; panels > 0; panels--, out += PANEL_ROW, addend += PANEL_ROW, panel += depth * PANEL_ROW)
    tileOf(true, out, outStride, addend, addendStride, 5, a, aRowStep, aDepthStep, panel, depth, scale);
}

/** One row by four panels, for decoding a single reply. */
// prettier-ignore
export function oneRow(out: usize, addend: usize, a: usize, panel: usize, depth: u32, scale: f32): void {
  let l0 = f32x4.splat(0), l1 = l0, l2 = l0, l3 = l0, r0 = l0, r1 = l0, r2 = l0, r3 = l0;
  const size = depth * PANEL_ROW, end = panel + size;
  do {
    const x = v128.load32_splat(a), second = panel + size, third = second + size, fourth = third + size;
    l0 = madd(x, v128.load(panel), l0);  r0 = madd(x, v128.load(panel, VECTOR), r0);
    l1 = madd(x, v128.load(second), l1); r1 = madd(x, v128.load(second, VECTOR), r1);
    l2 = madd(x, v128.load(third), l2);  r2 = madd(x, v128.load(third, VECTOR), r2);
    l3 = madd(x, v128.load(fourth), l3); r3 = madd(x, v128.load(fourth, VECTOR), r3);
    a += 4;
    panel += PANEL_ROW;
  } while (panel < end);
  const scales = f32x4.splat(scale);
  storeRow(out, addend, l0, r0, scales);
  storeRow(out + PANEL_ROW, addend + PANEL_ROW, l1, r1, scales);
  storeRow(out + 2 * PANEL_ROW, addend + 2 * PANEL_ROW, l2, r2, scales);
  storeRow(out + 3 * PANEL_ROW, addend + 3 * PANEL_ROW, l3, r3, scales);
}
