/** Products that stage their operands in workgroup memory, so that each is read from storage once for many threads. */
import { range } from '../../../../trace/statistics';
import type { Matmul } from '../../../backend';
import { unrolled } from '../../shader';

export const STAGED_TEAM = 128;

/** A team is `down` × `across` threads, and each has `tall` pairs of blocks. */
export type TileShape = Record<'tall' | 'down' | 'across', number>;

/** Blocks of depth that are staged at a time. */
const STEPS = 4;
/** The staged vectors of one block of rows or columns. A spare one after them makes neighbours use different banks. */
const [VECTORS, ROOM] = [4 * STEPS, 4 * STEPS + 1];

/** WGSL for one operand's way from storage to a thread. `at` counts its tile's vectors, in the order of storage. */
interface Staging {
  name: 'a' | 'b';
  blocks: number;
  /** As it is stored. Widening it here would make the thread wait for it. */
  fetch(first: string): string;
  stage(fetched: string): string;
  read(block: string, k: number): string;
}

/** `blockAt` turns a block's place in the tile into its place in the operand. */
function staging(
  name: Staging['name'],
  alongDepth: boolean,
  blocks: number,
  blockAt: (place: string) => string,
): Staging {
  const [block, within] = alongDepth
    ? [`at / ${VECTORS}u`, `at % ${VECTORS}u`]
    : [`at % ${blocks}u`, `at / ${blocks}u`];
  const depthFrom = (first: string): string =>
    alongDepth ? `4u * (${first} + at % ${STEPS}u)` : `4u * (${first}) + ${within}`;
  const line = `4u * ${blockAt(block)} + at / ${STEPS}u % 4u`;
  const staged = (place: string, vector: string): string => `tile_${name}[(${place}) * ${ROOM}u + ${vector}]`;
  return {
    name,
    blocks,
    fetch(first) {
      const depth = `min(${depthFrom(first)}, u.depth - 1u)`;
      if (!alongDepth) return `raw_${name}(${depth}, ${blockAt(block)})`;
      return `raw_${name}(${name === 'a' ? `min(${line}, u.rows - 1u)` : line}, ${depth} / 4u)`;
    },
    stage(fetched) {
      const value = `widen_${name}(${fetched})`;
      // Past the end of the depth, zeros in one operand are enough.
      const masked = name === 'a' ? `select(vec4f(0), ${value}, ${depthFrom('first')} < u.depth)` : value;
      return `${staged(block, within)} = ${masked};`;
    },
    read(place, k) {
      const vectors = unrolled(4, (i) => staged(place, `${alongDepth ? STEPS * i + k : 4 * k + i}u`), ', ');
      return alongDepth === (name === 'a') ? `mat4x4f(${vectors})` : `transpose(mat4x4f(${vectors}))`;
    },
  };
}

/**
 * Stages 16 steps of depth at a time, and fetches the next 16 while it works on those. Threads lie 2 × 2, since
 * neighbours that read the same vector are served together. Written as a loop, the steps take a third longer.
 */
export function inWorkgroup(form: Matmul['form'], { tall, down, across }: TileShape): string {
  const team = down * across;
  const a = staging('a', form !== 'TN', tall * down, (at) => `min(firstRow + ${at}, (u.rows - 1u) / 4u)`);
  const b = staging(
    'b',
    form === 'NT',
    2 * across,
    (at) => `columnOf(firstPair + (${at}) % ${across}u, (${at}) / ${across}u)`,
  );
  const fetches = [a, b].flatMap((operand) =>
    range((VECTORS * operand.blocks) / team).map((index) => ({
      operand,
      next: `next_${operand.name}${index}`,
      at: `let at = lane + ${index * team}u;`,
    })),
  );
  const eachFetch = (line: (operand: Staging, next: string) => string): string =>
    fetches.map(({ operand, next, at }) => `{ ${at} ${line(operand, next)} }`).join('\n');
  const step = (k: number): string => /* wgsl */ `{
      let y0 = ${b.read('pair', k)};
      let y1 = ${b.read(`pair + ${across}u`, k)};
      ${unrolled(
        tall,
        (i) => `let x${i} = ${a.read(`row + ${i * down}u`, k)};
      left${i} = addProduct(left${i}, x${i}, y0);
      right${i} = addProduct(right${i}, x${i}, y1);`,
      )}
    }`;
  return /* wgsl */ `
var<workgroup> tile_a: array<vec4f, ${ROOM * a.blocks}>;
var<workgroup> tile_b: array<vec4f, ${ROOM * b.blocks}>;

fn run(item: u32, lane: u32) {
  let firstRow = ${tall * down}u * (item / u.tilesAcross);
  let firstPair = ${across}u * (item % u.tilesAcross);
  let row = lane / ${2 * across}u * 2u + lane % 2u;
  let pair = lane / 2u % ${across}u;
  ${unrolled(tall, (i) => `var left${i} = mat4x4f(); var right${i} = mat4x4f();`)}
  ${fetches.map(({ operand, next }) => `var ${next}: Raw_${operand.name};`).join(' ')}
  ${eachFetch((operand, next) => `${next} = ${operand.fetch('0u')};`)}
  for (var first = 0u; first < (u.depth + 3u) / 4u; first += ${STEPS}u) {
    ${eachFetch((operand, next) => operand.stage(next))}
    workgroupBarrier();
    ${eachFetch((operand, next) => `${next} = ${operand.fetch(`first + ${STEPS}u`)};`)}
    ${unrolled(STEPS, step)}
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
