/**
 * Products whose output is too small to occupy a GPU: those of decoding, of LoRA and of its gradients. `lanes` threads
 * share each tile, take every `lanes`-th block of depth, and then add their sums up. The order depends on `lanes`
 * alone, so the shape of a team can follow the number of rows.
 */
import type { Lowering } from '../../../accelerator';
import { depthOf, type Matmul, type Norm, type Projection, type Update } from '../../../backend';
import type { Matrix } from '../../../matrix';
import { FULL_GPU, reads, unrolled, writes, type Launch } from '../../shader';
import { blocks, inRows, rowsOf } from './blocks';
import type { TileShape } from './workgroup';

/** What `DecodingKernels` fuses into a product. */
export interface Fused extends Pick<Projection, 'bias' | 'residual'> {
  /** Of A. Its scale is a sum over depth like any other, and is applied at the end. */
  norm?: Omit<Norm, 'x'>;
  /** More columns, with weights and an output of their own. */
  lowering?: Lowering;
  /** More depth. `low` may be in parts, side by side. */
  raising?: { low: Matrix; update: Update };
}

function code(form: Matmul['form'], { tall, down, across }: TileShape, lanes: number, fused: Fused): string {
  const { norm, lowering, raising, bias, residual } = fused;
  const eachTall = (line: (i: number) => string): string => unrolled(tall, line);
  const byColumns = (name: string, column: string, k: string): string =>
    `transpose(${rowsOf(name, (i) => `4u * (${column}) + ${i}u`, k)})`;
  const overDepth = (steps: string, ofA: (i: number) => string, ofB: (column: string) => string): string => `
    for (var k = slice; k < ${steps}; k += ${lanes}u) {
      let y0 = ${ofB('2u * pair')};
      let y1 = ${ofB('2u * pair + 1u')};
      ${eachTall((i) => `${ofA(i)}\n      left${i} = addProduct(left${i}, x${i}, y0); right${i} = addProduct(right${i}, x${i}, y1);`)}
    }`;
  const inputs = (i: number): string =>
    norm
      ? `let raw${i} = blockOfA(row${i}, k);
      squares${i} += vec4f(${unrolled(4, (j) => `dot(raw${i}[${j}], raw${i}[${j}])`, ', ')});
      let x${i} = mat4x4f(${unrolled(4, (j) => `raw${i}[${j}] * load_normWeight(0u, k)`, ', ')});`
      : `let x${i} = blockOfA(row${i}, k);`;
  const steps = '(u.depth + 3u) / 4u';
  const ownSums = overDepth(steps, inputs, (column) => `blockOfB(k, ${column})`);
  const spread = (vector: string): string => `mat4x4f(${unrolled(4, (j) => `vec4f(${vector}[${j}])`, ', ')})`;

  return /* wgsl */ `${blocks(form)}
${raising ? `fn blockOfLow(row: u32, k: u32) -> mat4x4f { return ${rowsOf('low', inRows, 'k')} * u.lowScale; }` : ''}
// A spare place after each output's parts makes neighbours read from different banks.
var<workgroup> parts: array<f32, ${16 * down * across * (lanes + 1)}>;

// Adds up one block of each tile. The first 16 threads get the sums of the first tile, and so on.
fn gather(values: mat4x4f, lane: u32) -> f32 {
  let first = lane / ${lanes}u * ${16 * (lanes + 1)}u + lane % ${lanes}u;
  ${unrolled(16, (e) => `parts[first + ${e * (lanes + 1)}u] = values[${e >> 2}][${e & 3}];`)}
  workgroupBarrier();
  var sums = vec4f(0);
  if (lane < ${16 * down * across}u) {
    for (var at = lane * ${lanes + 1}u; at < lane * ${lanes + 1}u + ${lanes}u; at += 4u) {
      sums += vec4f(${unrolled(4, (j) => `parts[at + ${j}u]`, ', ')});
    }
  }
  workgroupBarrier();
  return sumLanes(sums);
}

fn keep(isLow: bool, row: u32, column: u32, sum: f32) {
  if (row >= u.rows) { return; }
  ${lowering ? 'if (isLow) { store_lowered(row, column, sum); return; }' : ''}
  var value = sum * u.scale;
  if (u.accumulate != 0u) { value += load_out(row, column); }
  ${bias ? 'value += load_bias(0u, column);' : ''}
  ${residual ? 'value += load_residual(row, column);' : ''}
  store_out(row, column, value);
}

fn run(item: u32, lane: u32) {
  let firstRow = ${tall * down}u * (item / u.teamsAcross);
  let isLow = item % u.teamsAcross >= u.ownTeams;
  let firstPair = ${across}u * (item % u.teamsAcross - select(0u, u.ownTeams, isLow));
  let pairs = select(u.pairs, u.lowPairs, isLow);

  let slice = lane % ${lanes}u;
  let pair = min(firstPair + lane / ${lanes}u % ${across}u, pairs - 1u);
  ${eachTall(
    (i) => `let row${i} = min(firstRow + lane / ${lanes * across}u + ${i * down}u, (u.rows - 1u) / 4u);
  var left${i} = mat4x4f(); var right${i} = mat4x4f(); var squares${i} = vec4f(0);`,
  )}
  ${lowering ? `if (isLow) { ${overDepth(steps, inputs, (column) => byColumns('lowA', column, 'k'))} } else { ${ownSums} }` : ownSums}
  ${
    raising
      ? overDepth(
          'u.lowSteps',
          (i) => `let x${i} = blockOfLow(row${i}, k);`,
          (column) => byColumns('lowB', column, 'k % u.rankSteps'),
        )
      : ''
  }

  let ownPair = firstPair + lane / 16u % ${across}u;
  let isKept = lane < ${16 * down * across}u && ownPair < pairs;
  let column = 8u * ownPair + lane % 4u;
  ${eachTall(
    (i) => `{
    ${norm ? `let squares = gather(${spread(`squares${i}`)}, lane);` : ''}
    let scale = ${norm ? '1.0 / sqrt(squares / u.size + u.epsilon)' : '1.0'};
    let left = gather(left${i}, lane);
    let right = gather(right${i}, lane);
    let row = 4u * (firstRow + lane / ${16 * across}u + ${i * down}u) + lane / 4u % 4u;
    if (isKept) { keep(isLow, row, column, left * scale); keep(isLow, row, column + 4u, right * scale); }
  }`,
  )}
}`;
}

/** More threads than this would not fit their parts in 16 KiB. */
const LARGEST_TEAM = 128;
const SMALLEST: TileShape = { tall: 1, down: 1, across: 1 };

/** A larger team reads each weight for more rows, so it is the largest that leaves twice enough workgroups. */
function shapeFor({ rows, cols }: Matrix, lanes: number): TileShape {
  const shapes = [
    { tall: 2, down: 2, across: LARGEST_TEAM / lanes / 2 },
    { tall: 2, down: 1, across: 2 },
  ];
  const suits = ({ tall, down, across }: TileShape): boolean =>
    rows > 2 * tall * down &&
    Math.ceil(rows / (4 * tall * down)) * Math.ceil(cols / (8 * across)) >= 2 * FULL_GPU;
  return shapes.find(suits) ?? SMALLEST;
}

export function inSlices(operands: Matmul, lanes: number, fused: Fused = {}): Launch {
  const { out, a, b, form, scale = 1, accumulate = false } = operands;
  const { norm, lowering, raising, bias, residual } = fused;
  const shape = shapeFor(out, lanes);
  const [depth, lowColumns] = [depthOf(operands), lowering?.a.rows ?? 0];
  const [ownTeams, lowTeams] = [out.cols, lowColumns].map((cols) => Math.ceil(cols / (8 * shape.across)));
  const extras = {
    ...(norm && { normWeight: reads(norm.weight) }),
    ...(lowering && { lowA: reads(lowering.a), lowered: writes(lowering.low, 'f32') }),
    ...(raising && { low: reads(raising.low), lowB: reads(raising.update.b) }),
    ...(bias && { bias: reads(bias, 'f32') }),
    ...(residual && { residual: reads(residual, 'f32') }),
  };
  return {
    name: ['matmul', form, `slices${lanes}`, Object.values(shape).join('×'), ...Object.keys(extras)].join(
      ' ',
    ),
    bindings: { out: writes(out, 'f32'), a: reads(a), b: reads(b), ...extras },
    integers: {
      ...{ rows: out.rows, pairs: out.cols / 8, depth, accumulate: Number(accumulate) },
      ...{ ownTeams, teamsAcross: ownTeams + lowTeams, lowPairs: lowColumns / 8 },
      ...(raising && { lowSteps: raising.low.cols / 4, rankSteps: raising.update.b.cols / 4 }),
    },
    floats: {
      scale,
      ...(norm && { size: norm.size, epsilon: norm.epsilon }),
      ...(raising && { lowScale: raising.update.scale }),
    },
    items: Math.ceil(out.rows / (4 * shape.tall * shape.down)) * (ownTeams + lowTeams),
    teamSize: shape.down * shape.across * lanes,
    cost: Math.max(out.rows, 32) * (out.cols + lowColumns) * depth,
    code: () => code(form, shape, lanes, fused),
  };
}
