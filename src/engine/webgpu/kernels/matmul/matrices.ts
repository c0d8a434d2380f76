/** The product on subgroup matrices, which are a GPU's tensor cores. They multiply the f16 of `halves.ts`, and add in f32. */
import { unrolled } from '../../shader';
import type { Fragment } from '../../variants';
import { bands } from './halves';

/** Enough for four subgroups, whatever their size. */
export const matricesTeam = ({ threads }: Fragment): number => Math.max(64, 4 * threads);

/** Four subgroups have a square of `side` rows each. They read from storage, and share through its cache. */
export function inMatrices(fragment: Fragment, side: number, splitsB: boolean): string {
  const { rows, columns, depth } = fragment;
  const [down, across, team] = [side / rows, side / columns, matricesTeam(fragment)];
  const eachFragment = (line: (i: number, j: number) => string): string =>
    unrolled(down * across, (at) => line(Math.floor(at / across), at % across));
  const load = (name: string, type: string, line: number, k: number, step: number, isLow: boolean): string =>
    `subgroupMatrixLoad<${type}>(&halves, ${name}${line >> 4} + ${step}u * square + ${16 * (line % 16) + k + (isLow ? 256 : 0)}u, 16u)`;
  const ofA = (i: number, k: number, isLow: boolean): string =>
    load('a', `subgroup_matrix_left<f16, ${depth}, ${rows}>, row_major`, i * rows, k, 512, isLow);
  const ofB = (j: number, k: number, isLow: boolean): string =>
    load(
      'b',
      `subgroup_matrix_right<f16, ${columns}, ${depth}>, col_major`,
      j * columns,
      k,
      splitsB ? 512 : 256,
      isLow,
    );
  const terms = [['lowOfA', 'highOfB'], ...(splitsB ? [['highOfA', 'lowOfB']] : []), ['highOfA', 'highOfB']];
  const lowOfB = (j: number, k: number): string => (splitsB ? ` let lowOfB${j} = ${ofB(j, k, true)};` : '');
  const accumulate = ([x, y]: string[]): string =>
    eachFragment((i, j) => `c${i}_${j} = subgroupMatrixMultiplyAccumulate(${x}${i}, ${y}${j}, c${i}_${j});`);
  const step = (k: number): string => /* wgsl */ `{
      ${unrolled(across, (j) => `let highOfB${j} = ${ofB(j, k, false)};${lowOfB(j, k)}`)}
      ${unrolled(down, (i) => `let lowOfA${i} = ${ofA(i, k, true)}; let highOfA${i} = ${ofA(i, k, false)};`)}
      ${terms.map(accumulate).join('\n')}
    }`;
  // Sums leave through workgroup memory, a band of each subgroup at a time.
  const stride = 2 * side + 4;
  const store = (band: number, i: number, j: number): string => {
    const at = `${stride}u * (subgroup / 2u * 16u + ${i * rows}u) + subgroup % 2u * ${side}u + ${j * columns}u`;
    return `subgroupMatrixStore<row_major>(&sums, ${at}, c${(band * 16) / rows + i}_${j}, ${stride}u);`;
  };
  const leaving = (band: number): string => /* wgsl */ `
  if (subgroup < 4u) {
    ${unrolled(16 / rows, (i) => unrolled(across, (j) => store(band, i, j)))}
  }`;
  const rowOfSums = (i: number): string => unrolled(4, (j) => `sums[at + ${stride * i + j}u]`, ', ');
  const bandOfA = (i: number): string =>
    `min(firstBand + subgroup / 2u % 2u * ${side / 16}u + ${i}u, bandsOfA() - 1u)`;
  const bandOfB = (j: number): string =>
    `min(firstPair / 2u + subgroup % 2u * ${side / 16}u + ${j}u, (u.pairs - 1u) / 2u)`;
  return /* wgsl */ `${bands(splitsB)}
var<workgroup> sums: array<f32, ${32 * stride}>;

fn unscaled(row: u32, column: u32, ofRows: vec4f, ofColumns: vec4f) -> mat4x4f {
  let at = ${4 * stride}u * row + 4u * column;
  return mat4x4f(${unrolled(4, (i) => `vec4f(${rowOfSums(i)}) / ofRows[${i}] / ofColumns`, ', ')});
}

fn run(item: u32, lane: u32, subgroup: u32) {
  let firstBand = ${side / 8}u * (item / u.tilesAcross);
  let firstPair = ${side / 4}u * (item % u.tilesAcross);
  ${unrolled(side / 16, (i) => `let a${i} = startOf(${bandOfA(i)});`)}
  ${unrolled(side / 16, (j) => `let b${j} = startOf(bandsOfA() + ${bandOfB(j)});`)}
  ${eachFragment((i, j) => `var c${i}_${j} = subgroup_matrix_result<f32, ${columns}, ${rows}>();`)}
  for (var square = 0u; square < squaresDeep() && subgroup < 4u; square++) {
    ${unrolled(16 / depth, (k) => step(k * depth))}
  }
  for (var band = 0u; band < ${side / 16}u; band++) {
    ${unrolled(side / 16, (band) => `if (band == ${band}u) { ${leaving(band)} }`)}
    workgroupBarrier();
    for (var at = lane; at < ${2 * side}u; at += ${team}u) {
      let place = at / ${side / 4}u;
      let pair = at % ${side / 4}u;
      let row = 4u * (firstBand + place / 4u * ${side / 16}u + band) + place % 4u;
      let ofRows = load_scales(min(row, (u.rows - 1u) / 4u), 0u);
      let ofPair = 4u * bandsOfA() + 2u * min(firstPair + pair, u.pairs - 1u);
      let block0 = unscaled(place, 2u * pair, ofRows, load_scales(ofPair, 0u));
      let block1 = unscaled(place, 2u * pair + 1u, ofRows, load_scales(ofPair + 1u, 0u));
      finish(row, firstPair + pair, block0, block1);
    }
    workgroupBarrier();
  }
}`;
}
