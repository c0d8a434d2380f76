/**
 * Every variant of the product is built from 4 × 4 blocks, each a mat4x4f with one row in each of its vectors. A
 * tile of any size adds an output's terms one by one in order of depth, so its size can follow the number of rows.
 */
import type { Matmul } from '../../../backend';
import { unrolled } from '../../shader';

export const rowsOf = (name: string, row: (index: number) => string, column: string): string =>
  `mat4x4f(${unrolled(4, (i) => `load_${name}(${row(i)}, ${column})`, ', ')})`;

/** Only the number of tokens is ragged. Reads past it are clamped. */
export const inRows = (i: number): string => `min(4u * row + ${i}u, u.rows - 1u)`;

export const ADD_ROW = /* wgsl */ `
fn addRow(c: vec4f, x: vec4f, y: mat4x4f) -> vec4f {
  return fma(x.wwww, y[3], fma(x.zzzz, y[2], fma(x.yyyy, y[1], fma(x.xxxx, y[0], c))));
}`;

export const ADD_PRODUCT = /* wgsl */ `${ADD_ROW}
fn addProduct(c: mat4x4f, x: mat4x4f, y: mat4x4f) -> mat4x4f {
  return mat4x4f(${unrolled(4, (i) => `addRow(c[${i}], x[${i}], y)`, ', ')});
}`;

/** `row`, `column` and `k` count blocks. */
export function blocks(form: Matmul['form']): string {
  // Past the end of the depth, a read must also add nothing.
  const inDepth = (i: number): string => `min(4u * k + ${i}u, u.depth - 1u)`;
  const masked = unrolled(4, (i) => `select(vec4f(0), block[${i}], 4u * k + ${i}u < u.depth)`, ', ');
  const ofA =
    form === 'TN'
      ? `let block = ${rowsOf('a', inDepth, 'row')};\n  return transpose(mat4x4f(${masked}));`
      : `return ${rowsOf('a', inRows, 'k')};`;
  const ofB =
    form === 'NT'
      ? `transpose(${rowsOf('b', (i) => `4u * column + ${i}u`, 'k')})`
      : rowsOf('b', (i) => (form === 'TN' ? inDepth(i) : `4u * k + ${i}u`), 'column');
  return /* wgsl */ `
fn blockOfA(row: u32, k: u32) -> mat4x4f { ${ofA} }
fn blockOfB(k: u32, column: u32) -> mat4x4f { return ${ofB}; }
${ADD_PRODUCT}`;
}
