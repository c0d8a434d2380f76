/** Qwen3.5's checkpoints store most norms' weights less 1. The engine takes every norm's weights as they multiply. */
import { toFloat32, type TensorSource } from '../engine/tensors';

const isCentred = (name: string): boolean => name.endsWith('norm.weight') && !name.includes('linear_attn');

/** A `shift` of 1 reads a checkpoint, and −1 gives one. */
export function shiftingNorms(
  source: TensorSource,
  shift: 1 | -1,
  shapes: Map<string, number[]>,
): TensorSource {
  return {
    ...source,
    check(name, shape) {
      const type = source.check(name, shape);
      return isCentred(name) ? 'f32' : type;
    },
    async read(name, first, count) {
      const bytes = await source.read(name, first, count);
      if (!isCentred(name)) return bytes;
      return new Uint8Array(
        toFloat32(bytes, source.check(name, shapes.get(name)!)).map((value) => value + shift).buffer,
      );
    },
  };
}
