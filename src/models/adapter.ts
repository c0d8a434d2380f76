/** LoRA adapters in PEFT's layout, read and written. */
import { z } from 'zod';
import type { DecoderConfig } from '../engine/config';
import { checkAdapter, shapeOf, type Adapter } from '../engine/lora';
import { jsonFile, readJson, requireFile, type ModelFolder, type OutputFile } from '../io/folder';
import { naming, Refusal } from '../trace/refusal';
import { withoutTower } from './model';
import { withBits } from './names';
import { encodeSafetensors, openSafetensors, readTensors } from './safetensors';

export const MAX_RANK = 1024;

/**
 * The ways of starting an adapter that leave the base model as it is. Others, such as PiSSA, change it, and the
 * adapter's folder does not hold the change.
 */
const SAFE_STARTS = ['true', 'false', 'gaussian', 'eva', 'orthogonal', 'mica', 'nora'];

const adapterSchema = z.object({
  peft_type: z.literal('LORA', 'only LORA is supported').default('LORA'),
  lora_alpha: z.number().positive(),
  alpha_pattern: z.record(z.string().max(200), z.number().positive()).nullish(),
  use_rslora: z.boolean().nullish(),
  use_dora: z.literal(false, 'DoRA is not supported').nullish(),
  alora_invocation_tokens: z.null('activated LoRA is not supported').optional(),
  layer_replication: z.null('replicated layers are not supported').optional(),
  init_lora_weights: z
    .unknown()
    .optional()
    .refine((way) => SAFE_STARTS.includes(String(way ?? true).toLowerCase()), {
      error: ({ input }) =>
        `${JSON.stringify(input)} is not among the starts that are known to be safe (${SAFE_STARTS.join(', ')}). ` +
        'One such as PiSSA changes the base model. Convert the adapter to plain LoRA in PEFT',
    }),
});

const PREFIX = 'base_model.model.';
const TENSOR_NAME = /^(?:base_model\.model\.)?(.+)\.(lora_[AB])\.weight$/;

/** As in PEFT, a key is a regular expression for the end of a module's name, and the first that matches wins. */
function alphaOf(module: string, { lora_alpha, alpha_pattern }: z.infer<typeof adapterSchema>): number {
  const match = Object.entries(alpha_pattern ?? {}).find(([key]) => {
    try {
      return new RegExp(`^(.*\\.)?(${key})$`).test(module);
    } catch {
      throw new Refusal(`the key ${key} of alpha_pattern is not a regular expression.`);
    }
  });
  return match?.[1] ?? lora_alpha;
}

/** With a `model`, it refuses an adapter that does not fit it. */
export async function loadAdapter(folder: ModelFolder, model?: DecoderConfig): Promise<Adapter> {
  const configFile = await requireFile(folder, 'adapter_config.json', 'the LoRA settings');
  const config = await readJson(configFile, adapterSchema);
  const file = await requireFile(folder, 'adapter_model.safetensors', 'the LoRA weights');
  const { tensors } = await openSafetensors(file);
  const scales = new Map<string, number>();
  for (const [name, { shape }] of tensors) {
    const [, module, half] = TENSOR_NAME.exec(withoutTower(name)) ?? [];
    if (!module) throw new Refusal(`${file.path}: the tensor ${name} is not a LoRA matrix of a projection.`);
    const rank = shape[half === 'lora_A' ? 0 : 1];
    if (!(rank >= 1 && rank <= MAX_RANK))
      throw new Refusal(`${file.path}: the tensor ${name} has rank ${rank}, and the limit is ${MAX_RANK}.`);
    const alpha = await naming(configFile.path, () => alphaOf(TENSOR_NAME.exec(name)![1], config));
    scales.set(module, alpha / (config.use_rslora ? Math.sqrt(rank) : rank));
  }
  return naming(file.path, async () => {
    const read = [...(await readTensors(tensors))];
    const adapter = {
      scales,
      tensors: new Map(read.map(([name, tensor]) => [withoutTower(name).replace(PREFIX, ''), tensor])),
    };
    if (model) checkAdapter(model, adapter);
    return adapter;
  });
}

/** Whatever way a scale came about, rsLoRA included, it is written as the plain alpha that gives it. */
export function adapterFiles(adapter: Adapter, baseName: string): OutputFile[] {
  const modules = Object.entries(shapeOf(adapter)).map(([name, { rank, scale }]) => ({
    name,
    rank,
    alpha: Number((scale * rank).toPrecision(12)),
  }));
  const [first] = modules;
  const differing = (field: 'rank' | 'alpha'): Record<string, number> =>
    Object.fromEntries(
      modules.filter((each) => each[field] !== first[field]).map((each) => [each.name, each[field]]),
    );
  const config = {
    peft_type: 'LORA',
    task_type: 'CAUSAL_LM',
    base_model_name_or_path: withBits(baseName, undefined),
    r: first.rank,
    lora_alpha: first.alpha,
    rank_pattern: differing('rank'),
    alpha_pattern: differing('alpha'),
    target_modules: modules.map(({ name }) => name),
    lora_dropout: 0,
    bias: 'none',
  };
  const tensors = new Map([...adapter.tensors].map(([name, tensor]) => [PREFIX + name, tensor]));
  return [
    jsonFile('adapter_config.json', config),
    { name: 'adapter_model.safetensors', content: () => encodeSafetensors(tensors) },
  ];
}
