/** The streamed softmax. A team folds one row of a chunk, and each of its threads has a stretch of that row. */
import { SOFTMAX, TOKEN, type Choice, type LogitChunk } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { inTeams } from '../team';
import type { Variants } from '../variants';
import { overVectors } from './rows';

const MASK = /* wgsl */ `
let id = u.firstId + 4u * column;
let bits = vec4u(load_masks(load_index(row, 0u), id / 32u) >> (id % 32u)) & vec4u(1, 2, 4, 8);
store_logits(row, column, select(load_logits(row, column), vec4f(LOWEST), bits == vec4u(0)));`;

export function maskLogits(logits: Matrix, masks: Matrix, index: Matrix, firstId: number): Launch {
  const bindings = { logits: writes(logits), masks: reads(masks, 'u32'), index: reads(index, 'u32') };
  return { name: 'maskLogits', bindings, ...overVectors(logits, MASK, { firstId }) };
}

const SCALED = /* wgsl */ `
fn scaled(row: u32, vector: u32) -> vec4f {
  let real = 4u * vector + vec4u(0, 1, 2, 3) < vec4u(u.count);
  return select(vec4f(LOWEST), load_logits(row, vector) * u.inverseTemperature, real);
}`;

/** Each sets `column` in one thread, or in none, to keep the token chosen so far. */
const CHOOSE: Record<Choice, string> = {
  given: 'if (lane == 0u) { column = u32(load_cues(row, 0u)) - u.firstId; }',
  greedy: /* wgsl */ `
  let earliest = -teamMax(-f32(select(u.count, ownPeakAt, ownPeak == chunkPeak)), lane);
  if (lane == 0u && chunkPeak > oldPeak) { column = u32(earliest); }`,
  sampled: /* wgsl */ `
  // The token is replaced with probability chunkMass / sum, which in the end is exact for every token.
  // It is found by cumulative sum. Rounding may run past the end, but never onto a token of mass 0.
  let threshold = load_cues(row, 0u) * sum;
  var before = sums.x;
  let owner = teamMax(select(-1.0, f32(lane), ownMass > 0.0 && before <= threshold), lane);
  if (threshold <= sums.y && owner == f32(lane)) {
    for (var i = first; i < end && before <= threshold; i++) {
      let mass = safeExp4(scaled(row, i) - peak);
      for (var j = 0u; j < 4u; j++) {
        if (mass[j] > 0.0 && before <= threshold) { column = 4u * i + j; }
        before += mass[j];
      }
    }
  }`,
};

const fold = (choice: Choice): string => /* wgsl */ `${SCALED}
fn share(row: u32, lane: u32) {
  let vectors = (u.count + 3u) / 4u;
  let stretch = (vectors + TEAM - 1u) / TEAM;
  let first = lane * stretch;
  let end = min(first + stretch, vectors);
  var ownPeak = LOWEST;
  var ownPeakAt = 0u;
  for (var i = first; i < end; i++) {
    let z = scaled(row, i);
    let best = maxLane(z);
    if (best > ownPeak) {
      ownPeak = best;
      ownPeakAt = 4u * i + select(select(select(3u, 2u, z.z == best), 1u, z.y == best), 0u, z.x == best);
    }
  }
  let chunkPeak = teamMax(ownPeak, lane);
  let isFirst = u.firstId == 0u;
  let oldPeak = select(load_softmax(row, ${SOFTMAX.max}u), LOWEST, isFirst);
  let oldSum = select(load_softmax(row, ${SOFTMAX.sum}u), 0.0, isFirst);
  let oldMoment = select(load_softmax(row, ${SOFTMAX.moment}u), 0.0, isFirst);
  let peak = max(oldPeak, chunkPeak);

  var masses = vec4f(0);
  var moments = vec4f(0);
  for (var i = first; i < end; i++) {
    let shifted = scaled(row, i) - peak;
    let mass = safeExp4(shifted);
    masses += mass;
    moments += mass * shifted;
  }
  let ownMass = sumLanes(masses);
  let sums = teamSums(ownMass, lane);
  let shift = oldPeak - peak;
  let kept = select(safeExp(shift), 1.0, shift == 0.0);
  let sum = sums.y + kept * oldSum;
  let moment = teamSums(sumLanes(moments), lane).y + kept * (oldMoment + shift * oldSum);

  var column = u.count;
  ${CHOOSE[choice]}
  teamWait();
  if (lane == 0u) {
    store_softmax(row, ${SOFTMAX.max}u, peak);
    store_softmax(row, ${SOFTMAX.sum}u, sum);
    store_softmax(row, ${SOFTMAX.moment}u, moment);
    store_softmax(row, ${SOFTMAX.kept}u, kept);
  }
  if (column < u.count) {
    store_softmax(row, ${SOFTMAX.chosenLogit}u, scaled(row, column / 4u)[column % 4u]);
    store_softmax(row, ${SOFTMAX.chosenId}u, f32(u.firstId + column));
  }
}`;

export function foldLogits(chunk: LogitChunk, choice: Choice, cues: Matrix, variants: Variants): Launch {
  const { logits, softmax, firstId, count, inverseTemperature } = chunk;
  return {
    ...inTeams(`fold ${choice}`, 128, variants, () => fold(choice)),
    bindings: { softmax: writes(softmax, 'f32'), logits: reads(logits), cues: reads(cues, 'f32') },
    integers: { firstId, count },
    floats: { inverseTemperature },
    items: logits.rows,
    cost: 32 * logits.rows * count,
  };
}

const FEED = /* wgsl */ `
fn run(token: u32) {
  let row = load_tokens(token, ${TOKEN.id}u);
  store_tokens(token, ${TOKEN.id}u, u32(load_softmax(row, ${SOFTMAX.chosenId}u)));
}`;

export function feedIds(tokens: Matrix, softmax: Matrix): Launch {
  const bindings = { tokens: writes(tokens, 'u32'), softmax: reads(softmax, 'f32') };
  return { name: 'feedIds', bindings, items: tokens.rows, cost: 64 * tokens.rows, code: () => FEED };
}

const MASSES = /* wgsl */ `
  let columns = 4u * column + vec4u(0, 1, 2, 3);
  let shifted = load_logits(row, column) * u.inverseTemperature - load_softmax(row, ${SOFTMAX.max}u);
  let mass = select(vec4f(0), safeExp4(shifted), columns < vec4u(u.count));`;

function overLogits(name: string, body: string, chunk: LogitChunk, inputs: Launch['bindings'] = {}): Launch {
  const { logits, softmax, firstId, count, inverseTemperature } = chunk;
  return {
    name,
    bindings: { logits: writes(logits), softmax: reads(softmax, 'f32'), ...inputs },
    floats: { inverseTemperature },
    ...overVectors(logits, MASSES + body, { firstId, count }),
  };
}

export const logitsToMasses = (chunk: LogitChunk): Launch =>
  overLogits('logitsToMasses', 'store_logits(row, column, mass);', chunk);

const BACKWARD = /* wgsl */ `
  // The gradient of log p(chosen) for a logit is ([it is chosen] − p) / temperature.
  let p = mass / load_softmax(row, ${SOFTMAX.sum}u);
  let chosen = vec4f(columns + u.firstId == vec4u(u32(load_softmax(row, ${SOFTMAX.chosenId}u))));
  store_logits(row, column, (chosen - p) * load_weights(row, 0u) * u.inverseTemperature);`;

export const logitsBackward = (chunk: LogitChunk, weights: Matrix): Launch =>
  overLogits('logitsBackward', BACKWARD, chunk, { weights: reads(weights, 'f32') });
