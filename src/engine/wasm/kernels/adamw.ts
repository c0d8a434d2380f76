import { dot, madd, VECTOR } from './simd';

/** An item is one part: `partWidth` bytes of `x`, or what is left of it. */
// prettier-ignore
export function sumSquares(
  begin: u32, end: u32, _scratch: usize, parts: usize, x: usize, width: usize, partWidth: usize,
): void {
  for (let part = begin; part < end; part++) {
    const start = min(part * partWidth, width);
    store<f32>(parts + 4 * part, dot(x + start, x + start, min(partWidth, width - start)));
  }
}

/** Zeroes what has decayed towards the subnormal range, where many processors are a hundred times slower. */
// @inline
function flushTiny(v: v128): v128 {
  return v128.and(v, f32x4.gt(f32x4.abs(v), f32x4.splat(1e-30)));
}

/** An item is a vector. */
// prettier-ignore
export function adamw(
  begin: u32, end: u32, _scratch: usize,
  value: usize, gradient: usize, mean: usize, variance: usize,
  gradientScale: f32, beta1: f32, beta2: f32, epsilon: f32, stepSize: f32, varianceScale: f32, decay: f32,
): void {
  for (let at: usize = begin * VECTOR; at < end * VECTOR; at += VECTOR) {
    const g = f32x4.mul(v128.load(gradient + at), f32x4.splat(gradientScale));
    const m = madd(v128.load(mean + at), f32x4.splat(beta1), f32x4.mul(g, f32x4.splat(1 - beta1)));
    const v = madd(v128.load(variance + at), f32x4.splat(beta2), f32x4.mul(f32x4.mul(g, g), f32x4.splat(1 - beta2)));
    const spread = f32x4.add(f32x4.sqrt(f32x4.mul(v, f32x4.splat(varianceScale))), f32x4.splat(epsilon));
    const decayed = f32x4.mul(v128.load(value + at), f32x4.splat(decay));
    v128.store(value + at, madd(f32x4.div(m, spread), f32x4.splat(-stepSize), decayed));
    v128.store(mean + at, flushTiny(m));
    v128.store(variance + at, flushTiny(v));
    v128.store(gradient + at, f32x4.splat(0));
  }
}
