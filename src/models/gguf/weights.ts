/** A GGUF file's tensors, under a checkpoint's names and in its order. */
import { LRUCache } from 'lru-cache';
import type { DecoderConfig } from '../../engine/config';
import { isBlockType, unpackBlocks } from '../../engine/formats';
import { BYTES } from '../../engine/matrix';
import { checkShape, elementsOf, toFloat32, type TensorSource } from '../../engine/tensors';
import type { Architecture } from '../config';
import { valuesIn } from '../quantise';
import type { Gguf, GgufTensor } from './file';
import { counterpartOf, type Counterpart } from './tensorNames';

export function ggufWeights(
  { file, tensors }: Gguf,
  config: DecoderConfig,
  architecture: Architecture,
): TensorSource {
  const counterparts = new LRUCache<string, Counterpart>({
    max: 16,
    memoMethod: (name) => counterpartOf(name, config, architecture),
  });
  const placeOf = (name: string): Counterpart & GgufTensor => ({
    ...counterparts.memo(name),
    ...tensors.get(counterparts.memo(name).name)!,
  });
  const widthOf = (shape: number[]): number => elementsOf(shape.slice(1));
  /** llama.cpp keeps −exp(A_log). */
  const isNegated = (name: string): boolean => name.endsWith('A_log');
  const isWidened = (name: string): boolean =>
    isBlockType(placeOf(name).type) || !!placeOf(name).columns || isNegated(name);

  /** Still in their own type, and with the file's order of columns. */
  async function storedRows(name: string, first: number, count: number): Promise<Uint8Array> {
    const { type, shape, offset, rows } = placeOf(name);
    const size = widthOf(shape) * BYTES[type];
    if (!rows) return file.read(offset + first * size, count * size);
    const wanted = rows.flatMap((row, at) => (row >= first && row < first + count ? at : []));
    const [stored, out] = [
      await file.read(offset + wanted[0] * size, (wanted.at(-1)! + 1 - wanted[0]) * size),
      new Uint8Array(count * size),
    ];
    for (const at of wanted)
      out.set(
        stored.subarray((at - wanted[0]) * size, (at - wanted[0] + 1) * size),
        (rows[at] - first) * size,
      );
    return out;
  }

  async function floatRows(name: string, first: number, count: number): Promise<Float32Array> {
    const { type, columns } = placeOf(name);
    const bytes = await storedRows(name, first, count);
    const values = isBlockType(type) ? unpackBlocks(type, bytes) : toFloat32(bytes, type);
    if (isNegated(name)) return values.map((value) => Math.log(-value));
    if (!columns) return values;
    const out = new Float32Array(values.length);
    values.forEach((value, at) => (out[at - (at % columns.length) + columns[at % columns.length]] = value));
    return out;
  }

  return {
    check(name, shape) {
      const { name: own, type, shape: found } = placeOf(name);
      // The convolution has no dimension of 1 there.
      checkShape(own, found, shape.length === 3 ? [shape[0], shape[2]] : shape);
      return isBlockType(type) || isWidened(name) ? 'f32' : type;
    },
    async read(name, first, count) {
      const { type, shape } = placeOf(name);
      const width = widthOf(shape);
      if (isWidened(name)) return valuesIn((row, rows) => floatRows(name, row, rows), width, first, count);
      const [row, skipped] = [Math.floor(first / width), first % width];
      const bytes = await storedRows(name, row, Math.ceil((skipped + count) / width));
      return bytes.subarray(skipped * BYTES[type], (skipped + count) * BYTES[type]);
    },
    packed(name) {
      const { type, shape, columns } = placeOf(name);
      if (!isBlockType(type) || shape.length !== 2) return undefined;
      return { type, isArranged: !!columns, rows: (first, count) => storedRows(name, first, count) };
    },
  };
}
