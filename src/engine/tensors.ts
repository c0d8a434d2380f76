import { Refusal } from '../trace/refusal';
import type { FloatType } from './matrix';

/** A tensor on the host, shaped as in a checkpoint. */
export interface Tensor {
  shape: number[];
  data: Float32Array;
}

export type Tensors = Map<string, Tensor>;

/** Where weights come from. They are read a piece at a time, so a model is never held whole on the host. */
export interface TensorSource {
  /** The type of the tensor. Refuses one that is missing or has another shape. */
  check(name: string, shape: number[]): FloatType;
  /** `count` elements from the `first`, in the tensor's own type. */
  read(name: string, first: number, count: number): Promise<Uint8Array>;
}

export const elementsOf = (shape: number[]): number => shape.reduce((a, b) => a * b, 1);

export function checkShape(name: string, found: number[] | undefined, expected: number[]): void {
  if (!found) throw new Refusal(`the tensor ${name} is missing.`);
  if (found.join() !== expected.join()) {
    throw new Refusal(
      `the tensor ${name} is [${found.join(', ')}], but the config implies [${expected.join(', ')}].`,
    );
  }
}

export function sourceOf(tensors: Tensors): TensorSource {
  return {
    check(name, shape) {
      checkShape(name, tensors.get(name)?.shape, shape);
      return 'f32';
    },
    async read(name, first, count) {
      const { data } = tensors.get(name)!;
      return new Uint8Array(data.buffer, data.byteOffset + 4 * first, 4 * count);
    },
  };
}

function halfToFloat(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 1024;
  if (exponent === 0x1f) return fraction ? NaN : sign * Infinity;
  return sign * (exponent ? (1 + fraction) * 2 ** (exponent - 15) : fraction * 2 ** -14);
}

export function toFloat32(bytes: Uint8Array, dtype: FloatType): Float32Array {
  // A copy, because the bytes may not be aligned.
  const { buffer } = new Uint8Array(bytes);
  if (dtype === 'f32') return new Float32Array(buffer);
  const halves = new Uint16Array(buffer);
  if (dtype === 'f16') return Float32Array.from(halves, halfToFloat);
  return new Float32Array(Uint32Array.from(halves, (bits) => bits << 16).buffer);
}
