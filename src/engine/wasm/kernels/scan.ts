/**
 * The scans of a DeltaNet, as `RecurrentKernels` states them. An item is eight lines of one head of one strand. They lie
 * side by side in scratch, two vectors for each of their `size` values. An operand at address 0 is absent.
 */
import { END, FIRST, FROM, ofRow, SHARES, TO } from './segments';
import { addTo, copy, madd, VECTOR, zero } from './simd';

const PAIR: usize = 2 * VECTOR;

/** x·vector, for each line. With `adding`, x first becomes decay·x + weights·added. The two results go to `found`. */
// prettier-ignore
// @inline
function sweep(found: usize, x: usize, size: u32, vector: usize, adding: bool, decay: v128, w0: v128, w1: v128, added: usize): void {
  // Even and odd values have sums of their own, which do not wait for one another.
  let a0 = f32x4.splat(0), a1 = a0, b0 = a0, b1 = a0;
  for (const end = x + size * PAIR; x < end; x += 2 * PAIR, vector += 8, added += 8) {
    let x0 = v128.load(x), x1 = v128.load(x, 16), y0 = v128.load(x, 32), y1 = v128.load(x, 48);
    if (adding) {
      const even = v128.load32_splat(added), odd = v128.load32_splat(added, 4);
      x0 = madd(w0, even, f32x4.mul(x0, decay)); x1 = madd(w1, even, f32x4.mul(x1, decay));
      y0 = madd(w0, odd, f32x4.mul(y0, decay)); y1 = madd(w1, odd, f32x4.mul(y1, decay));
      v128.store(x, x0); v128.store(x, x1, 16); v128.store(x, y0, 32); v128.store(x, y1, 48);
    }
    const first = v128.load32_splat(vector), second = v128.load32_splat(vector, 4);
    a0 = madd(x0, first, a0); a1 = madd(x1, first, a1); b0 = madd(y0, second, b0); b1 = madd(y1, second, b1);
  }
  v128.store(found, f32x4.add(a0, b0)); v128.store(found, f32x4.add(a1, b1), VECTOR);
}

/** Each operand is an address and the bytes of a row, which has all its heads. `other` is the reads, or going back the weights. */
// prettier-ignore
export function scan(
  begin: u32, end: u32, scratch: usize, isBack: bool,
  other: usize, otherRow: usize, targets: usize, targetRow: usize,
  probes: usize, probeRow: usize, directions: usize, directionRow: usize, readers: usize, readerRow: usize,
  probed: usize, amounts: usize, decays: usize, strengths: usize, rateRow: usize,
  states: usize, walk: usize, heads: u32, size: u32, lines: u32,
): void {
  const x = scratch + PAIR, one = f32x4.splat(1), blocks = lines / 8, resultRow = 4 * heads * lines;
  for (let item = begin; item < end; item++) {
    const strand = item / blocks / heads, head = (item / blocks) % heads;
    const line = 4 * head * lines + (item % blocks) * PAIR, vector = 4 * head * size;
    const ownOther = other + (line % otherRow), ownTargets = targets + (line % max(1, targetRow));
    const ownProbes = probes + (vector % probeRow), ownDirections = directions + (vector % directionRow), ownReaders = readers + (vector % readerRow);
    const ownStates = states + 4 * head * size * lines + (item % blocks) * PAIR, stateBytes = resultRow * size;
    const firstSegment = ofRow(walk, strand, FIRST), endSegment = ofRow(walk, strand, END);
    for (let turn = firstSegment; turn < endSegment; turn++) {
      const segment = isBack ? endSegment - 1 - (turn - firstSegment) : turn;
      const start = ofRow(walk, segment, isBack ? TO : FROM), finish = ofRow(walk, segment, isBack ? FROM : TO);
      if (!start) zero(x, size * PAIR);
      else for (let at: u32 = 0; at < size; at++) copy(x + at * PAIR, ownStates + (start - 1) * stateBytes + 4 * at * lines, PAIR);

      const first = ofRow(walk, segment, FIRST), last = ofRow(walk, segment, END) - 1;
      for (let step = first; step <= last; step++) {
        const row = isBack ? last - (step - first) : step, own = ownOther + row * otherRow, results = row * resultRow + line;
        const decay = v128.load32_splat(decays + row * rateRow + 4 * head), probe = ownProbes + row * probeRow;
        if (isBack) sweep(scratch, x, size, probe, true, one, v128.load(own), v128.load(own, VECTOR), ownReaders + row * readerRow);
        else sweep(scratch, x, size, probe, false, one, one, one, 0);
        const faded = isBack ? one : decay, p0 = f32x4.mul(v128.load(scratch), faded), p1 = f32x4.mul(v128.load(scratch, VECTOR), faded);
        v128.store(probed + results, p0); v128.store(probed + results, p1, VECTOR);

        let w0 = f32x4.splat(0), w1 = w0;
        if (targets) { w0 = v128.load(ownTargets + row * targetRow); w1 = v128.load(ownTargets + row * targetRow, VECTOR); }
        if (strengths) {
          const strength = v128.load32_splat(strengths + row * rateRow + 4 * head);
          w0 = f32x4.mul(strength, f32x4.sub(w0, p0)); w1 = f32x4.mul(strength, f32x4.sub(w1, p1));
        }
        if (amounts) { v128.store(amounts + results, w0); v128.store(amounts + results, w1, VECTOR); }
        if (isBack) { w0 = f32x4.mul(w0, decay); w1 = f32x4.mul(w1, decay); }
        sweep(isBack ? scratch : own, x, size, ownReaders + row * readerRow, true, decay, w0, w1, ownDirections + row * directionRow);
      }

      const adds = isBack && ofRow(walk, segment, SHARES);
      if (finish) for (let at: u32 = 0; at < size; at++) {
        const to = ownStates + (finish - 1) * stateBytes + 4 * at * lines, from = x + at * PAIR;
        if (!adds) copy(to, from, PAIR);
        else { addTo(to, v128.load(from)); addTo(to + VECTOR, v128.load(from, VECTOR)); }
      }
    }
  }
}
