/** The short causal convolution of a DeltaNet. An item is four channels of one strand. */
import { END, FIRST, FROM, ofRow, SHARES, TO } from './segments';
import { madd, VECTOR } from './simd';
import { sigmoid, slope } from './swiglu';

/** One tap of four channels. A channel's weights take 32 bytes. */
// @inline
function tapOf(weights: usize, tap: u32): v128 {
  const at = weights + 4 * tap;
  return f32x4(load<f32>(at), load<f32>(at, 32), load<f32>(at, 64), load<f32>(at, 96));
}

/** One of the three rows of a state, or zeros for none. */
// @inline
function tailOf(tails: usize, stride: usize, state: u32, row: u32): v128 {
  return state ? v128.load(tails + (3 * (state - 1) + row) * stride) : f32x4.splat(0);
}

// @inline
function storeTails(tails: usize, stride: usize, state: u32, first: v128, second: v128, third: v128): void {
  if (!state) return;
  const at = tails + 3 * (state - 1) * stride;
  v128.store(at, first);
  v128.store(at + stride, second);
  v128.store(at + 2 * stride, third);
}

// prettier-ignore
export function convolve(
  begin: u32, end: u32, _scratch: usize,
  out: usize, outStride: usize, x: usize, xStride: usize, sums: usize, sumStride: usize,
  tails: usize, tailStride: usize, weights: usize, walk: usize, vectors: u32,
): void {
  for (let item = begin; item < end; item++) {
    const strand = item / vectors, at = (item % vectors) * VECTOR, own = weights + 8 * at;
    const w0 = tapOf(own, 0), w1 = tapOf(own, 1), w2 = tapOf(own, 2), w3 = tapOf(own, 3);
    for (let segment = ofRow(walk, strand, FIRST); segment < ofRow(walk, strand, END); segment++) {
      const from = ofRow(walk, segment, FROM);
      let x0 = tailOf(tails + at, tailStride, from, 0), x1 = tailOf(tails + at, tailStride, from, 1), x2 = tailOf(tails + at, tailStride, from, 2);
      for (let row = ofRow(walk, segment, FIRST); row < ofRow(walk, segment, END); row++) {
        const x3 = v128.load(x + row * xStride + at), sum = madd(w3, x3, madd(w2, x2, madd(w1, x1, f32x4.mul(w0, x0))));
        v128.store(sums + row * sumStride + at, sum);
        v128.store(out + row * outStride + at, f32x4.mul(sum, sigmoid(sum)));
        x0 = x1; x1 = x2; x2 = x3;
      }
      storeTails(tails + at, tailStride, ofRow(walk, segment, TO), x0, x1, x2);
    }
  }
}

/** Here a state is what later tokens add to the gradients of the last three inputs. */
// prettier-ignore
export function convolveBackward(
  begin: u32, end: u32, _scratch: usize,
  dX: usize, dXStride: usize, dOut: usize, dOutStride: usize, sums: usize, sumStride: usize,
  tails: usize, tailStride: usize, weights: usize, walk: usize, vectors: u32,
): void {
  for (let item = begin; item < end; item++) {
    const strand = item / vectors, at = (item % vectors) * VECTOR, own = weights + 8 * at, ownTails = tails + at;
    const w0 = tapOf(own, 0), w1 = tapOf(own, 1), w2 = tapOf(own, 2), w3 = tapOf(own, 3);
    for (let segment = ofRow(walk, strand, END); segment-- > ofRow(walk, strand, FIRST); ) {
      const to = ofRow(walk, segment, TO), from = ofRow(walk, segment, FROM), shared = ofRow(walk, segment, SHARES) ? from : 0;
      let d0 = tailOf(ownTails, tailStride, to, 0), d1 = tailOf(ownTails, tailStride, to, 1), d2 = tailOf(ownTails, tailStride, to, 2);
      for (let row = ofRow(walk, segment, END); row-- > ofRow(walk, segment, FIRST); ) {
        const sum = v128.load(sums + row * sumStride + at), open = sigmoid(sum);
        const d = f32x4.mul(v128.load(dOut + row * dOutStride + at), slope(f32x4.mul(sum, open), open));
        v128.store(dX + row * dXStride + at, madd(w3, d, d2));
        d2 = madd(w2, d, d1); d1 = madd(w1, d, d0); d0 = f32x4.mul(w0, d);
      }
      d0 = f32x4.add(d0, tailOf(ownTails, tailStride, shared, 0));
      d1 = f32x4.add(d1, tailOf(ownTails, tailStride, shared, 1));
      d2 = f32x4.add(d2, tailOf(ownTails, tailStride, shared, 2));
      storeTails(ownTails, tailStride, from, d0, d1, d2);
    }
  }
}
