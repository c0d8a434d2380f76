/** How fast each head of a DeltaNet forgets and learns. An item is a token. `width` is that of a number for each head. */
import { dot, exp4, madd, VECTOR, zero } from './simd';
import { sigmoid } from './swiglu';
import { field, READERS_END } from './token';

/** By a series for ln(1 + e), which stays exact for a tiny e. A decay is raised to the power of thousands of tokens. */
// @inline
function softplus(x: v128): v128 {
  const e = exp4(f32x4.neg(f32x4.abs(x))),
    s = f32x4.div(e, f32x4.add(e, f32x4.splat(2))),
    square = f32x4.mul(s, s);
  let series = f32x4.splat(0);
  for (let odd = 15; odd > 0; odd -= 2) series = madd(series, square, f32x4.splat(2 / <f32>odd));
  return madd(series, s, f32x4.pmax(x, f32x4.splat(0)));
}

// prettier-ignore
export function findRates(
  begin: u32, end: u32, _scratch: usize,
  decays: usize, strengths: usize, rawDecays: usize, rawStrengths: usize, rawStride: usize, weights: usize, width: usize,
): void {
  for (let token = begin; token < end; token++) {
    for (let at: usize = 0; at < width; at += VECTOR) {
      const time = softplus(f32x4.add(v128.load(rawDecays + token * rawStride + at), v128.load(weights + width + at)));
      v128.store(decays + token * width + at, exp4(f32x4.neg(f32x4.mul(exp4(v128.load(weights + at)), time))));
      v128.store(strengths + token * width + at, sigmoid(v128.load(rawStrengths + token * rawStride + at)));
    }
  }
}

/** Also leaves the gradient of each token's total log-decay, from the start of its path, in `dTotals`. */
// prettier-ignore
export function strengthsBackward(
  begin: u32, end: u32, _scratch: usize,
  dRawStrengths: usize, rawStride: usize, dTotals: usize, strengths: usize, width: usize,
  values: usize, probed: usize, amounts: usize, read: usize, dRead: usize, dAmounts: usize, heads: u32, headWidth: usize,
): void {
  for (let token = begin; token < end; token++) {
    zero(dRawStrengths + token * rawStride, width);
    zero(dTotals + token * width, width);
    for (let head: u32 = 0; head < heads; head++) {
      const at = (token * heads + head) * headWidth, strength = load<f32>(strengths + token * width + 4 * head);
      const ofProbed = dot(dAmounts + at, probed + at, headWidth);
      const dStrength = dot(dAmounts + at, values + at, headWidth) - ofProbed;
      store<f32>(dRawStrengths + token * rawStride + 4 * head, dStrength * strength * (1 - strength));
      const dTotal = dot(dRead + at, read + at, headWidth) - dot(dAmounts + at, amounts + at, headWidth) - strength * ofProbed;
      store<f32>(dTotals + token * width + 4 * head, dTotal);
    }
  }
}

/** A token's decay is part of its own total, and of that of every token after it. */
// prettier-ignore
export function decaysBackward(
  begin: u32, end: u32, _scratch: usize,
  dRawDecays: usize, rawDecays: usize, rawStride: usize, dTotals: usize, weights: usize, width: usize, tokens: usize,
): void {
  for (let token = begin; token < end; token++) {
    for (let at: usize = 0; at < width; at += VECTOR) {
      let dLog = f32x4.splat(0);
      for (let later = field(tokens, token, READERS_END); later-- > token; ) dLog = f32x4.add(dLog, v128.load(dTotals + later * width + at));
      const open = sigmoid(f32x4.add(v128.load(rawDecays + token * rawStride + at), v128.load(weights + width + at)));
      v128.store(dRawDecays + token * rawStride + at, f32x4.neg(f32x4.mul(f32x4.mul(dLog, exp4(v128.load(weights + at))), open)));
    }
  }
}
