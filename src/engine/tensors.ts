import { Refusal } from '../trace/refusal';
import type { BlockType } from './formats';
import { halfToFloat } from './formats/half';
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
  /** Undefined for a tensor that is not quantised. For one that is, `read` gives the values that its blocks stand for. */
  packed?(name: string, shape: number[]): Packed | undefined;
}

/** A quantised matrix. */
export interface Packed {
  type: BlockType;
  /** Whether its columns are in a device's order already, as those of llama.cpp's DeltaNet are. */
  isArranged?: boolean;
  rows(first: number, count: number): Promise<Uint8Array>;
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

export function toFloat32(bytes: Uint8Array, dtype: FloatType): Float32Array {
  // A copy, because the bytes may not be aligned.
  const { buffer } = new Uint8Array(bytes);
  if (dtype === 'f32') return new Float32Array(buffer);
  const halves = new Uint16Array(buffer);
  if (dtype === 'f16') return Float32Array.from(halves, halfToFloat);
  const words = new Uint32Array(halves.length);
  for (let at = 0; at < halves.length; at++) words[at] = halves[at] << 16;
  return new Float32Array(words.buffer);
}
