/** The streamed softmax, one chunk of the vocabulary at a time. An item is a row. */
import { exp1, exp4, LOWEST, madd, maxLane, sumLanes, VECTOR } from './simd';

/** A row of the `softmax` matrix. `SOFTMAX` in backend.ts describes it. */
const STATE: usize = 32;
const MAX: usize = 0;
const SUM: usize = 4;
const MOMENT: usize = 8;
const CHOSEN_LOGIT: usize = 12;
const CHOSEN_ID: usize = 16;
const KEPT: usize = 20;

const GIVEN = 0;
const SAMPLED = 1;

// prettier-ignore
export function maskLogits(
  begin: u32, end: u32, _scratch: usize,
  logits: usize, columns: u32, masks: usize, maskStride: usize, index: usize, firstId: u32,
): void {
  for (let item = begin; item < end; item++) {
    const mask = masks + load<u32>(index + 4 * item) * maskStride;
    for (let column: u32 = 0; column < columns; column++) {
      const id = firstId + column;
      if (!((load<u8>(mask + (id >> 3)) >> <u8>(id & 7)) & 1)) store<f32>(logits + 4 * (item * columns + column), LOWEST);
    }
  }
}

/** Writes the logits to `row` with the temperature applied and the padding ruled out, and returns the largest. */
function scaleRow(row: usize, logits: usize, width: usize, count: u32, inverseTemperature: f32): f32 {
  for (let at: usize = 0; at < width; at += VECTOR) {
    v128.store(row + at, f32x4.mul(v128.load(logits + at), f32x4.splat(inverseTemperature)));
  }
  for (let at: usize = 4 * count; at < width; at += 4) store<f32>(row + at, LOWEST);
  let peaks = f32x4.splat(LOWEST);
  for (let at: usize = 0; at < width; at += VECTOR) peaks = f32x4.pmax(peaks, v128.load(row + at));
  return maxLane(peaks);
}

/** The column at which the running sum of `masses` passes `threshold`. Rounding never picks one of mass 0. */
function columnAt(masses: usize, count: u32, threshold: f32): i32 {
  let chosen = -1;
  let total: f64 = 0;
  for (let column: u32 = 0; column < count && total <= threshold; column++) {
    const mass = load<f32>(masses + 4 * column);
    if (mass > 0) chosen = column;
    total += mass;
  }
  return chosen;
}

function columnOf(row: usize, count: u32, logit: f32): i32 {
  for (let column: u32 = 0; column < count; column++) if (load<f32>(row + 4 * column) == logit) return column;
  return -1;
}

// prettier-ignore
export function foldLogits(
  begin: u32, end: u32, scratch: usize,
  logits: usize, width: usize, softmax: usize, firstId: u32, count: u32, inverseTemperature: f32,
  cues: usize, cueStride: usize, choice: i32,
): void {
  for (let item = begin; item < end; item++) {
    const row = scratch + width, state = softmax + item * STATE;
    const chunkPeak = scaleRow(row, logits + item * width, width, count, inverseTemperature);
    const oldPeak = firstId ? load<f32>(state, MAX) : LOWEST;
    const peak = max(oldPeak, chunkPeak);

    let masses = f32x4.splat(0), moments = masses;
    for (let at: usize = 0; at < width; at += VECTOR) {
      const shifted = f32x4.sub(v128.load(row + at), f32x4.splat(peak));
      const mass = exp4(shifted);
      v128.store(scratch + at, mass);
      masses = f32x4.add(masses, mass);
      moments = madd(mass, shifted, moments);
    }
    const chunkMass = sumLanes(masses);
    let sum = chunkMass, moment = sumLanes(moments);
    if (firstId) {
      const shift = oldPeak - peak, oldSum = load<f32>(state, SUM);
      store<f32>(state, exp1(shift), KEPT);
      sum += exp1(shift) * oldSum;
      moment += exp1(shift) * (load<f32>(state, MOMENT) + shift * oldSum);
    }
    store<f32>(state, peak, MAX);
    store<f32>(state, sum, SUM);
    store<f32>(state, moment, MOMENT);

    // A sampled token is replaced with probability chunkMass / sum, which in the end is exact for every token.
    const cue = load<f32>(cues + item * cueStride);
    let column = -1;
    if (choice == GIVEN) column = <i32>cue - firstId;
    else if (choice == SAMPLED) column = cue * sum <= chunkMass ? columnAt(scratch, count, cue * sum) : -1;
    else if (chunkPeak > oldPeak) column = columnOf(row, count, chunkPeak);
    if (<u32>column >= count) continue;
    store<f32>(state, load<f32>(row + 4 * column), CHOSEN_LOGIT);
    store<f32>(state, <f32>(firstId + column), CHOSEN_ID);
  }
}

/** Overwrites a row of logits with factor·exp(z − max). */
function weighRow(
  row: usize,
  width: usize,
  count: u32,
  inverseTemperature: f32,
  peak: f32,
  factor: f32,
): void {
  scaleRow(row, row, width, count, inverseTemperature);
  const peaks = f32x4.splat(peak),
    factors = f32x4.splat(factor);
  for (const end = row + width; row < end; row += 2 * VECTOR) {
    const first = exp4(f32x4.sub(v128.load(row), peaks)),
      second = exp4(f32x4.sub(v128.load(row, VECTOR), peaks));
    v128.store(row, f32x4.mul(first, factors));
    v128.store(row, f32x4.mul(second, factors), VECTOR);
  }
}

// prettier-ignore
export function logitsToMasses(
  begin: u32, end: u32, _scratch: usize,
  logits: usize, width: usize, softmax: usize, _firstId: u32, count: u32, inverseTemperature: f32,
): void {
  for (let item = begin; item < end; item++)
    weighRow(logits + item * width, width, count, inverseTemperature, load<f32>(softmax + item * STATE, MAX), 1);
}

/** The gradient of log p(chosen) for a logit is ([it is chosen] − p) / temperature. */
// prettier-ignore
export function logitsBackward(
  begin: u32, end: u32, _scratch: usize,
  logits: usize, width: usize, softmax: usize, firstId: u32, count: u32, inverseTemperature: f32, weights: usize,
): void {
  for (let item = begin; item < end; item++) {
    const row = logits + item * width, state = softmax + item * STATE;
    const weight = load<f32>(weights + 4 * item) * inverseTemperature;
    weighRow(row, width, count, inverseTemperature, load<f32>(state, MAX), -weight / load<f32>(state, SUM));
    const column = <u32>load<f32>(state, CHOSEN_ID) - firstId;
    if (column < count) store<f32>(row + 4 * column, load<f32>(row + 4 * column) + weight);
  }
}
