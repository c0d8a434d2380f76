/** The inner loops of attention, between a packed block of queries and the listed keys or values. */
import { LANES, rowAt } from './queryBlock';
import { madd, sumEach, VECTOR } from './simd';

/** For each listed row, a vector of its dot products with the packed block. */
// prettier-ignore
export function dots(out: usize, packed: usize, rows: usize, list: usize, listEnd: usize, width: usize): void {
  const packedEnd = packed + LANES * width;
  // With two stores to one address, V8 would try to join the sums, and slow the loop down with shuffles.
  for (let next = out + VECTOR; list < listEnd; list += 8, out += 2 * VECTOR, next += 2 * VECTOR) {
    let first = rowAt(rows, list), second = rowAt(rows, list + 4), at = packed;
    let a0 = f32x4.splat(0), a1 = a0, a2 = a0, a3 = a0, b0 = a0, b1 = a0, b2 = a0, b3 = a0;
    do {
      let a = v128.load(first), b = v128.load(second);
      let x = v128.load(at); a0 = madd(x, a, a0); b0 = madd(x, b, b0);
      x = v128.load(at, 32); a1 = madd(x, a, a1); b1 = madd(x, b, b1);
      x = v128.load(at, 64); a2 = madd(x, a, a2); b2 = madd(x, b, b2);
      x = v128.load(at, 96); a3 = madd(x, a, a3); b3 = madd(x, b, b3);
      first += 2 * VECTOR; second += 2 * VECTOR;
      a = v128.load(first - VECTOR); b = v128.load(second - VECTOR);
      x = v128.load(at, 16); a0 = madd(x, a, a0); b0 = madd(x, b, b0);
      x = v128.load(at, 48); a1 = madd(x, a, a1); b1 = madd(x, b, b1);
      x = v128.load(at, 80); a2 = madd(x, a, a2); b2 = madd(x, b, b2);
      x = v128.load(at, 112); a3 = madd(x, a, a3); b3 = madd(x, b, b3);
      at += 2 * LANES * VECTOR;
    } while (at < packedEnd);
    v128.store(out, sumEach(a0, a1, a2, a3));
    v128.store(next, sumEach(b0, b1, b2, b3));
  }
}

/** Two vectors of each lane at `x`, or four if it is wide. */
// prettier-ignore
// @inline
function mixColumns(isWide: bool, x: usize, weight: usize, columns: usize, entry: usize, listEnd: usize): void {
  let p0 = v128.load(x), q0 = v128.load(x, 16), p1 = v128.load(x, 32), q1 = v128.load(x, 48);
  let p2 = v128.load(x, 64), q2 = v128.load(x, 80), p3 = v128.load(x, 96), q3 = v128.load(x, 112);
  let r0 = p0, s0 = p0, r1 = p0, s1 = p0, r2 = p0, s2 = p0, r3 = p0, s3 = p0;
  if (isWide) {
    r0 = v128.load(x, 128); s0 = v128.load(x, 144); r1 = v128.load(x, 160); s1 = v128.load(x, 176);
    r2 = v128.load(x, 192); s2 = v128.load(x, 208); r3 = v128.load(x, 224); s3 = v128.load(x, 240);
  }
  do {
    const row = rowAt(columns, entry), p = v128.load(row), q = v128.load(row, 16);
    const r = isWide ? v128.load(row, 32) : p, s = isWide ? v128.load(row, 48) : p;
    let w = v128.load32_splat(weight);
    p0 = madd(w, p, p0); q0 = madd(w, q, q0); if (isWide) { r0 = madd(w, r, r0); s0 = madd(w, s, s0); }
    w = v128.load32_splat(weight, 4);
    p1 = madd(w, p, p1); q1 = madd(w, q, q1); if (isWide) { r1 = madd(w, r, r1); s1 = madd(w, s, s1); }
    w = v128.load32_splat(weight, 8);
    p2 = madd(w, p, p2); q2 = madd(w, q, q2); if (isWide) { r2 = madd(w, r, r2); s2 = madd(w, s, s2); }
    w = v128.load32_splat(weight, 12);
    p3 = madd(w, p, p3); q3 = madd(w, q, q3); if (isWide) { r3 = madd(w, r, r3); s3 = madd(w, s, s3); }
    entry += 4; weight += VECTOR;
  } while (entry < listEnd);
  v128.store(x, p0); v128.store(x, q0, 16); v128.store(x, p1, 32); v128.store(x, q1, 48);
  v128.store(x, p2, 64); v128.store(x, q2, 80); v128.store(x, p3, 96); v128.store(x, q3, 112);
  if (!isWide) return;
  v128.store(x, r0, 128); v128.store(x, s0, 144); v128.store(x, r1, 160); v128.store(x, s1, 176);
  v128.store(x, r2, 192); v128.store(x, s2, 208); v128.store(x, r3, 224); v128.store(x, s3, 240);
}

/** Each lane's row of the packed block gains Σ weight·row, over the listed rows. `wideTile.ts` says what wide is. */
// prettier-ignore
export function mix(
  packed: usize, weights: usize, rows: usize, list: usize, listEnd: usize, width: usize, isWide: bool,
): void {
  let at: usize = 0;
  for (; isWide && at + 4 * VECTOR <= width; at += 4 * VECTOR) mixColumns(true, packed + LANES * at, weights, rows + at, list, listEnd);
  for (; at < width; at += 2 * VECTOR) mixColumns(false, packed + LANES * at, weights, rows + at, list, listEnd);
}

/** Each listed row gains Σ weight·(a lane's row of the packed block), over the lanes. */
// prettier-ignore
export function spread(rows: usize, weights: usize, packed: usize, list: usize, listEnd: usize, width: usize): void {
  for (let at: usize = 0; at < width; at += 2 * VECTOR) {
    const x = packed + LANES * at, columns = rows + at;
    const l0 = v128.load(x), r0 = v128.load(x, 16), l1 = v128.load(x, 32), r1 = v128.load(x, 48);
    const l2 = v128.load(x, 64), r2 = v128.load(x, 80), l3 = v128.load(x, 96), r3 = v128.load(x, 112);
    for (let entry = list, weight = weights; entry < listEnd; entry += 4, weight += VECTOR) {
      const row = rowAt(columns, entry);
      let left = v128.load(row), right = v128.load(row, VECTOR);
      let w = v128.load32_splat(weight); left = madd(w, l0, left); right = madd(w, r0, right);
      w = v128.load32_splat(weight, 4);  left = madd(w, l1, left); right = madd(w, r1, right);
      w = v128.load32_splat(weight, 8);  left = madd(w, l2, left); right = madd(w, r2, right);
      w = v128.load32_splat(weight, 12); left = madd(w, l3, left); right = madd(w, r3, right);
      v128.store(row, left);
      v128.store(row, right, VECTOR);
    }
  }
}
