/** Copying, picking and adding whole rows. An item is one vector of one row. */
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';

/** What a launch with one item for each vector of `matrix` has in common. It finds `row` and `column` for `body`. */
export function overVectors(matrix: Matrix, body: string, integers = {}): Omit<Launch, 'name' | 'bindings'> {
  return {
    integers: { vectors: matrix.cols / 4, ...integers },
    items: (matrix.rows * matrix.cols) / 4,
    cost: 16 * matrix.rows * matrix.cols,
    code: () => /* wgsl */ `
fn run(item: u32) {
  let row = item / u.vectors;
  let column = item % u.vectors;
  ${body}
}`,
  };
}

export function clear(out: Matrix): Launch {
  return {
    name: 'clear',
    bindings: { out: writes(out) },
    ...overVectors(out, 'store_out(row, column, vec4f(0));'),
  };
}

const COMBINE = /* wgsl */ `
  var value = u.scale * load_x(row, column);
  if (u.keep != 0.0) { value += u.keep * load_out(row, column); }
  store_out(row, column, value);`;

export function combine(out: Matrix, x: Matrix, keep: number, scale: number): Launch {
  const bindings = { out: writes(out), x: reads(x) };
  return { name: 'combine', bindings, floats: { keep, scale }, ...overVectors(out, COMBINE) };
}

export function scaleRows(x: Matrix, factors: Matrix): Launch {
  const body = 'store_x(row, column, load_x(row, column) * load_factors(row, 0u));';
  return {
    name: 'scaleRows',
    bindings: { x: writes(x), factors: reads(factors, 'f32') },
    ...overVectors(x, body),
  };
}

const GATHER = /* wgsl */ `
  // An index below the table wraps round to a large number.
  let source = load_index(row, 0u) - u.firstRow;
  if (source < u.tableRows) { store_out(row, column, load_table(source, column)); }`;

export function gatherRows(out: Matrix, table: Matrix, index: Matrix, firstRow: number): Launch {
  const bindings = { out: writes(out), table: reads(table), index: reads(index, 'u32') };
  return { name: 'gatherRows', bindings, ...overVectors(out, GATHER, { firstRow, tableRows: table.rows }) };
}

const SCATTER = /* wgsl */ `
  // There are no f32 atomics, so the first pair for each destination adds up them all, in order.
  let to = load_pairs(row, 0u);
  if (to - u.firstRow >= u.tableRows || (row > 0u && load_pairs(row - 1u, 0u) == to)) { return; }
  var total = load_table(to - u.firstRow, column);
  for (var pair = row; pair < u.pairCount && load_pairs(pair, 0u) == to; pair++) {
    total += load_rows(load_pairs(pair, 1u), column);
  }
  store_table(to - u.firstRow, column, total);`;

export function scatterRows(table: Matrix, rows: Matrix, pairs: Matrix, firstRow: number): Launch {
  const bindings = { table: writes(table), rows: reads(rows), pairs: reads(pairs, 'u32') };
  const integers = { firstRow, tableRows: table.rows, pairCount: pairs.rows };
  return { name: 'scatterRows', bindings, ...overVectors(rows, SCATTER, integers) };
}

const SUM_STRIPS = /* wgsl */ `
  var total = vec4f(0);
  for (var source = row; source < u.xRows; source += u.strips) {
    for (var at = column; at < u.xVectors; at += u.vectors) { total += load_x(source, at); }
  }
  if (u.accumulate != 0u) { total += load_out(row, column); }
  store_out(row, column, total);`;

/** Row r of `out` takes every `out.rows`-th row of `x` from r. Done twice, it sums a tall matrix in parallel. */
export function sumStrips(out: Matrix, x: Matrix, accumulate: boolean): Launch {
  const integers = { strips: out.rows, xRows: x.rows, xVectors: x.cols / 4, accumulate: Number(accumulate) };
  return {
    name: 'sumStrips',
    bindings: { out: writes(out), x: reads(x) },
    ...overVectors(out, SUM_STRIPS, integers),
  };
}
