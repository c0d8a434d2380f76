/**
 * Causal attention along each token's path. Only one block's scores exist at once, in scratch memory.
 * `plane` is the bytes of one head's keys in the cache.
 */
import { dots, mix, spread } from './blockProducts';
import { attendAlone } from './oneQuery';
import { LANES, lanesOf, listKeys, packBlock, unpackLane } from './queryBlock';
import { dot, exp4, log1, LOWEST, VECTOR, zero } from './simd';
import { field, PATH, POSITION, READERS_END } from './token';

/** Scratch starts with three numbers for each lane. Packed blocks follow, then the list of keys, and then scores. */
const HEADS: usize = 0;
const FIRST: usize = 16;
const SECOND: usize = 32;
const PACKED: usize = 64;

/** `mix` and `spread` go over their rows several times, so they take this many bytes of list, which stay in cache. */
const STRETCH: usize = 4 * 48;

/** Notes which head of which token each lane is. Spare lanes repeat the last. */
// @inline
function noteHeads(heads: usize, first: u32, end: u32, kvHead: u32, queryHeads: u32, group: u32): void {
  for (let lane: u32 = 0; lane < LANES; lane++) {
    const query = min(first + lane, end - 1);
    store<u32>(heads + 4 * lane, (query / group) * queryHeads + kvHead * group + (query % group));
  }
}

/** An aligned address after an array that ends at `end`, leaving room for its one spare entry. */
// @inline
function after(end: usize): usize {
  return (end + 2 * VECTOR) & ~(VECTOR - 1);
}

/** Turns dot products into exp(score − peak), and stores each lane's peak and total. */
function exponentiate(
  weights: usize,
  peaksAt: usize,
  totalsAt: usize,
  list: usize,
  listEnd: usize,
  scale: f32,
): void {
  const lowest = f32x4.splat(LOWEST);
  let peaks = lowest;
  let end = weights;
  for (let entry = list; entry < listEnd; entry += 4, end += VECTOR) {
    const scores = v128.bitselect(f32x4.mul(v128.load(end), f32x4.splat(scale)), lowest, lanesOf(entry));
    v128.store(end, scores);
    peaks = f32x4.pmax(peaks, scores);
  }
  let totals = f32x4.splat(0);
  for (let at = weights; at < end; at += VECTOR) {
    const weight = exp4(f32x4.sub(v128.load(at), peaks));
    v128.store(at, weight);
    totals = f32x4.add(totals, weight);
  }
  v128.store(peaksAt, peaks);
  v128.store(totalsAt, totals);
}

/** Whether two tokens have less than two thirds of the shorter path in common. A block would then be mostly idle. */
// @inline
function partEarly(tokens: usize, paths: usize, a: u32, b: u32): bool {
  const at = paths + 4 * ((2 * min(field(tokens, a, POSITION), field(tokens, b, POSITION))) / 3);
  return load<u32>(at + 4 * field(tokens, a, PATH)) != load<u32>(at + 4 * field(tokens, b, PATH));
}

/** An item is one block of queries of one KV head. */
// prettier-ignore
export function attention(
  begin: u32, end: u32, scratch: usize,
  attended: usize, logSums: usize, queries: usize, cache: usize, tokens: usize, paths: usize,
  tokenCount: u32, queryHeads: u32, kvHeads: u32, width: usize, plane: usize, scale: f32, isWide: bool,
): void {
  const group = queryHeads / kvHeads, blocks = (tokenCount * group + LANES - 1) / LANES;
  const heads = scratch + HEADS, peaks = scratch + FIRST, totals = scratch + SECOND;
  const packed = scratch + PACKED, list = packed + LANES * width;
  for (let item = begin; item < end; item++) {
    const kvHead = item / blocks, first = (item % blocks) * LANES, last = min(first + LANES, tokenCount * group);
    const keys = cache + kvHead * plane, values = keys + kvHeads * plane;
    noteHeads(heads, first, last, kvHead, queryHeads, group);
    if (last - first == 1 || partEarly(tokens, paths, first / group, (last - 1) / group)) {
      for (let query = first; query < last; query++) {
        const head = load<u32>(heads + 4 * (query - first)), own = head * width;
        const path = paths + 4 * field(tokens, query / group, PATH), pathEnd = path + 4 * field(tokens, query / group, POSITION);
        store<f32>(logSums + 4 * head, attendAlone(attended + own, queries + own, keys, values, path, pathEnd, list, width, scale));
      }
      continue;
    }
    const listEnd = listKeys(list, tokens, paths, first, last, group, width), weights = after(listEnd);
    packBlock(packed, queries, heads, width);
    dots(weights, packed, keys, list, listEnd, width);
    exponentiate(weights, peaks, totals, list, listEnd, scale);
    zero(packed, LANES * width);
    for (let from = list; from < listEnd; from += STRETCH)
      mix(packed, weights + LANES * (from - list), values, from, min(from + STRETCH, listEnd), width, isWide);
    for (let lane: u32 = 0; lane < last - first; lane++) {
      const head = load<u32>(heads + 4 * lane), total = load<f32>(totals + 4 * lane);
      unpackLane(attended + head * width, packed, lane, 1 / total, width);
      store<f32>(logSums + 4 * head, load<f32>(peaks + 4 * lane) + log1(total));
    }
  }
}

/** Turns dot products into weights p, and dp = dOut·value into each product's gradient, scale·p·(dp − expected). */
// prettier-ignore
function differentiate(
  weights: usize, dScores: usize, logSums: v128, expected: v128, list: usize, listEnd: usize, scale: f32,
): void {
  const scales = f32x4.splat(scale);
  for (; list < listEnd; list += 4, weights += VECTOR, dScores += VECTOR) {
    const weight = v128.and(exp4(f32x4.sub(f32x4.mul(v128.load(weights), scales), logSums)), lanesOf(list));
    v128.store(weights, weight);
    v128.store(dScores, f32x4.mul(f32x4.mul(weight, f32x4.sub(v128.load(dScores), expected)), scales));
  }
}

/** An item is one KV head of one token. The queries of a tree add to the same keys, so its root does them all. */
// prettier-ignore
export function attentionBackward(
  begin: u32, end: u32, scratch: usize,
  dQueries: usize, dCache: usize, dAttended: usize,
  attended: usize, logSums: usize, queries: usize, cache: usize, tokens: usize, paths: usize,
  tokenCount: u32, queryHeads: u32, kvHeads: u32, width: usize, plane: usize, scale: f32, isWide: bool,
): void {
  const group = queryHeads / kvHeads, block = LANES * width;
  const heads = scratch + HEADS, ownLogSums = scratch + FIRST, expected = scratch + SECOND;
  const ownQueries = scratch + PACKED, dOuts = ownQueries + block, ownDQueries = dOuts + block;
  const weights = ownDQueries + block, dScores = weights + LANES * STRETCH, list = dScores + LANES * STRETCH;
  for (let item = begin; item < end; item++) {
    const root = item % tokenCount, kvHead = item / tokenCount;
    if (field(tokens, root, POSITION) != 0) continue;
    const keys = kvHead * plane, values = keys + kvHeads * plane, treeEnd = field(tokens, root, READERS_END);
    zero(dCache + keys + root * width, (treeEnd - root) * width);
    zero(dCache + values + root * width, (treeEnd - root) * width);
    for (let first = root * group; first < treeEnd * group; first += LANES) {
      const last = min(first + LANES, treeEnd * group);
      const listEnd = listKeys(list, tokens, paths, first, last, group, width);
      noteHeads(heads, first, last, kvHead, queryHeads, group);
      packBlock(ownQueries, queries, heads, width);
      packBlock(dOuts, dAttended, heads, width);
      zero(ownDQueries, block);
      for (let at: usize = 0; at < VECTOR; at += 4) {
        const head = load<u32>(heads + at);
        store<f32>(ownLogSums + at, load<f32>(logSums + 4 * head));
        store<f32>(expected + at, dot(dAttended + head * width, attended + head * width, width));
      }
      for (let from = list; from < listEnd; from += STRETCH) {
        const to = min(from + STRETCH, listEnd);
        dots(weights, ownQueries, cache + keys, from, to, width);
        dots(dScores, dOuts, cache + values, from, to, width);
        differentiate(weights, dScores, v128.load(ownLogSums), v128.load(expected), from, to, scale);
        mix(ownDQueries, dScores, cache + keys, from, to, width, isWide);
        spread(dCache + keys, dScores, ownQueries, from, to, width);
        spread(dCache + values, weights, dOuts, from, to, width);
      }
      for (let lane: u32 = 0; lane < last - first; lane++)
        unpackLane(dQueries + load<u32>(heads + 4 * lane) * width, ownDQueries, lane, 1, width);
    }
  }
}
