/** Products that stage their operands in workgroup memory, so that each is read from storage once for many threads. */
import type { Matmul } from '../../../backend';
import { unrolled } from '../../shader';

export const STAGED_TEAM = 128;

/** A team is `down` × `across` threads, and each has `tall` pairs of blocks. */
export type TileShape = Record<'tall' | 'down' | 'across', number>;

/**
 * Stages 16 steps of depth at a time, and fetches the next 16 while it works on those. A staged block is four vectors
 * that lie far apart, so that neighbouring threads read neighbouring vectors.
 */
export function inWorkgroup(form: Matmul['form'], { tall, down, across }: TileShape): string {
  const [team, ofA, ofB] = [down * across, tall * down, 2 * across];
  const fetches = (4 * (ofA + ofB)) / team;
  const eachFetch = (line: (f: number, at: string) => string): string =>
    unrolled(fetches, (f) => line(f, `lane + ${f * team}u`));
  // Neighbouring threads fetch along the direction in which the operand is stored.
  const placeIn = (blocks: number, alongDepth: boolean, at: string): string =>
    alongDepth ? `vec2u(${at} / 4u, ${at} % 4u)` : `vec2u(${at} % ${blocks}u, ${at} / ${blocks}u)`;
  const staged = (tile: string, blocks: number, at: string): string =>
    `mat4x4f(${unrolled(4, (i) => `${tile}[${4 * blocks}u * k + ${i * blocks}u + ${at}]`, ', ')})`;
  return /* wgsl */ `
var<workgroup> tileOfA: array<vec4f, ${16 * ofA}>;
var<workgroup> tileOfB: array<vec4f, ${16 * ofB}>;

// Which block of rows or columns a fetch is for, and which of the four blocks of depth.
fn placeOf(at: u32) -> vec2u {
  return select(${placeIn(ofB, form === 'NT', `(at - ${4 * ofA}u)`)}, ${placeIn(ofA, form !== 'TN', 'at')}, at < ${4 * ofA}u);
}

fn fetch(at: u32, firstRow: u32, firstPair: u32, first: u32) -> mat4x4f {
  let place = placeOf(at);
  let k = first + place.y;
  if (4u * k >= u.depth) { return mat4x4f(); }
  if (at < ${4 * ofA}u) { return blockOfA(min(firstRow + place.x, (u.rows - 1u) / 4u), k); }
  return blockOfB(k, columnOf(firstPair + place.x / 2u, place.x % 2u));
}

fn stage(at: u32, values: mat4x4f) {
  let place = placeOf(at);
  if (at < ${4 * ofA}u) {
    ${unrolled(4, (i) => `tileOfA[${4 * ofA}u * place.y + ${i * ofA}u + place.x] = values[${i}];`)}
  } else {
    let column = place.x % 2u * ${across}u + place.x / 2u;
    ${unrolled(4, (i) => `tileOfB[${4 * ofB}u * place.y + ${i * ofB}u + column] = values[${i}];`)}
  }
}

fn run(item: u32, lane: u32) {
  let firstRow = ${ofA}u * (item / u.tilesAcross);
  let firstPair = ${across}u * (item % u.tilesAcross);
  let row = lane / ${across}u;
  let pair = lane % ${across}u;
  ${unrolled(tall, (i) => `var left${i} = mat4x4f(); var right${i} = mat4x4f();`)}
  ${eachFetch((f, at) => `var next${f} = fetch(${at}, firstRow, firstPair, 0u);`)}
  for (var first = 0u; 4u * first < u.depth; first += 4u) {
    ${eachFetch((f, at) => `stage(${at}, next${f});`)}
    workgroupBarrier();
    ${eachFetch((f, at) => `next${f} = fetch(${at}, firstRow, firstPair, first + 4u);`)}
    for (var k = 0u; k < 4u; k++) {
      let y0 = ${staged('tileOfB', ofB, 'pair')};
      let y1 = ${staged('tileOfB', ofB, `pair + ${across}u`)};
      ${unrolled(
        tall,
        (i) => `let x${i} = ${staged('tileOfA', ofA, `row + ${i * down}u`)};
      left${i} = addProduct(left${i}, x${i}, y0);
      right${i} = addProduct(right${i}, x${i}, y1);`,
      )}
    }
    workgroupBarrier();
  }
  ${unrolled(tall, (i) => `finish(firstRow + row + ${i * down}u, firstPair + pair, left${i}, right${i});`)}
}`;
}

/**
 * For short prompts, where there are few rows and the time goes on reading the weights. A team has 8 rows by 16 columns, with
 * one sum for each thread. All its threads fetch, 32 of them side by side along each row, 128 steps of depth at a time.
 * A staged row has one spare vector, so that neighbours read from different banks. The form is NT.
 */
export const STAGED = /* wgsl */ `
var<workgroup> inputs: array<vec4f, ${8 * 33}>;
var<workgroup> weights: array<vec4f, ${16 * 33}>;
var<workgroup> sums: array<f32, ${STAGED_TEAM}>;

fn blockOfSums(row: u32, column: u32) -> mat4x4f {
  let at = 64u * row + 4u * column;
  return mat4x4f(${unrolled(4, (i) => `vec4f(${unrolled(4, (j) => `sums[at + ${16 * i + j}u]`, ', ')})`, ', ')});
}

fn run(item: u32, lane: u32) {
  let firstRow = 8u * (item / u.tilesAcross);
  let firstPair = 2u * (item % u.tilesAcross);
  let steps = u.depth / 4u;
  var sum = 0.0;
  for (var first = 0u; first < steps; first += 32u) {
    let line = lane / 32u;
    let k = min(first + lane % 32u, steps - 1u);
    let at = 33u * line + lane % 32u;
    ${unrolled(2, (i) => `inputs[at + ${132 * i}u] = load_a(min(firstRow + ${4 * i}u + line, u.rows - 1u), k);`)}
    ${unrolled(4, (j) => `weights[at + ${132 * j}u] = load_b(4u * columnOf(firstPair + ${j >> 1}u, ${j & 1}u) + line, k);`)}
    workgroupBarrier();
    for (var i = 0u; i < min(32u, steps - first); i++) {
      let x = inputs[33u * (lane / 16u) + i];
      let w = weights[33u * (lane % 16u) + i];
      sum = fma(x.w, w.w, fma(x.z, w.z, fma(x.y, w.y, fma(x.x, w.x, sum))));
    }
    workgroupBarrier();
  }
  sums[lane] = sum;
  workgroupBarrier();
  if (lane < 4u) {
    let row = lane / 2u;
    let pair = lane % 2u;
    finish(firstRow / 4u + row, firstPair + pair, blockOfSums(row, 2u * pair), blockOfSums(row, 2u * pair + 1u));
  }
}`;
