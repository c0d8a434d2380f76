/** Writes a Hugging Face folder from any weights, with an adapter folded in. It holds a few rows at a time. */
import { z } from 'zod';
import { tensorShapes } from '../engine/layout';
import type { Adapter } from '../engine/lora';
import { elementsOf, toFloat32, type TensorSource } from '../engine/tensors';
import { jsonFile, readJson, type OutputFile } from '../io/folder';
import { shiftingNorms } from './centredNorms';
import { languageModelIn } from './config';
import { MODEL_TEXTS, type Model } from './model';
import { safetensorsHeader } from './safetensors';

const VALUES_AT_ONCE = 2 ** 22;

/** rows += scale·B·A, for the rows of the weight from `firstRow`. */
function addUpdate(rows: Float32Array, firstRow: number, module: string, { tensors, scales }: Adapter): void {
  const [a, b] = ['A', 'B'].map((half) => tensors.get(`${module}.lora_${half}.weight`)!);
  const [rank, inputs] = a.shape;
  const update = new Float64Array(inputs);
  for (let row = 0; row < rows.length / inputs; row++) {
    update.fill(0);
    for (let k = 0; k < rank; k++) {
      const factor = scales.get(module)! * b.data[(firstRow + row) * rank + k];
      for (let column = 0; column < inputs; column++) update[column] += factor * a.data[k * inputs + column];
    }
    for (let column = 0; column < inputs; column++) rows[row * inputs + column] += update[column];
  }
}

async function* mergedWeights(
  { config, architecture }: Model,
  weights: TensorSource,
  adapter?: Adapter,
): AsyncIterable<Uint8Array> {
  const shapes = tensorShapes(config);
  const source = architecture === 'qwen3_5' ? shiftingNorms(weights, -1, shapes) : weights;
  yield safetensorsHeader([...shapes].map(([name, shape]) => ({ name, shape, dtype: 'F32' })));
  for (const [name, shape] of shapes) {
    const [total, width] = [elementsOf(shape), shape.at(-1)!];
    const module = name.replace(/\.weight$/, '');
    const block = width * Math.ceil(VALUES_AT_ONCE / width);
    for (let first = 0; first < total; first += block) {
      const dtype = source.check(name, shape);
      const values = toFloat32(await source.read(name, first, Math.min(block, total - first)), dtype);
      if (adapter?.scales.has(module)) addUpdate(values, first / width, module, adapter);
      yield new Uint8Array(values.buffer);
    }
  }
}

/** The weights are f32 whatever the model's are: bf16 has 8 bits of precision, and would round most of an update away. */
export async function modelFiles(
  model: Model,
  source: TensorSource,
  adapter?: Adapter,
): Promise<OutputFile[]> {
  const files: OutputFile[] = [];
  for (const name of MODEL_TEXTS) {
    const file = await model.folder.open(name);
    if (file && name === 'config.json')
      files.push(
        jsonFile(name, {
          ...languageModelIn(file.path, await readJson(file, z.unknown())),
          dtype: 'float32',
          torch_dtype: 'float32',
        }),
      );
    else if (file) {
      const bytes = await file.read(0, file.size);
      files.push({ name, content: () => [bytes] });
    }
  }
  return [...files, { name: 'model.safetensors', content: () => mergedWeights(model, source, adapter) }];
}
