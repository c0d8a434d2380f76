/**
 * out = addend + scale·a·b. An item is one block of the output, and the size of a block changes no result. Its slice of
 * B is first packed into panels, so one inner loop serves every form and type.
 */
import { Q8_0 } from './blocks';
import { packPanel, PANEL_ROW } from './panel';
import { bytesOf, VECTOR } from './simd';
import { oneRow, storeRow, tallTile, tile } from './tile';
import { tallWideTile, wideTile } from './wideTile';
import { widenAndSum, widenRow, widenTransposed } from './widen';

/** With this depth, four panels take 32 KiB and stay in the first-level cache. */
const BLOCK_DEPTH: u32 = 256;
/** The bytes of one step of depth of a tile's A, once packed. */
const PACKED_STEP: usize = 20;

/** With no more than this, as in decoding, the time goes on waiting for the weights. */
const FEW_ROWS: u32 = 24;

const NT = 0;
const TN = 2;

/** Going down a column of A touches a new cache line each time, so it is done once for all panels. */
function packColumns(packed: usize, a: usize, stride: usize, depth: u32): void {
  // A shorter tile reads a few bytes past its columns, and does not use them. The heap ends with room for that.
  for (let k: u32 = 0; k < depth; k++, a += stride, packed += PACKED_STEP) {
    v128.store(packed, v128.load(a));
    store<u32>(packed, load<u32>(a, 16), 16);
  }
}

/** Wasm has no prefetch. Loads that nothing waits for fetch many cache lines at once, which packing does not. */
// @inline
function touch(sink: usize, from: usize, end: usize): void {
  let seen: u32 = 0;
  for (; from < end; from += 64) seen |= load<u32>(from);
  store<u32>(sink, seen);
}

/** The addend may be `out` itself, or have the address and the stride 0 for none. `tallest` is 4 or 5. */
// prettier-ignore
export function matmul(
  begin: u32, end: u32, scratch: usize,
  out: usize, outStride: usize, addend: usize, addendStride: usize, a: usize, aStride: usize, b: usize, bStride: usize,
  rows: u32, columns: u32, fullDepth: u32, form: i32, dtype: i32, scale: f32,
  blockRows: u32, blockColumns: u32, tallest: u32, isWide: bool,
): void {
  const nothing = scratch + (blockColumns / 8) * BLOCK_DEPTH * PANEL_ROW, packedA = nothing + 4 * blockColumns;
  // Adding −0 changes no value, not even the sign of a zero.
  for (let at = nothing; at < packedA; at += VECTOR) v128.store(at, f32x4.splat(-0.0));
  const columnBlocks = (columns + blockColumns - 1) / blockColumns;
  const bColumnStep = form == NT ? bStride : bytesOf(dtype), bDepthStep = form == NT ? bytesOf(dtype) : bStride;
  const aRowStep = form == TN ? 4 : aStride, aDepthStep = form == TN ? PACKED_STEP : 4;
  for (let item = begin; item < end; item++) {
    const firstRow = (item / columnBlocks) * blockRows, endRow = min(rows, firstRow + blockRows);
    const firstColumn = (item % columnBlocks) * blockColumns, panels = min(blockColumns, columns - firstColumn) / 8;
    if (form == NT && rows <= FEW_ROWS) touch(packedA, b + firstColumn * bStride, b + (firstColumn + 8 * panels) * bStride);
    for (let k: u32 = 0; k < fullDepth; k += BLOCK_DEPTH) {
      const depth = min(BLOCK_DEPTH, fullDepth - k), panelSize = depth * PANEL_ROW;
      const sums = k > 0 ? out : addend, sumStride = k > 0 ? outStride : addendStride;
      if (dtype >= Q8_0 && form == NT && rows == 1) {
        for (let column = firstColumn; column < firstColumn + 8 * panels; column += 8) {
          widenAndSum(scratch, a + 4 * k, b + column * bStride, bStride, k / 32, (k + depth) / 32, dtype);
          storeRow(out + 4 * column, sums ? sums + 4 * column : nothing, v128.load(scratch), v128.load(scratch, VECTOR), f32x4.splat(scale));
        }
        continue;
      }
      if (dtype >= Q8_0 && form == NT) for (let p: u32 = 0; p < panels; p++)
        widenTransposed(scratch + p * panelSize, b + (firstColumn + 8 * p) * bStride, bStride, k / 32, (k + depth) / 32, dtype);
      else if (dtype >= Q8_0) for (let row: u32 = 0; row < depth; row++)
        widenRow(scratch + row * PANEL_ROW, panelSize, b + (k + row) * bStride, firstColumn / 32, firstColumn / 32 + panels / 4, dtype);
      else for (let p: u32 = 0; p < panels; p++) {
        const source = b + (firstColumn + 8 * p) * bColumnStep + k * bDepthStep;
        packPanel(scratch + p * panelSize, source, bStride, depth, form == NT, dtype);
      }
      for (let row = firstRow; row < endRow; ) {
        // The last few rows go in fours, which leaves fewer lanes idle.
        const left = endRow - row;
        const height = left == 5 || left > 8 ? tallest : min<u32>(4, left);
        const to = out + row * outStride + 4 * firstColumn, from = sums ? sums + row * sumStride + 4 * firstColumn : nothing;
        const ownA = form == TN ? packedA : a + row * aStride + 4 * k;
        if (form == TN) packColumns(packedA, a + k * aStride + 4 * row, aStride, depth);
        const wide = isWide && height >= 4 ? panels & ~1 : 0;
        if (height == 5) tallWideTile(to, outStride, from, sumStride, ownA, aRowStep, aDepthStep, scratch, wide, depth, scale);
        else wideTile(to, outStride, from, sumStride, ownA, aRowStep, aDepthStep, scratch, wide, depth, scale);
        const restTo = to + wide * PANEL_ROW, restFrom = from + wide * PANEL_ROW, rest = scratch + wide * panelSize;
        if (height == 1 && panels == 4 && form != TN) oneRow(to, from, ownA, scratch, depth, scale);
        else if (height == 5) tallTile(restTo, outStride, restFrom, sumStride, ownA, aRowStep, aDepthStep, rest, panels - wide, depth, scale);
        else tile(restTo, outStride, restFrom, sumStride, height, ownA, aRowStep, aDepthStep, rest, panels - wide, depth, scale);
        row += height;
      }
    }
  }
}
