/** Quantised matrices as a source of weights, and quantising a model as it loads. */
import type { DecoderConfig } from '../engine/config';
import { FORMATS, packBlocks, unpackBlocks } from '../engine/formats';
import { tensorShapes } from '../engine/layout';
import { BYTES } from '../engine/matrix';
import { elementsOf, toFloat32, type Packed, type TensorSource } from '../engine/tensors';
import { sum } from '../trace/statistics';
import type { Bits } from './names';

/** Rows are quantised a few million values at a time, so that a large matrix is never held in f32. */
const VALUES_AT_ONCE = 2 ** 22;

/** `count` values from the `first`, of a matrix whose rows have `width` and which `rowsOf` gives as f32. */
export async function valuesIn(
  rowsOf: (first: number, count: number) => Promise<Float32Array>,
  width: number,
  first: number,
  count: number,
): Promise<Uint8Array> {
  const [from, end] = [Math.floor(first / width), Math.ceil((first + count) / width)];
  return new Uint8Array(
    (await rowsOf(from, end - from)).slice(first - from * width, first - from * width + count).buffer,
  );
}

/** The vocabulary's matrices lose most at 4 bits, so they keep 8. A row that is not whole blocks is left as it is. */
function typeFor(name: string, shape: number[], bits: Bits): 'Q8_0' | 'Q4_0' | undefined {
  if (shape.length !== 2 || shape[1] % FORMATS.Q8_0.values) return undefined;
  return bits === 8 || !name.includes('.layers.') ? 'Q8_0' : 'Q4_0';
}

/** What the weights will take at least, before they are downloaded. No other type has fewer than two bytes. */
export function leastBytes(config: DecoderConfig, bits?: Bits): number {
  return sum(
    [...tensorShapes(config)].map(
      ([name, shape]) => elementsOf(shape) * BYTES[(bits && typeFor(name, shape, bits)) ?? 'bf16'],
    ),
  );
}

export function quantised(source: TensorSource, config: DecoderConfig, bits: Bits): TensorSource {
  const shapes = tensorShapes(config);
  function packed(name: string, shape: number[]): Packed | undefined {
    const [type, width] = [typeFor(name, shape, bits), shape[1]];
    if (!type) return undefined;
    async function rows(first: number, count: number): Promise<Uint8Array> {
      const out = new Uint8Array(count * width * BYTES[type!]);
      const step = Math.ceil(VALUES_AT_ONCE / width);
      for (let row = 0; row < count; row += step) {
        const bytes = await source.read(name, (first + row) * width, Math.min(step, count - row) * width);
        out.set(packBlocks(type!, toFloat32(bytes, source.check(name, shape))), row * width * BYTES[type!]);
      }
      return out;
    }
    return { type, rows };
  }
  return {
    packed,
    check(name, shape) {
      const type = source.check(name, shape);
      return packed(name, shape) ? 'f32' : type;
    },
    read(name, first, count) {
      const own = packed(name, shapes.get(name)!);
      if (!own) return source.read(name, first, count);
      return valuesIn(
        async (row, rows) => unpackBlocks(own.type, await own.rows(row, rows)),
        shapes.get(name)![1],
        first,
        count,
      );
    },
  };
}
