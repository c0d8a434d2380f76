/**
 * An item is one block of the output. Its slice of B is first packed into f32 panels 8 columns wide, which also
 * transposes and widens it, so one inner loop serves every form and type.
 */
import { BF16, bytesOf, F16, F32, load4, madd, VECTOR } from './simd';

const BLOCK_ROWS: u32 = 192;
const BLOCK_COLUMNS: u32 = 32;
/** With this depth, a block's panels take 32 KiB and stay in the first-level cache. */
const BLOCK_DEPTH: u32 = 256;
const PANEL_ROW: usize = 2 * VECTOR;
const PANEL: usize = BLOCK_DEPTH * PANEL_ROW;

const NT = 0;
const TN = 2;

// @inline
function packPlain(panel: usize, b: usize, stride: usize, depth: u32, dtype: i32): void {
  for (let k: u32 = 0; k < depth; k++, b += stride, panel += PANEL_ROW) {
    v128.store(panel, load4(b, dtype));
    v128.store(panel, load4(b + 4 * bytesOf(dtype), dtype), VECTOR);
  }
}

/** Turns four rows of B into four columns of a panel. */
// @inline
function packTransposed(panel: usize, b: usize, stride: usize, depth: u32, dtype: i32): void {
  for (let k: u32 = 0; k < depth; k += 4, b += 4 * bytesOf(dtype), panel += 4 * PANEL_ROW) {
    const r0 = load4(b, dtype);
    const r1 = load4(b + stride, dtype);
    const r2 = load4(b + 2 * stride, dtype);
    const r3 = load4(b + 3 * stride, dtype);
    const low01 = f32x4.shuffle(r0, r1, 0, 4, 1, 5);
    const low23 = f32x4.shuffle(r2, r3, 0, 4, 1, 5);
    const high01 = f32x4.shuffle(r0, r1, 2, 6, 3, 7);
    const high23 = f32x4.shuffle(r2, r3, 2, 6, 3, 7);
    v128.store(panel, f32x4.shuffle(low01, low23, 0, 1, 4, 5));
    v128.store(panel, f32x4.shuffle(low01, low23, 2, 3, 6, 7), PANEL_ROW);
    v128.store(panel, f32x4.shuffle(high01, high23, 0, 1, 4, 5), 2 * PANEL_ROW);
    v128.store(panel, f32x4.shuffle(high01, high23, 2, 3, 6, 7), 3 * PANEL_ROW);
  }
}

// @inline
function packAs(panel: usize, b: usize, stride: usize, depth: u32, transposed: bool, dtype: i32): void {
  if (transposed) {
    packTransposed(panel, b, stride, depth, dtype);
    packTransposed(panel + VECTOR, b + 4 * stride, stride, depth, dtype);
  } else {
    packPlain(panel, b, stride, depth, dtype);
  }
}

/** One copy of the loops for each type, so that none tests the type as it goes. */
function packPanel(panel: usize, b: usize, stride: usize, depth: u32, transposed: bool, dtype: i32): void {
  if (dtype == F32) packAs(panel, b, stride, depth, transposed, F32);
  else if (dtype == F16) packAs(panel, b, stride, depth, transposed, F16);
  else packAs(panel, b, stride, depth, transposed, BF16);
}

// @inline
function storeRow(out: usize, left: v128, right: v128, scale: v128, accumulate: bool): void {
  if (accumulate) {
    v128.store(out, madd(left, scale, v128.load(out)));
    v128.store(out, madd(right, scale, v128.load(out, VECTOR)), VECTOR);
  } else {
    v128.store(out, f32x4.mul(left, scale));
    v128.store(out, f32x4.mul(right, scale), VECTOR);
  }
}

/**
 * Up to 4 rows by 8 columns. Eight accumulators and six operands fit x86's registers; V8 spills any larger tile
 * under Node 20 and halves the speed. Missing rows repeat the last one and are not stored.
 */
// prettier-ignore
function tile(
  out: usize, outStride: usize, rows: u32,
  a: usize, aRowStep: usize, aDepthStep: usize,
  panel: usize, depth: u32, scale: f32, accumulate: bool,
): void {
  const row1 = min<u32>(1, rows - 1) * aRowStep;
  const row2 = min<u32>(2, rows - 1) * aRowStep;
  const row3 = min<u32>(3, rows - 1) * aRowStep;
  let l0 = f32x4.splat(0), l1 = l0, l2 = l0, l3 = l0, r0 = l0, r1 = l0, r2 = l0, r3 = l0;
  const end = panel + depth * PANEL_ROW;
  do {
    const left = v128.load(panel), right = v128.load(panel, VECTOR);
    const a0 = v128.load32_splat(a), a1 = v128.load32_splat(a + row1);
    const a2 = v128.load32_splat(a + row2), a3 = v128.load32_splat(a + row3);
    l0 = madd(a0, left, l0); r0 = madd(a0, right, r0);
    l1 = madd(a1, left, l1); r1 = madd(a1, right, r1);
    l2 = madd(a2, left, l2); r2 = madd(a2, right, r2);
    l3 = madd(a3, left, l3); r3 = madd(a3, right, r3);
    a += aDepthStep;
    panel += PANEL_ROW;
  } while (panel < end);
  const scales = f32x4.splat(scale);
  storeRow(out, l0, r0, scales, accumulate);
  if (rows > 1) storeRow(out + outStride, l1, r1, scales, accumulate);
  if (rows > 2) storeRow(out + 2 * outStride, l2, r2, scales, accumulate);
  if (rows > 3) storeRow(out + 3 * outStride, l3, r3, scales, accumulate);
}

// prettier-ignore
export function matmul(
  begin: u32, end: u32, scratch: usize,
  out: usize, outStride: usize, a: usize, aStride: usize, b: usize, bStride: usize,
  rows: u32, columns: u32, fullDepth: u32, form: i32, dtype: i32, scale: f32, accumulate: bool,
): void {
  const packedA = scratch + (BLOCK_COLUMNS / 8) * PANEL;
  const columnBlocks = (columns + BLOCK_COLUMNS - 1) / BLOCK_COLUMNS;
  const bColumnStep = form == NT ? bStride : bytesOf(dtype);
  const bDepthStep = form == NT ? bytesOf(dtype) : bStride;
  for (let item = begin; item < end; item++) {
    const firstRow = (item / columnBlocks) * BLOCK_ROWS;
    const endRow = min(rows, firstRow + BLOCK_ROWS);
    const firstColumn = (item % columnBlocks) * BLOCK_COLUMNS;
    const panels = min(BLOCK_COLUMNS, columns - firstColumn) / 8;
    for (let k: u32 = 0; k < fullDepth; k += BLOCK_DEPTH) {
      const depth = min(BLOCK_DEPTH, fullDepth - k);
      for (let p: u32 = 0; p < panels; p++) {
        const source = b + (firstColumn + 8 * p) * bColumnStep + k * bDepthStep;
        packPanel(scratch + p * PANEL, source, bStride, depth, form == NT, dtype);
      }
      for (let row = firstRow; row < endRow; row += 4) {
        if (form == TN) {
          // Going down a column of A touches a new cache line each time, so it is done once for all panels.
          const column = a + k * aStride + 4 * row;
          for (let i: u32 = 0; i < depth; i++) v128.store(packedA + i * VECTOR, v128.load(column + i * aStride));
        }
        for (let p: u32 = 0; p < panels; p++) {
          tile(
            out + row * outStride + 4 * (firstColumn + 8 * p), outStride, endRow - row,
            form == TN ? packedA : a + row * aStride + 4 * k, form == TN ? 4 : aStride, form == TN ? VECTOR : 4,
            scratch + p * PANEL, depth, scale, accumulate || k > 0,
          );
        }
      }
    }
  }
}
