/** A projection with its bias and LoRA adapter, forward and backward. */

import type { Projection } from './backend';
import { sliceColumns, type Matrix } from './matrix';
import type { Device } from './mixers/kind';
import type { Linear, LowRank } from './weights';

/** x·Aᵀ. It is so cheap that the backward pass works it out again rather than keep it. */
function projectDown({ backend, workspace }: Device, x: Matrix, { a }: LowRank): Matrix {
  const low = workspace.matrix('lora', x.rows, a.rows);
  backend.matmul({ out: low, a: x, b: a, form: 'NT' });
  return low;
}

/** Each matrix of a projection's weights, with the columns of an output that it is for. */
export function partsOf({
  weight,
}: Linear): { weight: Matrix; first: number; columnsOf(matrix: Matrix): Matrix }[] {
  let end = 0;
  return [weight.matrix, ...(weight.more ?? [])].map((matrix) => {
    const first = (end += matrix.rows) - matrix.rows;
    return { weight: matrix, first, columnsOf: (whole) => sliceColumns(whole, first, matrix.rows) };
  });
}

export function linearForward(
  device: Device,
  linear: Linear,
  x: Matrix,
  out: Matrix,
  { residual, gated }: Pick<Projection, 'residual' | 'gated'> = {},
): void {
  const { backend } = device;
  const { weight, bias, adapter } = linear;
  const lora = adapter && { low: projectDown(device, x, adapter), updates: adapter.updates };
  if (!weight.more)
    return backend.project({ out, x, weight: weight.matrix, bias: bias?.matrix, lora, residual, gated });

  // Only stacked modules come in parts, and none of those has a residual.
  for (const { weight: part, first, columnsOf } of partsOf(linear)) {
    const updates = (lora?.updates ?? [])
      .map((update) => ({ ...update, firstColumn: update.firstColumn - first }))
      .filter(({ firstColumn }) => firstColumn >= 0 && firstColumn < part.rows);
    const own = updates.length > 0 ? { low: lora!.low, updates } : undefined;
    backend.project({
      out: columnsOf(out),
      x,
      weight: part,
      bias: bias && columnsOf(bias.matrix),
      lora: own,
    });
  }
  if (gated)
    backend.gate(gated, {
      gate: sliceColumns(out, 0, gated.cols),
      x: sliceColumns(out, gated.cols, gated.cols),
      by: 'silu',
    });
}

/** Writes `dX`, and adds to the gradient of whatever trains. */
export function linearBackward(device: Device, linear: Linear, x: Matrix, dOut: Matrix, dX: Matrix): void {
  const { backend, workspace } = device;
  const { weight, bias, adapter } = linear;
  for (const { weight: b, first, columnsOf } of partsOf(linear))
    backend.matmul({ out: dX, a: columnsOf(dOut), b, form: 'NN', accumulate: first > 0 });
  if (weight.gradient) backend.matmul({ out: weight.gradient, a: dOut, b: x, form: 'TN', accumulate: true });
  if (bias?.gradient) backend.sumRows(bias.gradient, dOut);
  if (!adapter) return;

  const low = projectDown(device, x, adapter);
  const dLow = workspace.matrix('dLora', low.rows, low.cols);
  for (const { b, dB, scale, firstColumn, firstRank } of adapter.updates) {
    const dColumns = sliceColumns(dOut, firstColumn, b.rows);
    backend.matmul({ out: sliceColumns(dLow, firstRank, b.cols), a: dColumns, b, form: 'NN', scale });
    backend.matmul({
      out: dB,
      a: dColumns,
      b: sliceColumns(low, firstRank, b.cols),
      form: 'TN',
      scale,
      accumulate: true,
    });
  }
  backend.matmul({ out: dX, a: dLow, b: adapter.a, form: 'NN', accumulate: true });
  backend.matmul({ out: adapter.dA, a: dLow, b: x, form: 'TN', accumulate: true });
}
