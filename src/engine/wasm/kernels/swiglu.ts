/** out = gate·σ(gate)·up. An item is a row. */
import { exp4, madd, VECTOR } from './simd';

// @inline
function sigmoid(x: v128): v128 {
  return f32x4.div(f32x4.splat(1), f32x4.add(f32x4.splat(1), exp4(f32x4.neg(x))));
}

export function swiglu(begin: u32, end: u32, _scratch: usize, out: usize, gateUp: usize, width: usize): void {
  for (let row = begin; row < end; row++) {
    const gates = gateUp + 2 * row * width;
    for (let at: usize = 0; at < width; at += VECTOR) {
      const gate = v128.load(gates + at);
      const up = v128.load(gates + width + at);
      v128.store(out + row * width + at, f32x4.mul(f32x4.mul(gate, sigmoid(gate)), up));
    }
  }
}

export function swigluBackward(
  begin: u32,
  end: u32,
  _scratch: usize,
  gateUp: usize,
  dOut: usize,
  width: usize,
): void {
  for (let row = begin; row < end; row++) {
    const gates = gateUp + 2 * row * width;
    for (let at: usize = 0; at < width; at += VECTOR) {
      const gate = v128.load(gates + at);
      const up = v128.load(gates + width + at);
      const d = v128.load(dOut + row * width + at);
      const open = sigmoid(gate);
      const silu = f32x4.mul(gate, open);
      const slope = madd(silu, f32x4.sub(f32x4.splat(1), open), open);
      v128.store(gates + at, f32x4.mul(f32x4.mul(d, up), slope));
      v128.store(gates + width + at, f32x4.mul(d, silu));
    }
  }
}
