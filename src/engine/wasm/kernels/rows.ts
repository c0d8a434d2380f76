/** Copying, picking and adding whole rows. */
import { Q8_0 } from './blocks';
import { addTo, bytesOf, load4, madd, VECTOR, zero } from './simd';
import { widenRow } from './widen';

/** An item is a row. */
// prettier-ignore
export function combine(
  begin: u32, end: u32, _scratch: usize,
  out: usize, outStride: usize, x: usize, xStride: usize, columns: u32, dtype: i32, keep: f32, scale: f32,
): void {
  for (let row = begin; row < end; row++) {
    for (let column: u32 = 0; column < columns; column += 4) {
      const to = out + row * outStride + 4 * column;
      const scaled = f32x4.mul(load4(x + row * xStride + column * bytesOf(dtype), dtype), f32x4.splat(scale));
      v128.store(to, keep == 0 ? scaled : madd(v128.load(to), f32x4.splat(keep), scaled));
    }
  }
}

/** An item is a row of the output. */
// prettier-ignore
export function gatherRows(
  begin: u32, end: u32, _scratch: usize,
  out: usize, outStride: usize, table: usize, tableStride: usize, index: usize, indexStride: usize,
  columns: u32, dtype: i32, firstRow: u32, tableRows: u32,
): void {
  for (let row = begin; row < end; row++) {
    // An index below the table wraps round to a large number.
    const from = load<u32>(index + row * indexStride) - firstRow;
    if (from >= tableRows) continue;
    if (dtype >= Q8_0) widenRow(out + row * outStride, 32, table + from * tableStride, 0, columns / 32, dtype);
    else for (let column: u32 = 0; column < columns; column += 4) {
      const values = load4(table + from * tableStride + column * bytesOf(dtype), dtype);
      v128.store(out + row * outStride + 4 * column, values);
    }
  }
}

/** An item is a pair. The first pair for each destination does the work of them all. */
// prettier-ignore
export function scatterRows(
  begin: u32, end: u32, _scratch: usize,
  table: usize, tableStride: usize, rows: usize, rowStride: usize, pairs: usize,
  pairCount: u32, width: usize, firstRow: u32, tableRows: u32,
): void {
  for (let first = begin; first < end; first++) {
    const to = load<u32>(pairs + 8 * first);
    if (to - firstRow >= tableRows || (first > 0 && load<u32>(pairs + 8 * (first - 1)) == to)) continue;
    const target = table + (to - firstRow) * tableStride;
    for (let pair = first; pair < pairCount && load<u32>(pairs + 8 * pair) == to; pair++) {
      const source = rows + load<u32>(pairs + 8 * pair, 4) * rowStride;
      for (let at: usize = 0; at < width; at += VECTOR) addTo(target + at, v128.load(source + at));
    }
  }
}

/** An item is a vector of the output. A thread takes all of its own from each row at once, and so reads whole cache lines. */
// prettier-ignore
export function sumRows(
  begin: u32, end: u32, scratch: usize,
  out: usize, outWidth: usize, x: usize, xStride: usize, xWidth: usize, rows: u32,
): void {
  const first = begin * VECTOR, width = (end - begin) * VECTOR;
  zero(scratch, width);
  for (let row: u32 = 0; row < rows; row++) {
    for (let piece = first; piece < xWidth; piece += outWidth)
      for (let at: usize = 0; at < width; at += VECTOR) addTo(scratch + at, v128.load(x + row * xStride + piece + at));
  }
  for (let at: usize = 0; at < width; at += VECTOR) addTo(out + first + at, v128.load(scratch + at));
}

/** An item is a row. */
// prettier-ignore
export function scaleRows(
  begin: u32, end: u32, _scratch: usize, x: usize, stride: usize, width: usize, factors: usize, factorStride: usize,
): void {
  for (let row = begin; row < end; row++) {
    const factor = v128.load32_splat(factors + row * factorStride), first = x + row * stride;
    for (let at = first; at < first + width; at += VECTOR) v128.store(at, f32x4.mul(v128.load(at), factor));
  }
}
