/** y = weight · x / √(mean(x²) + ε). An item is a row. */
import { addTo, dot, madd, sumLanes, VECTOR } from './simd';

// @inline
function inverseRms(x: usize, width: usize, size: f32, epsilon: f32): v128 {
  const mean = f32x4.div(f32x4.splat(dot(x, x, width)), f32x4.splat(size));
  return f32x4.div(f32x4.splat(1), f32x4.sqrt(f32x4.add(mean, f32x4.splat(epsilon))));
}

// @inline
export function normRow(out: usize, x: usize, weight: usize, width: usize, size: f32, epsilon: f32): void {
  const scale = inverseRms(x, width, size, epsilon);
  for (let at: usize = 0; at < width; at += VECTOR) {
    v128.store(out + at, f32x4.mul(f32x4.mul(v128.load(x + at), scale), v128.load(weight + at)));
  }
}

/** With x̂ = x / rms and g = dy·weight: dx += (g − x̂·mean(g·x̂)) / rms, and dy becomes dy·x̂. */
// prettier-ignore
// @inline
export function normRowBackward(
  dX: usize, dOut: usize, x: usize, weight: usize, width: usize, size: f32, epsilon: f32,
): void {
  const scale = inverseRms(x, width, size, epsilon);
  let along = f32x4.splat(0);
  for (let at: usize = 0; at < width; at += VECTOR) {
    along = madd(f32x4.mul(v128.load(dOut + at), v128.load(weight + at)), v128.load(x + at), along);
  }
  const pull = f32x4.mul(f32x4.splat(-sumLanes(along) / size), scale);
  for (let at: usize = 0; at < width; at += VECTOR) {
    const unit = f32x4.mul(v128.load(x + at), scale);
    const d = v128.load(dOut + at);
    addTo(dX + at, f32x4.mul(madd(unit, pull, f32x4.mul(d, v128.load(weight + at))), scale));
    v128.store(dOut + at, f32x4.mul(d, unit));
  }
}

// prettier-ignore
export function rmsNorm(
  begin: u32, end: u32, _scratch: usize,
  out: usize, x: usize, weight: usize, width: usize, size: f32, epsilon: f32,
): void {
  for (let row = begin; row < end; row++) normRow(out + row * width, x + row * width, weight, width, size, epsilon);
}

// prettier-ignore
export function rmsNormBackward(
  begin: u32, end: u32, _scratch: usize,
  dX: usize, dOut: usize, x: usize, weight: usize, width: usize, size: f32, epsilon: f32,
): void {
  for (let row = begin; row < end; row++) {
    const at = row * width;
    normRowBackward(dX + at, dOut + at, x + at, weight, width, size, epsilon);
  }
}
