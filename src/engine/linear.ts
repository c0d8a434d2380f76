/** A projection with its bias and LoRA adapters, forward and backward. */
import type { Backend } from './backend';
import { repeatRow, sliceColumns, type Matrix } from './matrix';
import type { Linear, LowRank } from './weights';
import type { Workspace } from './workspace';

interface Device {
  backend: Backend;
  workspace: Workspace;
}

/** x·Aᵀ. It is so cheap that the backward pass works it out again rather than keep it. */
function projectDown({ backend, workspace }: Device, x: Matrix, { a }: LowRank): Matrix {
  const low = workspace.matrix('lora', x.rows, a.matrix.rows);
  backend.matmul({ out: low, a: x, b: a.matrix, form: 'NT' });
  return low;
}

export function linearForward(
  device: Device,
  linear: Linear,
  x: Matrix,
  out: Matrix,
  accumulate = false,
): void {
  const { backend } = device;
  backend.matmul({ out, a: x, b: linear.weight.matrix, form: 'NT', accumulate });
  if (linear.bias) backend.combine(out, repeatRow(linear.bias.matrix, out.rows), 1, 1);
  for (const adapter of linear.adapters) {
    const { b, scale, firstColumn } = adapter;
    const columns = sliceColumns(out, firstColumn, b.matrix.rows);
    const low = projectDown(device, x, adapter);
    backend.matmul({ out: columns, a: low, b: b.matrix, form: 'NT', scale, accumulate: true });
  }
}

/** Writes `dX`, and adds to the gradient of whatever trains. */
export function linearBackward(device: Device, linear: Linear, x: Matrix, dOut: Matrix, dX: Matrix): void {
  const { backend, workspace } = device;
  const { weight, bias } = linear;
  backend.matmul({ out: dX, a: dOut, b: weight.matrix, form: 'NN' });
  if (weight.gradient) backend.matmul({ out: weight.gradient, a: dOut, b: x, form: 'TN', accumulate: true });
  if (bias?.gradient) backend.sumRows(bias.gradient, dOut);
  for (const adapter of linear.adapters) {
    const { a, b, scale, firstColumn } = adapter;
    const dColumns = sliceColumns(dOut, firstColumn, b.matrix.rows);
    const dLow = workspace.matrix('dLora', x.rows, a.matrix.rows);
    backend.matmul({ out: dLow, a: dColumns, b: b.matrix, form: 'NN', scale });
    backend.matmul({ out: dX, a: dLow, b: a.matrix, form: 'NN', accumulate: true });
    if (a.gradient) backend.matmul({ out: a.gradient, a: dLow, b: x, form: 'TN', accumulate: true });
    if (b.gradient) {
      const low = projectDown(device, x, adapter);
      backend.matmul({ out: b.gradient, a: dColumns, b: low, form: 'TN', scale, accumulate: true });
    }
  }
}
