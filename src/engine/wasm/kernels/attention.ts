/**
 * Causal attention over a shared prompt and a sequence's own tokens, four keys at a time. Only one query's scores
 * exist at once, in scratch memory.
 */
import { addTo, dot, exp4, log1, LOWEST, madd, maxLane, sumLanes, VECTOR, zero } from './simd';
import { field, OWN_START, POSITION, READERS_END, SHARED_END, SHARED_START, SLOT } from './token';

/** Lists the cache offset of each slot that a token sees, padded to whole vectors, and returns its bytes. */
// @inline
function listSlots(list: usize, tokens: usize, token: u32, slotWidth: usize): usize {
  const last = field(tokens, token, SLOT);
  const sharedEnd = field(tokens, token, SHARED_END);
  let at = list;
  for (let slot = field(tokens, token, SHARED_START); slot < sharedEnd; slot++, at += 4) {
    store<u32>(at, slot * slotWidth);
  }
  for (let slot = field(tokens, token, OWN_START); slot <= last; slot++, at += 4)
    store<u32>(at, slot * slotWidth);
  v128.store(at, i32x4.splat(last * slotWidth));
  return at - list;
}

/** The dot products of `x` with four listed rows. */
// prettier-ignore
// @inline
function dot4(x: usize, rows: usize, list: usize, width: usize): v128 {
  const r0 = rows + load<u32>(list), r1 = rows + load<u32>(list, 4);
  const r2 = rows + load<u32>(list, 8), r3 = rows + load<u32>(list, 12);
  let s0 = f32x4.splat(0), s1 = s0, s2 = s0, s3 = s0;
  for (let at: usize = 0; at < width; at += VECTOR) {
    const v = v128.load(x + at);
    s0 = madd(v, v128.load(r0 + at), s0);
    s1 = madd(v, v128.load(r1 + at), s1);
    s2 = madd(v, v128.load(r2 + at), s2);
    s3 = madd(v, v128.load(r3 + at), s3);
  }
  const s01 = f32x4.add(f32x4.shuffle(s0, s1, 0, 4, 1, 5), f32x4.shuffle(s0, s1, 2, 6, 3, 7));
  const s23 = f32x4.add(f32x4.shuffle(s2, s3, 0, 4, 1, 5), f32x4.shuffle(s2, s3, 2, 6, 3, 7));
  return f32x4.add(f32x4.shuffle(s01, s23, 0, 1, 4, 5), f32x4.shuffle(s01, s23, 2, 3, 6, 7));
}

/** out += Σ weights[i]·row[i], over four listed rows. */
// prettier-ignore
// @inline
function mix4(out: usize, weights: usize, rows: usize, list: usize, width: usize): void {
  const r0 = rows + load<u32>(list), r1 = rows + load<u32>(list, 4);
  const r2 = rows + load<u32>(list, 8), r3 = rows + load<u32>(list, 12);
  const w0 = v128.load32_splat(weights), w1 = v128.load32_splat(weights, 4);
  const w2 = v128.load32_splat(weights, 8), w3 = v128.load32_splat(weights, 12);
  for (let at: usize = 0; at < width; at += VECTOR) {
    const first = madd(w1, v128.load(r1 + at), madd(w0, v128.load(r0 + at), v128.load(out + at)));
    v128.store(out + at, madd(w3, v128.load(r3 + at), madd(w2, v128.load(r2 + at), first)));
  }
}

/** row[i] += weights[i]·x, over four listed rows. */
// prettier-ignore
// @inline
function spread4(x: usize, weights: usize, rows: usize, list: usize, width: usize): void {
  const r0 = rows + load<u32>(list), r1 = rows + load<u32>(list, 4);
  const r2 = rows + load<u32>(list, 8), r3 = rows + load<u32>(list, 12);
  const w0 = v128.load32_splat(weights), w1 = v128.load32_splat(weights, 4);
  const w2 = v128.load32_splat(weights, 8), w3 = v128.load32_splat(weights, 12);
  for (let at: usize = 0; at < width; at += VECTOR) {
    const v = v128.load(x + at);
    addTo(r0 + at, f32x4.mul(w0, v));
    addTo(r1 + at, f32x4.mul(w1, v));
    addTo(r2 + at, f32x4.mul(w2, v));
    addTo(r3 + at, f32x4.mul(w3, v));
  }
}

/** Writes a query's scaled scores. The padding after them gets a score whose weight is exactly 0. */
// prettier-ignore
function scoreKeys(
  scores: usize, query: usize, keys: usize, list: usize, listBytes: usize, width: usize, scale: f32,
): void {
  for (let at: usize = 0; at < listBytes; at += VECTOR) {
    v128.store(scores + at, f32x4.mul(dot4(query, keys, list + at, width), f32x4.splat(scale)));
  }
  v128.store(scores + listBytes, f32x4.splat(LOWEST));
}

/** The address after a scratch array of `bytes` and its padding. */
// @inline
function after(array: usize, bytes: usize): usize {
  return array + (bytes & ~(VECTOR - 1)) + 2 * VECTOR;
}

/** An item is one KV head of one token. */
// prettier-ignore
export function attention(
  begin: u32, end: u32, scratch: usize,
  attended: usize, logSums: usize, queries: usize, cache: usize, tokens: usize,
  tokenCount: u32, queryHeads: u32, kvHeads: u32, width: usize, scale: f32,
): void {
  const group = queryHeads / kvHeads;
  for (let item = begin; item < end; item++) {
    const token = item % tokenCount, kvHead = item / tokenCount;
    const keys = cache + kvHead * width, values = keys + kvHeads * width;
    const bytes = listSlots(scratch, tokens, token, 2 * kvHeads * width);
    const weights = after(scratch, bytes);
    const firstHead = token * queryHeads + kvHead * group;
    for (let head = firstHead; head < firstHead + group; head++) {
      scoreKeys(weights, queries + head * width, keys, scratch, bytes, width, scale);
      let peaks = f32x4.splat(LOWEST);
      for (let at: usize = 0; at < bytes; at += VECTOR) peaks = f32x4.pmax(peaks, v128.load(weights + at));
      const peak = maxLane(peaks);
      let totals = f32x4.splat(0);
      for (let at: usize = 0; at < bytes; at += VECTOR) {
        const weight = exp4(f32x4.sub(v128.load(weights + at), f32x4.splat(peak)));
        v128.store(weights + at, weight);
        totals = f32x4.add(totals, weight);
      }
      const out = attended + head * width;
      zero(out, width);
      for (let at: usize = 0; at < bytes; at += VECTOR) mix4(out, weights + at, values, scratch + at, width);
      const total = sumLanes(totals);
      const share = f32x4.splat(1 / total);
      for (let at: usize = 0; at < width; at += VECTOR) v128.store(out + at, f32x4.mul(v128.load(out + at), share));
      store<f32>(logSums + 4 * head, peak + log1(total));
    }
  }
}

/**
 * With weights p and dp = dOut·value, a score's gradient is p·(dp − dOut·out).
 * An item is one KV head of one token. Queries of one family add to the same keys, so its first token does them all.
 */
// prettier-ignore
export function attentionBackward(
  begin: u32, end: u32, scratch: usize,
  dQueries: usize, dCache: usize, dAttended: usize,
  attended: usize, logSums: usize, queries: usize, cache: usize, tokens: usize,
  tokenCount: u32, queryHeads: u32, kvHeads: u32, width: usize, scale: f32,
): void {
  const group = queryHeads / kvHeads;
  const slotWidth = 2 * kvHeads * width;
  for (let item = begin; item < end; item++) {
    const first = item % tokenCount, kvHead = item / tokenCount;
    if (field(tokens, first, POSITION) != 0) continue;
    const keys = kvHead * width, values = keys + kvHeads * width;
    for (let token = first; token < field(tokens, first, READERS_END); token++) {
      zero(dCache + token * slotWidth + keys, width);
      zero(dCache + token * slotWidth + values, width);
      const bytes = listSlots(scratch, tokens, token, slotWidth);
      const weights = after(scratch, bytes), dScores = after(weights, bytes);
      const firstHead = token * queryHeads + kvHead * group;
      for (let head = firstHead; head < firstHead + group; head++) {
        const query = queries + head * width, dQuery = dQueries + head * width, dOut = dAttended + head * width;
        const logSum = v128.load32_splat(logSums + 4 * head);
        const expected = f32x4.splat(dot(dOut, attended + head * width, width));
        scoreKeys(weights, query, cache + keys, scratch, bytes, width, scale);
        for (let at: usize = 0; at < bytes; at += VECTOR) {
          const weight = exp4(f32x4.sub(v128.load(weights + at), logSum));
          const surprise = f32x4.sub(dot4(dOut, cache + values, scratch + at, width), expected);
          v128.store(weights + at, weight);
          v128.store(dScores + at, f32x4.mul(f32x4.mul(weight, surprise), f32x4.splat(scale)));
        }
        zero(dQuery, width);
        for (let at: usize = 0; at < bytes; at += VECTOR) {
          mix4(dQuery, dScores + at, cache + keys, scratch + at, width);
          spread4(query, dScores + at, dCache + keys, scratch + at, width);
          spread4(dOut, weights + at, dCache + values, scratch + at, width);
        }
      }
    }
  }
}
