/** LoRA's two halves, as parts of other kernels. Lengths and places are in vectors. */
import type { Lowering } from '../../accelerator';
import type { Projection } from '../../backend';
import { matrixOver } from '../../matrix';
import { reads, unrolled, writes, type Launch } from '../shader';

export type Operands = Required<Pick<Launch, 'bindings' | 'integers' | 'floats'>>;

const MOST_UPDATES = 4;

/** The second half. `weightsOf` gives four ranks of B, with a vector for each of four columns. */
export const UPDATES = /* wgsl */ `
struct Update { firstColumn: u32, endColumn: u32, firstRank: u32, ranks: u32, start: u32, scale: f32 }

fn updateOf(column: u32) -> Update {
  ${unrolled(
    MOST_UPDATES,
    (i) => `if (column >= u.firstColumn${i} && column < u.endColumn${i}) {
    return Update(u.firstColumn${i}, u.endColumn${i}, u.firstRank${i}, u.ranks${i}, u.start${i}, u.scale${i});
  }`,
  )}
  return Update();
}

fn weightsOf(update: Update, column: u32, k: u32) -> mat4x4f {
  let first = update.start + 4u * (column - update.firstColumn) * update.ranks + k;
  return mat4x4f(${unrolled(4, (i) => `updates[first + ${i}u * update.ranks]`, ', ')});
}

fn updateAt(row: u32, column: u32) -> vec4f {
  let update = updateOf(column);
  var sum = vec4f(0);
  for (var k = 0u; k < update.ranks; k++) { sum += load_low(row, update.firstRank + k) * weightsOf(update, column, k); }
  return sum * update.scale;
}`;

/** What `UPDATES` reads. */
export function updateOperands(lora: Projection['lora']): Operands {
  if (!lora) return { bindings: {}, integers: {}, floats: {} };
  const bindings = { low: reads(lora.low), updates: reads(matrixOver(lora.updates[0].b.storage, 0, 0)) };
  const [integers, floats]: Record<string, number>[] = [{}, {}];
  for (let i = 0; i < MOST_UPDATES; i++) {
    // A spare place repeats the first update, which is found before it.
    const { b, scale, firstColumn, firstRank } = lora.updates[i] ?? lora.updates[0];
    const fields = {
      firstColumn,
      endColumn: firstColumn + b.rows,
      firstRank,
      ranks: b.cols,
      start: b.offset,
    };
    for (const [field, value] of Object.entries(fields)) integers[field + i] = value / 4;
    floats[`scale${i}`] = scale;
  }
  return { bindings, integers, floats };
}

/**
 * The first half, over one stretch of a row that a team has just made and put in `made`. The stretch is the `part`-th,
 * and has `count` vectors from `first`. A product adds the parts up as it applies the update.
 */
export const lowering = (vectors: number, team: number): string => /* wgsl */ `
var<workgroup> made: array<vec4f, ${vectors}>;

fn lower(row: u32, part: u32, first: u32, count: u32, lane: u32) {
  workgroupBarrier();
  for (var rank = lane; rank < u.ranks; rank += ${team}u) {
    var sums = vec4f(0);
    for (var i = 0u; i < count; i++) { sums = fma(made[i], load_lowA(rank, first + i), sums); }
    store_lowParts(row, part * u.ranks + rank, sumLanes(sums));
  }
}`;

/** What `lowering` reads and writes. */
export const loweringOperands = (down?: Lowering): Omit<Operands, 'floats'> =>
  down
    ? {
        bindings: { lowParts: writes(down.low, 'f32'), lowA: reads(down.a) },
        integers: { ranks: down.a.rows },
      }
    : { bindings: {}, integers: {} };
