import { z } from 'zod';
import type { DecoderConfig } from '../engine/config';
import { tensorShapes } from '../engine/layout';
import type { TensorSource } from '../engine/tensors';
import { storedBytes } from '../engine/weights';
import { conform, readJson, requireFile, type ModelFile, type ModelFolder } from '../io/folder';
import { naming, Refusal } from '../trace/refusal';
import { shiftingNorms } from './centredNorms';
import { architectureOf, decoderConfig, languageModelIn, type Architecture } from './config';
import type { Bits } from './names';
import { leastBytes, quantised } from './quantise';
import { openSafetensors, storedSource, type StoredTensor } from './safetensors';
import { loadTokenizer, type Tokenizer } from './tokenizer';

/** A model as rollouts know it. A remote engine's has no more than this here. */
export interface TextModel {
  path: string;
  folder: ModelFolder;
  config: Pick<DecoderConfig, 'vocabulary' | 'contextLength'>;
  tokenizer: Tokenizer;
  /** Any of these ends a reply. */
  stopIds: number[];
  /** The ids that can be sampled are those below this. */
  support: number;
  /** Pocket reads terse prompts. Every other model gets instructions in its chat template. */
  isPocket: boolean;
  /** Which of the family it is. Each knows its own roles alone. */
  pocket?: string;
}

/** A checked model folder. Its weights stay in their files until an engine loads them. */
export interface Model extends TextModel {
  architecture: Architecture;
  config: DecoderConfig;
  weights: TensorSource;
  isQuantised: boolean;
}

export const hasWeights = (model: TextModel): model is Model => 'weights' in model;

/** Every file of a folder that is read, apart from the weights. */
export const MODEL_TEXTS = [
  'config.json',
  'generation_config.json',
  'tokenizer.json',
  'tokenizer_config.json',
  'chat_template.jinja',
];

/** A chance to refuse a model before its weights are downloaded. They will take at least `bytes`. */
export type Vet = (config: DecoderConfig, bytes: number) => void;

export interface Opening {
  vet?: Vet;
  /** Quantises the weights as they load. */
  bits?: Bits;
  /** In place of the folder's safetensors. */
  weightsFor?(config: DecoderConfig, architecture: Architecture): TensorSource;
}

/** Qwen3.5's vision tower, and its head for predicting several tokens at once. */
const UNUSED = /^(model\.visual|visual|mtp)\./;

/** A tensor's name in a model that has only a language model. */
export const withoutTower = (name: string): string => name.replace('model.language_model.', 'model.');

/** Stop ids are all that is taken from `generation_config.json`. Its penalties and top-k would bias training. */
const stopSchema = z.looseObject({ eos_token_id: z.union([z.number(), z.array(z.number())]).nullish() });
const indexSchema = z.object({
  weight_map: z.record(
    z.string(),
    z.string().regex(/^[^/\\]+$/, 'a shard must be a file in the same folder'),
  ),
});

/** Those that are needed. */
export async function shardsIn(index: ModelFile): Promise<string[]> {
  const { weight_map: places } = await readJson(index, indexSchema);
  return [
    ...new Set(Object.entries(places).flatMap(([tensor, shard]) => (UNUSED.test(tensor) ? [] : shard))),
  ];
}

async function openWeights(
  folder: ModelFolder,
): Promise<{ path: string; tensors: Map<string, StoredTensor> }> {
  const single = await folder.open('model.safetensors');
  if (single) return { path: single.path, tensors: (await openSafetensors(single)).tensors };
  const index = await folder.open('model.safetensors.index.json');
  if (!index)
    throw new Refusal(
      `${folder.path}: model.safetensors is missing. Only safetensors and GGUF weights are read.`,
    );
  const tensors = new Map<string, StoredTensor>();
  for (const name of await shardsIn(index)) {
    const shard = await openSafetensors(await requireFile(folder, name, 'a shard of the weights'));
    shard.tensors.forEach((tensor, key) => tensors.set(key, tensor));
  }
  return { path: index.path, tensors };
}

async function safetensorsIn(
  folder: ModelFolder,
  config: DecoderConfig,
  architecture: Architecture,
): Promise<TensorSource> {
  const { path, tensors: stored } = await openWeights(folder);
  const tensors = new Map([...stored].map(([name, tensor]) => [withoutTower(name), tensor]));
  if (tensors.has(`model.layers.${config.layers}.input_layernorm.weight`)) {
    throw new Refusal(`${path}: it has more layers than the ${config.layers} that config.json names.`);
  }
  const source = storedSource(tensors);
  await naming(path, () => storedBytes(config, source));
  return architecture === 'qwen3_5' ? shiftingNorms(source, 1, tensorShapes(config)) : source;
}

const hasBlocks = (config: DecoderConfig, source: TensorSource): boolean =>
  [...tensorShapes(config)].some(([name, shape]) => source.packed?.(name, shape));

async function stopIdsOf(
  folder: ModelFolder,
  config: z.infer<typeof stopSchema>,
  { endId }: Tokenizer,
): Promise<number[]> {
  const file = await folder.open('generation_config.json');
  const generation = file && (await readJson(file, stopSchema));
  return [...new Set([generation?.eos_token_id, config.eos_token_id, endId].flatMap((ids) => ids ?? []))];
}

const sizesSchema = stopSchema.extend({
  vocab_size: z.int().min(1),
  max_position_embeddings: z.int().min(2).default(32_768),
});

/** Of any architecture. A server samples from every row of the head, even those that stand for no token. */
export async function openTextModel(folder: ModelFolder): Promise<TextModel> {
  const file = await requireFile(folder, 'config.json', "the size of the model's vocabulary");
  const json = conform(file.path, languageModelIn(file.path, await readJson(file, stopSchema)), sizesSchema);
  const tokenizer = await loadTokenizer(folder);
  return {
    path: folder.path,
    folder,
    config: { vocabulary: json.vocab_size, contextLength: json.max_position_embeddings },
    tokenizer,
    stopIds: await stopIdsOf(folder, json, tokenizer),
    support: json.vocab_size,
    isPocket: json.tessera_prompts === 'terse',
  };
}

export async function openModel(
  folder: ModelFolder,
  { vet, bits, weightsFor }: Opening = {},
): Promise<Model> {
  const configFile = await requireFile(folder, 'config.json', "the model's architecture");
  const whole = await readJson(configFile, stopSchema);
  const [architecture, config] = [
    architectureOf(configFile.path, whole),
    decoderConfig(configFile.path, whole),
  ];
  const json = conform(configFile.path, languageModelIn(configFile.path, whole), stopSchema);
  const given = await naming(folder.path, () => {
    const source = weightsFor?.(config, architecture);
    const bytes = source && storedBytes(config, source);
    if (bits && source && hasBlocks(config, source)) throw new Refusal('it is quantised already.');
    vet?.(config, bits || !bytes ? leastBytes(config, bits) : bytes);
    return source;
  });
  const tokenizer = await loadTokenizer(folder);
  const stopIds = await stopIdsOf(folder, json, tokenizer);

  const stored = given ?? (await safetensorsIn(folder, config, architecture));
  const weights = bits ? quantised(stored, config, bits) : stored;
  if (bits && !hasBlocks(config, weights))
    throw new Refusal(`${folder.path} cannot be quantised: none of its widths is a multiple of 32.`);
  const isPocket = json.tessera_prompts === 'terse';
  return {
    path: folder.path,
    folder,
    architecture,
    config,
    tokenizer,
    stopIds,
    support: Math.min(config.vocabulary, tokenizer.size),
    isPocket,
    pocket: isPocket ? String(json.tessera_pocket ?? 'pocket') : undefined,
    weights,
    isQuantised: hasBlocks(config, weights),
  };
}

/** Tells checkpoints apart without reading them whole: a hash of the first row of every tensor, in order of name. */
export async function fingerprint({ config, weights }: Model): Promise<string> {
  const sorted = [...tensorShapes(config)].sort(([a], [b]) => (a < b ? -1 : 1));
  const rows = await Promise.all(
    sorted.map(async ([name, shape]) => new Uint8Array(await weights.read(name, 0, shape.at(-1)!))),
  );
  const digest = await crypto.subtle.digest('SHA-256', await new Blob(rows).arrayBuffer());
  return [...new Uint8Array(digest, 0, 8)].map((byte) => byte.toString(16).padStart(2, '0')).join('');
}
