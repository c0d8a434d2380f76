/** Writes a LoRA adapter as llama.cpp's `--lora` takes it. */
import type { Adapter } from '../../engine/lora';
import { roundUp } from '../../engine/matrix';
import type { Tensor } from '../../engine/tensors';
import type { Model } from '../model';
import { bytesIn } from '../safetensors';
import { counterpartOf, GGUF_ARCHITECTURES } from './tensorNames';

const ALIGNMENT = 32;
const [VERSION, F32_VALUE, STRING_VALUE, F32_TENSOR] = [3, 6, 8, 0];

const u32 = (value: number): Uint8Array => bytesIn(Uint32Array.of(value));
const u64 = (value: number): Uint8Array => bytesIn(BigUint64Array.of(BigInt(value)));
const text = (value: string): Uint8Array[] => [
  u64(new TextEncoder().encode(value).length),
  new TextEncoder().encode(value),
];

function padded(parts: Uint8Array[]): Uint8Array[] {
  const size = parts.reduce((total, { length }) => total + length, 0);
  return [...parts, new Uint8Array(roundUp(size, ALIGNMENT) - size)];
}

/** Each module's scale goes into its B, since the format has one alpha for all. */
function tensorsOf({ tensors, scales }: Adapter, { config, architecture }: Model): [string, Tensor][] {
  return [...scales].flatMap(([module, scale]): [string, Tensor][] => {
    const { name, rows, columns } = counterpartOf(`${module}.weight`, config, architecture);
    const [a, b] = ['A', 'B'].map((half) => tensors.get(`${module}.lora_${half}.weight`)!);
    const [rank, inputs] = a.shape;
    const ofA = a.data.map((value, at) =>
      columns ? a.data[at - (at % inputs) + columns[at % inputs]] : value,
    );
    const ofB = b.data.map(
      (value, at) => scale * (rows ? b.data[rows[Math.floor(at / rank)] * rank + (at % rank)] : value),
    );
    return [
      [`${name}.lora_a`, { shape: a.shape, data: ofA }],
      [`${name}.lora_b`, { shape: b.shape, data: ofB }],
    ];
  });
}

export function ggufAdapter(adapter: Adapter, model: Model): Uint8Array[] {
  const tensors = tensorsOf(adapter, model);
  const strings = {
    'general.architecture': GGUF_ARCHITECTURES[model.architecture],
    'general.type': 'adapter',
    'adapter.type': 'lora',
  };
  const header = [
    ...[
      new TextEncoder().encode('GGUF'),
      u32(VERSION),
      u64(tensors.length),
      u64(Object.keys(strings).length + 1),
    ],
    ...Object.entries(strings).flatMap(([key, value]) => [...text(key), u32(STRING_VALUE), ...text(value)]),
    // With an alpha of 0, llama.cpp does not scale.
    ...[...text('adapter.lora.alpha'), u32(F32_VALUE), u32(0)],
  ];
  let offset = 0;
  for (const [name, { shape, data }] of tensors) {
    header.push(
      ...text(name),
      u32(shape.length),
      ...shape.toReversed().map(u64),
      u32(F32_TENSOR),
      u64(offset),
    );
    offset += roundUp(data.byteLength, ALIGNMENT);
  }
  return [...padded(header), ...tensors.flatMap(([, { data }]) => padded([bytesIn(data)]))];
}
