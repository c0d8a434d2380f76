/**
 * Matrix products, built from 4 × 4 blocks. There are two variants, because software adapters are slow at barriers
 * and real GPUs are slow without workgroup memory. Both add the same blocks in the same order.
 */
import { depthOf, type Matmul } from '../../backend';
import { reads, unrolled, writes, type Launch } from '../shader';

export type MatmulVariant = 'registers' | 'workgroup';

/** A mat4x4f holds a block with one row in each of its four vectors. */
function blocks({ form }: Matmul): string {
  const rowsOf = (name: string, row: (index: number) => string, column: string): string =>
    `mat4x4f(${unrolled(4, (i) => `load_${name}(${row(i)}, ${column})`, ', ')})`;
  // Only the number of tokens is ragged. Reads past it are clamped, and in the depth they must also add nothing.
  const inDepth = (i: number): string => `min(4u * k + ${i}u, u.depth - 1u)`;
  const masked = unrolled(4, (i) => `select(vec4f(0), block[${i}], 4u * k + ${i}u < u.depth)`, ', ');
  return /* wgsl */ `
fn blockOfA(row: u32, k: u32) -> mat4x4f {
  ${
    form === 'TN'
      ? `let block = ${rowsOf('a', inDepth, 'row')};\n  return transpose(mat4x4f(${masked}));`
      : `return ${rowsOf('a', (i) => `min(4u * row + ${i}u, u.rows - 1u)`, 'k')};`
  }
}

fn blockOfB(k: u32, column: u32) -> mat4x4f {
  return ${form === 'NT' ? `transpose(${rowsOf('b', (i) => `4u * column + ${i}u`, 'k')})` : rowsOf('b', inDepth, 'column')};
}

fn addRow(c: vec4f, x: vec4f, y: mat4x4f) -> vec4f {
  return fma(x.wwww, y[3], fma(x.zzzz, y[2], fma(x.yyyy, y[1], fma(x.xxxx, y[0], c))));
}

fn addProduct(c: mat4x4f, x: mat4x4f, y: mat4x4f) -> mat4x4f {
  return mat4x4f(${unrolled(4, (i) => `addRow(c[${i}], x[${i}], y)`, ', ')});
}

fn storeRow(row: u32, column: u32, sums: vec4f) {
  if (row >= u.rows || column >= u.columnBlocks) { return; }
  var value = sums * u.scale;
  if (u.accumulate != 0u) { value += load_out(row, column); }
  store_out(row, column, value);
}

fn storeBlock(row: u32, column: u32, c: mat4x4f) {
  ${unrolled(4, (i) => `storeRow(4u * row + ${i}u, column, c[${i}]);`)}
}`;
}

/** Each thread keeps `tall` × `wide` blocks in registers and reads straight from storage. */
function inRegisters(tall: number, wide: number): string {
  const eachBlock = (line: (i: number, j: number) => string): string =>
    unrolled(tall, (i) => unrolled(wide, (j) => line(i, j)));
  return /* wgsl */ `
fn run(item: u32) {
  let row = ${tall}u * (item / u.tilesAcross);
  let column = ${wide}u * (item % u.tilesAcross);
  ${eachBlock((i, j) => `var c${i}${j} = mat4x4f();`)}
  let steps = (u.depth + 3u) / 4u;
  for (var k = 0u; k < steps; k++) {
    ${unrolled(tall, (i) => `let a${i} = blockOfA(row + ${i}u, k);`)}
    ${unrolled(wide, (j) => `let b${j} = blockOfB(k, column + ${j}u);`)}
    ${eachBlock((i, j) => `c${i}${j} = addProduct(c${i}${j}, a${i}, b${j});`)}
  }
  ${eachBlock((i, j) => `storeBlock(row + ${i}u, column + ${j}u, c${i}${j});`)}
}`;
}

/** 128 threads share a 64 × 64 tile, two blocks each, and stage 16 steps of depth at a time in workgroup memory. */
function inWorkgroup({ form }: Matmul): string {
  // Neighbouring threads fetch along the direction in which the operand is stored.
  const fetchOrder = (alongDepth: boolean): string =>
    alongDepth ? 'vec2u(at / 4u, at % 4u)' : 'vec2u(at % 16u, at / 16u)';
  return /* wgsl */ `
var<workgroup> tileOfA: array<mat4x4f, 64>;
var<workgroup> tileOfB: array<mat4x4f, 64>;

fn run(item: u32, lane: u32) {
  let firstRow = 16u * (item / u.tilesAcross);
  let firstColumn = 16u * (item % u.tilesAcross);
  let row = 2u * (lane / 16u);
  let column = lane % 16u;
  var upper = mat4x4f();
  var lower = mat4x4f();
  let steps = (u.depth + 3u) / 4u;
  for (var first = 0u; first < steps; first += 4u) {
    let at = lane % 64u;
    if (lane < 64u) {
      let place = ${fetchOrder(form !== 'TN')};
      let blockRow = min(firstRow + place.x, (u.rows - 1u) / 4u);
      tileOfA[16u * place.y + place.x] = blockOfA(blockRow, min(first + place.y, steps - 1u));
    } else {
      let place = ${fetchOrder(form === 'NT')};
      let blockColumn = min(firstColumn + place.x, u.columnBlocks - 1u);
      tileOfB[16u * place.y + place.x] = blockOfB(min(first + place.y, steps - 1u), blockColumn);
    }
    workgroupBarrier();
    for (var k = 0u; k < min(4u, steps - first); k++) {
      let y = tileOfB[16u * k + column];
      upper = addProduct(upper, tileOfA[16u * k + row], y);
      lower = addProduct(lower, tileOfA[16u * k + row + 1u], y);
    }
    workgroupBarrier();
  }
  storeBlock(firstRow + row, firstColumn + column, upper);
  storeBlock(firstRow + row + 1u, firstColumn + column, lower);
}`;
}

/** With fewer rows than this, a workgroup's tile would be mostly empty. */
const FEW_ROWS = 32;

/** The rows and columns of the output that one item covers. */
function tileOf(rows: number, variant: MatmulVariant): [number, number] {
  if (variant === 'workgroup') return rows < FEW_ROWS ? [4, 4] : [64, 64];
  return rows <= 4 ? [4, 8] : [8, 8];
}

export function matmul(operands: Matmul, variant: MatmulVariant): Launch {
  const { out, a, b, form, scale = 1, accumulate = false } = operands;
  const depth = depthOf(operands);
  const [tileRows, tileColumns] = tileOf(out.rows, variant);
  const shared = tileRows === 64;
  const tilesAcross = Math.ceil(out.cols / tileColumns);
  return {
    name: `matmul ${form} ${tileRows}x${tileColumns}`,
    bindings: { out: writes(out), a: reads(a), b: reads(b) },
    integers: {
      rows: out.rows,
      columnBlocks: out.cols / 4,
      depth,
      tilesAcross,
      accumulate: Number(accumulate),
    },
    floats: { scale },
    items: Math.ceil(out.rows / tileRows) * tilesAcross,
    teamSize: shared ? 128 : undefined,
    cost: Math.max(out.rows, FEW_ROWS) * out.cols * depth,
    code: () =>
      blocks(operands) + (shared ? inWorkgroup(operands) : inRegisters(tileRows / 4, tileColumns / 4)),
  };
}
