/**
 * The product on subgroup matrices, which are a GPU's tensor cores. They multiply f16 and add in f32. Activations
 * overflow f16 and gradients vanish in it, so each row of A and column of B is first scaled by a power of two. An f32
 * value is then split into two f16 values, which keep 22 of its 24 bits.
 */
import { depthOf, type Matmul } from '../../../backend';
import type { Matrix } from '../../../matrix';
import { reads, unrolled, writes, type Launch } from '../../shader';
import { inTeams, TEAMS } from '../../team';
import type { Fragment } from '../../variants';
import { blocks } from './blocks';

/** An item is a block of rows of A, or after those a block of columns of B. */
const SCALES = /* wgsl */ `
fn share(item: u32, lane: u32) {
  let rowBlocks = (u.rows + 3u) / 4u;
  var own = vec4f(0);
  for (var k = lane; 4u * k < u.depth; k += TEAM) {
    var block: mat4x4f;
    if (item < rowBlocks) { block = transpose(blockOfA(item, k)); } else { block = blockOfB(k, item - rowBlocks); }
    own = max(own, max(max(abs(block[0]), abs(block[1])), max(abs(block[2]), abs(block[3]))));
  }
  let peaks = vec4f(${unrolled(4, (i) => `teamMax(own[${i}], lane)`, ', ')});
  // The peak lands between 2¹³ and 2¹⁴.
  let exponents = clamp(140 - vec4i(bitcast<vec4u>(peaks) >> vec4u(23)), vec4i(-100), vec4i(100));
  if (lane == 0u) { store_scales(item, 0u, ldexp(vec4f(1), exponents)); }
}`;

export const scaleCount = ({ out }: Matmul): number => Math.ceil(out.rows / 4) + out.cols / 4;

/** `scales` is [scaleCount, 4]. */
export function findScales(operands: Matmul, scales: Matrix): Launch {
  const { out, a, b, form } = operands;
  return {
    ...inTeams(`scales ${form}`, 64, TEAMS, () => blocks(form) + SCALES),
    bindings: { scales: writes(scales), a: reads(a), b: reads(b) },
    integers: { rows: out.rows, depth: depthOf(operands) },
    items: scales.rows,
    cost: 16 * (out.rows + out.cols) * depthOf(operands),
  };
}

/** Enough for four subgroups, whatever their size. */
export const matricesTeam = ({ threads }: Fragment): number => Math.max(64, 4 * threads);

/** Where each half of each operand is staged: A as 64 × 16, and B as 16 × 64. */
const STAGED = { highOfA: 0, lowOfA: 1024, highOfB: 2048, lowOfB: 3072 };

/** A team has a 64 × 64 tile, and four of its subgroups a quarter each. A weight of 16 bits needs no second half. */
export function inMatrices(fragment: Fragment, splitsB: boolean): string {
  const { rows, columns, depth } = fragment;
  const [down, across, team] = [32 / rows, 32 / columns, matricesTeam(fragment)];
  const eachFragment = (line: (i: number, j: number) => string): string =>
    unrolled(down * across, (at) => line(Math.floor(at / across), at % across));
  const ofA = (half: 'highOfA' | 'lowOfA', i: number): string =>
    `let ${half}${i} = subgroupMatrixLoad<subgroup_matrix_left<f16, ${depth}, ${rows}>, row_major>(&halves, ${STAGED[half]}u + 16u * (top + ${i * rows}u) + k, 16u);`;
  const ofB = (half: 'highOfB' | 'lowOfB', j: number): string =>
    `let ${half}${j} = subgroupMatrixLoad<subgroup_matrix_right<f16, ${columns}, ${depth}>, row_major>(&halves, ${STAGED[half]}u + 64u * k + left + ${j * columns}u, 64u);`;
  const terms = [['lowOfA', 'highOfB'], ...(splitsB ? [['highOfA', 'lowOfB']] : []), ['highOfA', 'highOfB']];
  return /* wgsl */ `
var<workgroup> halves: array<f16, 4096>;
var<workgroup> sums: array<f32, 4096>;

fn scalesOfRows(row: u32) -> vec4f { return load_scales(min(row, (u.rows - 1u) / 4u), 0u); }
fn scalesOfColumns(column: u32) -> vec4f { return load_scales((u.rows + 3u) / 4u + column, 0u); }

fn stage(at: u32, v: vec4f) {
  // The high half is cut by its bits, since a compiler may drop a conversion to f16 and back.
  let high = bitcast<vec4f>(bitcast<vec4u>(v) & vec4u(0xffffe000u));
  ${unrolled(4, (j) => `halves[at + ${j}u] = f16(high[${j}]); halves[at + ${1024 + j}u] = f16(v[${j}] - high[${j}]);`)}
}

fn unscaled(row: u32, column: u32, ofRows: vec4f, ofColumns: vec4f) -> mat4x4f {
  let at = 256u * row + 4u * column;
  return mat4x4f(${unrolled(4, (i) => `vec4f(${unrolled(4, (j) => `sums[at + ${64 * i + j}u]`, ', ')}) / ofRows[${i}] / ofColumns`, ', ')});
}

fn run(item: u32, lane: u32, subgroup: u32) {
  let firstRow = 16u * (item / u.tilesAcross);
  let firstPair = 8u * (item % u.tilesAcross);
  let top = 32u * (subgroup / 2u % 2u);
  let left = 32u * (subgroup % 2u);
  ${eachFragment((i, j) => `var c${i}${j} = subgroup_matrix_result<f32, ${columns}, ${rows}>();`)}
  for (var first = 0u; 4u * first < u.depth; first += 4u) {
    for (var at = lane; at < 128u; at += ${team}u) {
      let place = at / 4u % 16u;
      let k = min(first + at % 4u, (u.depth - 1u) / 4u);
      if (at < 64u) {
        let block = blockOfA(min(firstRow + place, (u.rows - 1u) / 4u), k);
        let scales = select(vec4f(0), scalesOfRows(firstRow + place), k == first + at % 4u);
        ${unrolled(4, (i) => `stage(${STAGED.highOfA + 16 * i}u + 64u * place + 4u * (at % 4u), block[${i}] * scales[${i}]);`)}
      } else {
        let column = columnOf(firstPair + place / 2u, place % 2u);
        let block = blockOfB(k, column);
        ${unrolled(4, (i) => `stage(${STAGED.highOfB + 64 * i}u + 256u * (at % 4u) + 4u * place, block[${i}] * scalesOfColumns(column));`)}
      }
    }
    workgroupBarrier();
    for (var k = 0u; k < 16u && subgroup < 4u; k += ${depth}u) {
      ${unrolled(down, (i) => ofA('highOfA', i) + ofA('lowOfA', i))}
      ${unrolled(across, (j) => ofB('highOfB', j) + (splitsB ? ofB('lowOfB', j) : ''))}
      ${terms.map(([x, y]) => eachFragment((i, j) => `c${i}${j} = subgroupMatrixMultiplyAccumulate(${x}${i}, ${y}${j}, c${i}${j});`)).join('\n')}
    }
    workgroupBarrier();
  }
  if (subgroup < 4u) {
    ${eachFragment((i, j) => `subgroupMatrixStore<row_major>(&sums, 64u * (top + ${i * rows}u) + left + ${j * columns}u, c${i}${j}, 64u);`)}
  }
  workgroupBarrier();
  for (var at = lane; at < 128u; at += ${team}u) {
    let row = at / 8u;
    let pair = at % 8u;
    let ofRows = scalesOfRows(firstRow + row);
    ${unrolled(2, (side) => `let block${side} = unscaled(row, 2u * pair + ${side}u, ofRows, scalesOfColumns(columnOf(firstPair + pair, ${side}u)));`)}
    finish(firstRow + row, firstPair + pair, block0, block1);
  }
}`;
}
