/**
 * Attention takes four queries of one KV head at a time, one in each lane of a vector, so that every key and value
 * that is loaded serves all four. A lane adds exactly 0 for a key that it does not see, and so its result does not
 * depend on its neighbours. The queries of a KV head are numbered token by token.
 */
import { VECTOR } from './simd';
import { field, PATH, POSITION } from './token';

export const LANES: u32 = 4;
/** An entry of a list of keys is a slot's offset in a head's keys, with a bit in its low end for each lane that sees it. */
const LANE_BITS: u32 = 15;

// @inline
export function rowAt(rows: usize, entry: usize): usize {
  return rows + (load<u32>(entry) & ~LANE_BITS);
}

/** All ones in the lanes that see an entry's key. */
// @inline
export function lanesOf(entry: usize): v128 {
  const bits = i32x4(1, 2, 4, 8);
  return i32x4.eq(v128.and(v128.load32_splat(entry), bits), bits);
}

/** Lists each key that any of the queries [first, end) sees, once, in order of position. Returns the list's end. */
// prettier-ignore
export function listKeys(
  list: usize, tokens: usize, paths: usize, first: u32, end: u32, group: u32, width: usize,
): usize {
  const last = end - 1;
  const t0 = first / group, t1 = min(first + 1, last) / group, t2 = min(first + 2, last) / group, t3 = last / group;
  const p0 = paths + 4 * field(tokens, t0, PATH), p1 = paths + 4 * field(tokens, t1, PATH);
  const p2 = paths + 4 * field(tokens, t2, PATH), p3 = paths + 4 * field(tokens, t3, PATH);
  const e0 = 4 * field(tokens, t0, POSITION), e1 = 4 * field(tokens, t1, POSITION);
  const e2 = 4 * field(tokens, t2, POSITION), e3 = 4 * field(tokens, t3, POSITION);
  const ends = i32x4(e0, e1, e2, e3), real = (1 << (end - first)) - 1;
  const longest: u32 = max(max(e0, e1), max(e2, e3));
  let at: u32 = 0;
  // Most blocks are on one path, and all their lanes see most of it.
  if (p0 == p1 && p0 == p2 && p0 == p3) {
    const shortest: u32 = min(min(e0, e1), min(e2, e3));
    for (; at <= shortest; at += 4, list += 4) store<u32>(list, (load<u32>(p0 + at) * width) | real);
  }
  for (; at <= longest; at += 4) {
    const s0 = load<u32>(p0 + min(at, e0)), s1 = load<u32>(p1 + min(at, e1));
    const s2 = load<u32>(p2 + min(at, e2)), s3 = load<u32>(p3 + min(at, e3));
    const slots = i32x4(s0, s1, s2, s3);
    let unlisted = real & i32x4.bitmask(i32x4.le_s(i32x4.splat(at), ends));
    while (unlisted) {
      const slot = unlisted & 1 ? s0 : unlisted & 2 ? s1 : unlisted & 4 ? s2 : s3;
      const lanes = unlisted & i32x4.bitmask(i32x4.eq(slots, i32x4.splat(slot)));
      store<u32>(list, (slot * width) | lanes);
      list += 4;
      unlisted ^= lanes;
    }
  }
  // Keys are taken in twos.
  store<u32>(list, load<u32>(list - 4));
  return list;
}

/** Where a lane's vector lies in a packed block. Rows are interleaved two vectors at a time, which V8 can join into one. */
// @inline
function placeIn(packed: usize, lane: u32, at: usize): usize {
  return packed + LANES * (at & ~VECTOR) + 2 * VECTOR * lane + (at & VECTOR);
}

/** `heads` has the index of each of the block's four rows. */
export function packBlock(packed: usize, matrix: usize, heads: usize, width: usize): void {
  for (let lane: u32 = 0; lane < LANES; lane++) {
    const row = matrix + load<u32>(heads + 4 * lane) * width;
    for (let at: usize = 0; at < width; at += VECTOR)
      v128.store(placeIn(packed, lane, at), v128.load(row + at));
  }
}

/** The reverse for one lane, multiplied by `factor`. */
export function unpackLane(row: usize, packed: usize, lane: u32, factor: f32, width: usize): void {
  for (let at: usize = 0; at < width; at += VECTOR)
    v128.store(row + at, f32x4.mul(v128.load(placeIn(packed, lane, at)), f32x4.splat(factor)));
}
