/** Reads a LoRA adapter in PEFT's layout. */
import { z } from 'zod';
import type { DecoderConfig } from '../engine/config';
import { checkAdapter, type Adapter } from '../engine/lora';
import { naming, Refusal } from '../trace/refusal';
import { readJson, requireFile, type ModelFolder } from './folder';
import { openSafetensors, readTensors } from './safetensors';

const adapterSchema = z.object({
  peft_type: z.literal('LORA', 'only LORA is supported').default('LORA'),
  lora_alpha: z.number().positive(),
  use_rslora: z.boolean().nullish(),
  use_dora: z.literal(false, 'DoRA is not supported').nullish(),
  alpha_pattern: z.strictObject({}, 'an alpha for each module is not supported').nullish(),
});

const TENSOR_NAME = /^(?:base_model\.model\.)?(.+)\.(lora_[AB])\.weight$/;

export async function loadAdapter(folder: ModelFolder, model: DecoderConfig): Promise<Adapter> {
  const config = await readJson(
    await requireFile(folder, 'adapter_config.json', 'the LoRA settings'),
    adapterSchema,
  );
  const file = await requireFile(folder, 'adapter_model.safetensors', 'the LoRA weights');
  const { tensors } = await openSafetensors(file);
  const adapter: Adapter = { tensors: new Map(), scales: new Map() };
  for (const [name, tensor] of await naming(file.path, () => readTensors(tensors))) {
    const [, module, half] = TENSOR_NAME.exec(name) ?? [];
    if (!module) throw new Refusal(`${file.path}: the tensor ${name} is not a LoRA matrix of a projection.`);
    const rank = tensor.shape[half === 'lora_A' ? 0 : 1];
    adapter.tensors.set(`${module}.${half}.weight`, tensor);
    adapter.scales.set(module, config.lora_alpha / (config.use_rslora ? Math.sqrt(rank) : rank));
  }
  await naming(file.path, () => checkAdapter(model, adapter));
  return adapter;
}
