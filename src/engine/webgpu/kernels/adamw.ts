import { SQUARE_PARTS, type AdamStep } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { overVectors } from './rows';

const SUM_SQUARES = /* wgsl */ `
// Infinity and NaN may become any value in arithmetic, so they are found by their bits. So is anything from 2⁵⁰ up,
// whose squares could overflow.
fn run(part: u32) {
  var squares = vec4f(0);
  var largest = vec4u(0);
  for (var i = part; i < u.vectors; i += ${SQUARE_PARTS}u) {
    let v = load_x(0u, i);
    squares += v * v;
    largest = max(largest, bitcast<vec4u>(v) & vec4u(0x7fffffffu));
  }
  store_parts(0u, part, select(sumLanes(squares), -1.0, any(largest >= vec4u(${127 + 50}u << 23u))));
}`;

export function sumSquares(parts: Matrix, x: Matrix): Launch {
  return {
    name: 'sumSquares',
    bindings: { parts: writes(parts, 'f32'), x: reads(x) },
    integers: { vectors: (x.rows * x.cols) / 4 },
    items: SQUARE_PARTS,
    cost: 64 * x.rows * x.cols,
    code: () => SUM_SQUARES,
  };
}

const ADAMW = /* wgsl */ `
  let g = load_gradient(row, column) * u.gradientScale;
  let m = u.beta1 * load_mean(row, column) + (1.0 - u.beta1) * g;
  let v = u.beta2 * load_variance(row, column) + (1.0 - u.beta2) * g * g;
  let change = u.stepSize * m / (sqrt(v * u.varianceScale) + u.epsilon);
  store_value(row, column, load_value(row, column) * u.decay - change);
  store_mean(row, column, m);
  store_variance(row, column, v);
  store_gradient(row, column, vec4f(0));`;

export function adamw(step: AdamStep): Launch {
  const {
    value,
    gradient,
    mean,
    variance,
    gradientScale,
    beta1,
    beta2,
    epsilon,
    stepSize,
    varianceScale,
    decay,
  } = step;
  return {
    name: 'adamw',
    bindings: {
      value: writes(value),
      gradient: writes(gradient),
      mean: writes(mean),
      variance: writes(variance),
    },
    floats: { gradientScale, beta1, beta2, epsilon, stepSize, varianceScale, decay },
    ...overVectors(value, ADAMW),
  };
}
