/** The head norm and RoPE, between the projection and attention. An item is a token. `headNorm` is 0 for none. */
import { normRow, normRowBackward } from './rmsNorm';
import { copy, madd, VECTOR, zero } from './simd';
import { field, POSITION, SLOT } from './token';

/** Turns each pair (x[i], x[i + half]) by its angle. With `sign` −1 it turns back, which is the gradient. */
// @inline
function rotate(out: usize, x: usize, angles: usize, half: usize, sign: f32): void {
  for (let at: usize = 0; at < half; at += VECTOR) {
    const cos = v128.load(angles + at);
    const sin = f32x4.mul(v128.load(angles + half + at), f32x4.splat(sign));
    const first = v128.load(x + at);
    const second = v128.load(x + half + at);
    v128.store(out + at, f32x4.sub(f32x4.mul(first, cos), f32x4.mul(second, sin)));
    v128.store(out + half + at, madd(second, cos, f32x4.mul(first, sin)));
  }
}

/** `plane` is the bytes of one head's keys in the cache. */
// prettier-ignore
export function prepareHeads(
  begin: u32, end: u32, _scratch: usize,
  queries: usize, cache: usize, qkv: usize, stride: usize, tokens: usize, rope: usize, headNorm: usize,
  queryWidth: usize, kvWidth: usize, headWidth: usize, plane: usize, headSize: f32, epsilon: f32,
): void {
  for (let token = begin; token < end; token++) {
    const row = qkv + token * stride;
    const angles = rope + field(tokens, token, POSITION) * headWidth;
    let slot = cache + field(tokens, token, SLOT) * headWidth;
    for (let at: usize = 0; at < queryWidth + kvWidth; at += headWidth) {
      const isQuery = at < queryWidth;
      const out = isQuery ? queries + token * queryWidth + at : slot;
      if (headNorm) normRow(out, row + at, isQuery ? headNorm : headNorm + headWidth, headWidth, headSize, epsilon);
      rotate(out, headNorm ? out : row + at, angles, headWidth / 2, 1);
      if (!isQuery) slot += plane;
    }
    for (let at: usize = 0; at < kvWidth; at += headWidth, slot += plane)
      copy(slot, row + queryWidth + kvWidth + at, headWidth);
  }
}

// prettier-ignore
export function prepareHeadsBackward(
  begin: u32, end: u32, _scratch: usize,
  dQkv: usize, dQueries: usize, dCache: usize, qkv: usize, stride: usize, tokens: usize, rope: usize, headNorm: usize,
  queryWidth: usize, kvWidth: usize, headWidth: usize, plane: usize, headSize: f32, epsilon: f32,
): void {
  for (let token = begin; token < end; token++) {
    const row = token * stride;
    const angles = rope + field(tokens, token, POSITION) * headWidth;
    let dSlot = dCache + token * headWidth;
    for (let at: usize = 0; at < queryWidth + kvWidth; at += headWidth) {
      const isQuery = at < queryWidth;
      const dOut = isQuery ? dQueries + token * queryWidth + at : dSlot;
      if (!isQuery) dSlot += plane;
      rotate(headNorm ? dOut : dQkv + row + at, dOut, angles, headWidth / 2, -1);
      if (!headNorm) continue;
      zero(dQkv + row + at, headWidth);
      const weight = isQuery ? headNorm : headNorm + headWidth;
      normRowBackward(dQkv + row + at, dOut, qkv + row + at, weight, headWidth, headSize, epsilon);
    }
    for (let at: usize = 0; at < kvWidth; at += headWidth, dSlot += plane)
      copy(dQkv + row + queryWidth + kvWidth + at, dSlot, headWidth);
  }
}
