import { SQUARE_PARTS, type AdamStep } from '../../backend';
import type { Matrix } from '../../matrix';
import { reads, writes, type Launch } from '../shader';
import { inTeams } from '../team';
import type { Variants } from '../variants';
import { overVectors } from './rows';

const SUM_SQUARES = /* wgsl */ `
// Infinity and NaN may become any value in arithmetic, so they are found by their bits. So is anything from 2⁵⁰ up,
// whose squares could overflow.
fn share(part: u32, lane: u32) {
  var squares = vec4f(0);
  var largest = vec4u(0);
  for (var i = part * TEAM + lane; i < u.vectors; i += ${SQUARE_PARTS}u * TEAM) {
    let v = load_x(0u, i);
    squares += v * v;
    largest = max(largest, bitcast<vec4u>(v) & vec4u(0x7fffffffu));
  }
  let isWild = teamMax(f32(any(largest >= vec4u(${127 + 50}u << 23u))), lane) > 0.0;
  let total = teamSums(sumLanes(squares), lane).y;
  if (lane == 0u) { store_parts(0u, part, select(total, -1.0, isWild)); }
}`;

export function sumSquares(parts: Matrix, x: Matrix, variants: Variants): Launch {
  return {
    ...inTeams('sumSquares', 64, variants, () => SUM_SQUARES),
    bindings: { parts: writes(parts, 'f32'), x: reads(x) },
    integers: { vectors: (x.rows * x.cols) / 4 },
    items: SQUARE_PARTS,
    cost: 64 * x.rows * x.cols,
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
