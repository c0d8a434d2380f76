/** out = gate·σ(gate)·up. An item is a row. Two vectors go at a time, since V8 builds each constant anew in a loop. */
import { exp4, madd, VECTOR } from './simd';

// @inline
export function sigmoid(x: v128): v128 {
  return f32x4.div(f32x4.splat(1), f32x4.add(f32x4.splat(1), exp4(f32x4.neg(x))));
}

// prettier-ignore
export function swiglu(begin: u32, end: u32, _scratch: usize, out: usize, gateUp: usize, width: usize): void {
  for (let row = begin; row < end; row++) {
    let gates = gateUp + 2 * row * width, ups = gates + width, to = out + row * width;
    for (const last = ups; gates < last; gates += 2 * VECTOR, ups += 2 * VECTOR, to += 2 * VECTOR) {
      const gate0 = v128.load(gates), gate1 = v128.load(gates, VECTOR), up0 = v128.load(ups), up1 = v128.load(ups, VECTOR);
      const first = f32x4.mul(f32x4.mul(gate0, sigmoid(gate0)), up0), second = f32x4.mul(f32x4.mul(gate1, sigmoid(gate1)), up1);
      v128.store(to, first); v128.store(to, second, VECTOR);
    }
  }
}

/** The derivative of silu(x) = x·σ(x). */
// @inline
export function slope(silu: v128, open: v128): v128 {
  return madd(silu, f32x4.sub(f32x4.splat(1), open), open);
}

// prettier-ignore
export function swigluBackward(begin: u32, end: u32, _scratch: usize, gateUp: usize, dOut: usize, width: usize): void {
  for (let row = begin; row < end; row++) {
    let gates = gateUp + 2 * row * width, ups = gates + width, from = dOut + row * width;
    for (const last = ups; gates < last; gates += 2 * VECTOR, ups += 2 * VECTOR, from += 2 * VECTOR) {
      const gate0 = v128.load(gates), gate1 = v128.load(gates, VECTOR), open0 = sigmoid(gate0), open1 = sigmoid(gate1);
      const silu0 = f32x4.mul(gate0, open0), silu1 = f32x4.mul(gate1, open1);
      const d0 = v128.load(from), d1 = v128.load(from, VECTOR), up0 = v128.load(ups), up1 = v128.load(ups, VECTOR);
      v128.store(gates, f32x4.mul(f32x4.mul(d0, up0), slope(silu0, open0)));
      v128.store(gates, f32x4.mul(f32x4.mul(d1, up1), slope(silu1, open1)), VECTOR);
      v128.store(ups, f32x4.mul(d0, silu0)); v128.store(ups, f32x4.mul(d1, silu1), VECTOR);
    }
  }
}

/** out = x·σ(gate), or x·silu(gate). */
// prettier-ignore
export function gate(
  begin: u32, end: u32, _scratch: usize,
  out: usize, outStride: usize, x: usize, xStride: usize, gates: usize, gateStride: usize, width: usize, isSilu: bool,
): void {
  for (let row = begin; row < end; row++) {
    for (let at: usize = 0; at < width; at += VECTOR) {
      const raw = v128.load(gates + row * gateStride + at), open = sigmoid(raw);
      v128.store(out + row * outStride + at, f32x4.mul(v128.load(x + row * xStride + at), isSilu ? f32x4.mul(raw, open) : open));
    }
  }
}

// prettier-ignore
export function gateBackward(
  begin: u32, end: u32, _scratch: usize,
  dGates: usize, dGateStride: usize, dOut: usize, dOutStride: usize,
  x: usize, xStride: usize, gates: usize, gateStride: usize, width: usize, isSilu: bool,
): void {
  for (let row = begin; row < end; row++) {
    for (let at: usize = 0; at < width; at += VECTOR) {
      const raw = v128.load(gates + row * gateStride + at), open = sigmoid(raw), d = v128.load(dOut + row * dOutStride + at);
      const factor = isSilu ? f32x4.mul(raw, open) : open;
      const own = isSilu ? slope(factor, open) : f32x4.mul(open, f32x4.sub(f32x4.splat(1), open));
      v128.store(dGates + row * dGateStride + at, f32x4.mul(f32x4.mul(d, v128.load(x + row * xStride + at)), own));
      v128.store(dOut + row * dOutStride + at, f32x4.mul(d, factor));
    }
  }
}
