/**
 * The streamed softmax. Spans of 64 logits are summarised in parallel, and then one thread for each row folds the
 * summaries in order. That needs no barrier, and no loop is long.
 */
import { SOFTMAX, type Choice, type LogitChunk } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { overVectors } from './rows';

const SPAN = 64;

export function spansOf({ count }: LogitChunk): number {
  return Math.ceil(count / SPAN);
}

const MASK = /* wgsl */ `
let id = u.firstId + 4u * column;
let bits = vec4u(load_masks(load_index(row, 0u), id / 32u) >> (id % 32u)) & vec4u(1, 2, 4, 8);
store_logits(row, column, select(load_logits(row, column), vec4f(LOWEST), bits == vec4u(0)));`;

export function maskLogits(logits: Matrix, masks: Matrix, index: Matrix, firstId: number): Launch {
  const bindings = { logits: writes(logits), masks: reads(masks, 'u32'), index: reads(index, 'u32') };
  return { name: 'maskLogits', bindings, ...overVectors(logits, MASK, { firstId }) };
}

const SUMMARISE = /* wgsl */ `
fn scaled(row: u32, vector: u32) -> vec4f {
  let real = 4u * vector + vec4u(0, 1, 2, 3) < vec4u(u.count);
  return select(vec4f(LOWEST), load_logits(row, vector) * u.inverseTemperature, real);
}

// A summary is (max, Σ exp(z − max), Σ exp(z − max)·(z − max), where the max is).
fn run(item: u32) {
  let row = item / u.spans;
  let span = item % u.spans;
  let first = span * ${SPAN / 4}u;
  let end = min(first + ${SPAN / 4}u, (u.count + 3u) / 4u);
  var peak = LOWEST;
  var peakAt = 0u;
  for (var i = first; i < end; i++) {
    let z = scaled(row, i);
    let best = max(max(z.x, z.y), max(z.z, z.w));
    if (best > peak) {
      peak = best;
      peakAt = 4u * i + select(select(select(3u, 2u, z.z == best), 1u, z.y == best), 0u, z.x == best);
    }
  }
  var masses = vec4f(0);
  var moments = vec4f(0);
  for (var i = first; i < end; i++) {
    let shifted = scaled(row, i) - peak;
    let mass = safeExp4(shifted);
    masses += mass;
    moments += mass * shifted;
  }
  store_summaries(row, span, vec4f(peak, sumLanes(masses), sumLanes(moments), f32(peakAt)));
}`;

/** Each sets `column`, or leaves it past the end to keep the token chosen so far. */
const CHOOSE: Record<Choice, string> = {
  given: 'column = u32(load_cues(row, 0u)) - u.firstId;',
  greedy: 'if (chunkPeak > oldPeak) { column = chunkPeakAt; }',
  sampled: /* wgsl */ `
  // The token is replaced with probability chunkMass / sum, which in the end is exact for every token.
  // It is found by cumulative sum. Rounding may run past the end, but never onto a token of mass 0.
  let threshold = load_cues(row, 0u) * sum;
  if (threshold <= chunkMass) {
    var span = 0u;
    var before = 0.0;
    var total = 0.0;
    for (var i = 0u; i < u.spans && total <= threshold; i++) {
      let summary = load_summaries(row, i);
      let mass = summary.y * safeExp(summary.x - peak);
      if (mass > 0.0) { span = i; before = total; }
      total += mass;
    }
    for (var i = span * ${SPAN}u; i < min((span + 1u) * ${SPAN}u, u.count) && before <= threshold; i++) {
      let mass = safeExp(load_logits(row, i) * u.inverseTemperature - peak);
      if (mass > 0.0) { column = i; }
      before += mass;
    }
  }`,
};

const fold = (choice: Choice): string => /* wgsl */ `
fn run(row: u32) {
  var chunkPeak = LOWEST;
  var chunkPeakAt = 0u;
  for (var i = 0u; i < u.spans; i++) {
    let summary = load_summaries(row, i);
    if (summary.x > chunkPeak) { chunkPeak = summary.x; chunkPeakAt = u32(summary.w); }
  }
  let oldPeak = select(LOWEST, load_softmax(row, ${SOFTMAX.max}u), u.firstId > 0u);
  let peak = max(oldPeak, chunkPeak);

  var chunkMass = 0.0;
  var moment = 0.0;
  for (var i = 0u; i < u.spans; i++) {
    let summary = load_summaries(row, i);
    let shift = summary.x - peak;
    chunkMass += safeExp(shift) * summary.y;
    moment += safeExp(shift) * (summary.z + shift * summary.y);
  }
  var sum = chunkMass;
  if (u.firstId > 0u) {
    let shift = oldPeak - peak;
    let oldSum = load_softmax(row, ${SOFTMAX.sum}u);
    sum += safeExp(shift) * oldSum;
    moment += safeExp(shift) * (load_softmax(row, ${SOFTMAX.moment}u) + shift * oldSum);
  }
  store_softmax(row, ${SOFTMAX.max}u, peak);
  store_softmax(row, ${SOFTMAX.sum}u, sum);
  store_softmax(row, ${SOFTMAX.moment}u, moment);

  var column = u.count;
  ${CHOOSE[choice]}
  if (column < u.count) {
    store_softmax(row, ${SOFTMAX.chosenLogit}u, load_logits(row, column) * u.inverseTemperature);
    store_softmax(row, ${SOFTMAX.chosenId}u, f32(u.firstId + column));
  }
}`;

/** `summaries` is scratch: [rows, 4 × spans]. */
export function foldLogits(chunk: LogitChunk, choice: Choice, cues: Matrix, summaries: Matrix): Launch[] {
  const { logits, softmax, firstId, count, inverseTemperature } = chunk;
  const spans = spansOf(chunk);
  const shared = {
    integers: { firstId, count, spans },
    floats: { inverseTemperature },
    cost: 32 * logits.rows * count,
  };
  const summarising = { summaries: writes(summaries), logits: reads(logits) };
  const folding = {
    softmax: writes(softmax, 'f32'),
    summaries: reads(summaries),
    logits: reads(logits, 'f32'),
    cues: reads(cues, 'f32'),
  };
  return [
    {
      ...shared,
      name: 'summarise',
      bindings: summarising,
      items: logits.rows * spans,
      code: () => SUMMARISE,
    },
    { ...shared, name: `fold ${choice}`, bindings: folding, items: logits.rows, code: () => fold(choice) },
  ];
}

const BACKWARD = /* wgsl */ `
  // The gradient of log p(chosen) for a logit is ([it is chosen] − p) / temperature.
  let columns = 4u * column + vec4u(0, 1, 2, 3);
  let shifted = load_logits(row, column) * u.inverseTemperature - load_softmax(row, ${SOFTMAX.max}u);
  let p = safeExp4(shifted) / load_softmax(row, ${SOFTMAX.sum}u);
  let chosen = vec4f(columns + u.firstId == vec4u(u32(load_softmax(row, ${SOFTMAX.chosenId}u))));
  let gradient = (chosen - p) * load_weights(row, 0u) * u.inverseTemperature;
  store_logits(row, column, select(vec4f(0), gradient, columns < vec4u(u.count)));`;

export function logitsBackward(chunk: LogitChunk, weights: Matrix): Launch {
  const { logits, softmax, firstId, count, inverseTemperature } = chunk;
  return {
    name: 'logitsBackward',
    bindings: { logits: writes(logits), softmax: reads(softmax, 'f32'), weights: reads(weights, 'f32') },
    floats: { inverseTemperature },
    ...overVectors(logits, BACKWARD, { firstId, count }),
  };
}
