/** y = weight · x / √(mean(x²) + ε). An item is a row. */
import type { Norm } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';

/** Shared with the head norm: the scale for `u.vectors` vectors of `x` from `first`. */
export const INVERSE_RMS = /* wgsl */ `
fn inverseRms(row: u32, first: u32) -> f32 {
  var squares = vec4f(0);
  for (var i = 0u; i < u.vectors; i++) {
    let v = load_x(row, first + i);
    squares += v * v;
  }
  return 1.0 / sqrt(sumLanes(squares) / u.size + u.epsilon);
}`;

const FORWARD = /* wgsl */ `
fn run(row: u32) {
  let scale = inverseRms(row, 0u);
  for (var i = 0u; i < u.vectors; i++) { store_out(row, i, load_x(row, i) * scale * load_weight(0u, i)); }
}`;

const BACKWARD = /* wgsl */ `
// With x̂ = x / rms and g = dy·weight: dx += (g − x̂·mean(g·x̂)) / rms, and dy becomes dy·x̂.
fn run(row: u32) {
  let scale = inverseRms(row, 0u);
  var along = vec4f(0);
  for (var i = 0u; i < u.vectors; i++) { along += load_dOut(row, i) * load_weight(0u, i) * load_x(row, i); }
  let pull = sumLanes(along) * scale / u.size;
  for (var i = 0u; i < u.vectors; i++) {
    let unit = load_x(row, i) * scale;
    let d = load_dOut(row, i);
    store_dX(row, i, load_dX(row, i) + (d * load_weight(0u, i) - unit * pull) * scale);
    store_dOut(row, i, d * unit);
  }
}`;

function launch(
  name: string,
  code: string,
  outputs: Launch['bindings'],
  { x, weight, size, epsilon }: Norm,
): Launch {
  return {
    name,
    bindings: { ...outputs, x: reads(x), weight: reads(weight) },
    integers: { vectors: x.cols / 4 },
    floats: { size, epsilon },
    items: x.rows,
    cost: 64 * x.rows * x.cols,
    code: () => INVERSE_RMS + code,
  };
}

export function rmsNorm(out: Matrix, norm: Norm): Launch {
  return launch('rmsNorm', FORWARD, { out: writes(out) }, norm);
}

export function rmsNormBackward(dX: Matrix, dOut: Matrix, norm: Norm): Launch {
  return launch('rmsNormBackward', BACKWARD, { dX: writes(dX), dOut: writes(dOut) }, norm);
}
