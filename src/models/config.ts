/** Reads `config.json` in both of its spellings, and refuses whatever the decoder would compute wrongly. */
import { z } from 'zod';
import { MAX_CONTEXT, type DecoderConfig, type DeltaNetConfig, type RopeScaling } from '../engine/config';
import { TAPS } from '../engine/recurrence/kernels';
import { conform } from '../io/folder';
import { Refusal } from '../trace/refusal';
import { range } from '../trace/statistics';

const ARCHITECTURES = ['qwen3_5', 'qwen3', 'qwen2', 'llama'] as const;
export type Architecture = (typeof ARCHITECTURES)[number];

const size = (most: number): z.ZodNumber => z.number().int().min(1).max(most);
const positive = z.number().positive();

const ropeSchema = z.object({
  rope_type: z.string().nullish(),
  type: z.string().nullish(),
  rope_theta: positive.nullish(),
  factor: positive.nullish(),
  low_freq_factor: positive.nullish(),
  high_freq_factor: positive.nullish(),
  original_max_position_embeddings: positive.nullish(),
  partial_rotary_factor: positive.nullish(),
});

const configSchema = z.object({
  model_type: z.string(),
  vocab_size: size(2 ** 20),
  hidden_size: size(2 ** 14),
  intermediate_size: size(2 ** 16),
  num_hidden_layers: size(256),
  num_attention_heads: size(256),
  num_key_value_heads: size(256).nullish(),
  head_dim: size(512).nullish(),
  max_position_embeddings: z.number().int().min(2).nullish(),
  rms_norm_eps: positive.default(1e-6),
  rope_theta: positive.nullish(),
  rope_scaling: ropeSchema.nullish(),
  rope_parameters: ropeSchema.nullish(),
  partial_rotary_factor: positive.nullish(),
  hidden_act: z.string().default('silu'),
  attention_bias: z.boolean().default(false),
  mlp_bias: z.boolean().default(false),
  tie_word_embeddings: z.boolean().default(false),
  use_sliding_window: z.boolean().nullish(),
  quantization_config: z.unknown().optional(),
});

const deltaNetSchema = z.object({
  layer_types: z.array(z.enum(['linear_attention', 'full_attention'])).nullish(),
  full_attention_interval: size(256).default(4),
  linear_num_key_heads: size(256).default(16),
  linear_num_value_heads: size(256).default(32),
  linear_key_head_dim: size(256).default(128),
  linear_value_head_dim: size(256).default(128),
  linear_conv_kernel_dim: size(TAPS).default(4),
});

const outerSchema = z.looseObject({ model_type: z.string(), text_config: z.looseObject({}).nullish() });

/** The architecture comes first, because another one's config would fail on some less telling field. */
export function architectureOf(path: string, json: unknown): Architecture {
  const { model_type: type } = conform(path, json, outerSchema);
  const found = ARCHITECTURES.find((each) => each === type.replace(/^qwen3_5_text$/, 'qwen3_5'));
  if (found) return found;
  throw new Refusal(
    `${path}: the architecture "${type}" is not supported. Supported: ${ARCHITECTURES.join(', ')}.`,
  );
}

/** Qwen3.5 is released with a vision tower, and the config of its language model is then one field of the whole. */
export function languageModelIn(path: string, json: unknown): Record<string, unknown> {
  const { text_config: inner, ...outer } = conform(path, json, outerSchema);
  if (!inner) return outer;
  const { tie_word_embeddings = inner.tie_word_embeddings, quantization_config } = outer;
  const own = { model_type: 'qwen3_5_text', architectures: ['Qwen3_5ForCausalLM'] };
  return {
    ...inner,
    ...own,
    tie_word_embeddings: inner.tie_word_embeddings || tie_word_embeddings,
    quantization_config,
  };
}

function deltaNetOf(path: string, json: unknown, layers: number): DeltaNetConfig | undefined {
  const net = conform(path, json, deltaNetSchema);
  const [keyHeads, valueHeads, types] = [
    net.linear_num_key_heads,
    net.linear_num_value_heads,
    net.layer_types,
  ];
  if (types && types.length !== layers)
    throw new Refusal(`${path}: layer_types names ${types.length} layers of ${layers}.`);
  if (valueHeads % keyHeads)
    throw new Refusal(`${path}: ${valueHeads} value heads cannot share ${keyHeads} key heads evenly.`);
  const own = range(layers).filter((layer) =>
    types ? types[layer] === 'linear_attention' : (layer + 1) % net.full_attention_interval,
  );
  const sizes = {
    keySize: net.linear_key_head_dim,
    valueSize: net.linear_value_head_dim,
    taps: net.linear_conv_kernel_dim,
  };
  return own.length > 0 ? { layers: own, keyHeads, valueHeads, ...sizes } : undefined;
}

function ropeScaling(path: string, rope: z.infer<typeof ropeSchema>): RopeScaling {
  const type = rope.rope_type ?? rope.type ?? 'default';
  const needed = (field: keyof typeof rope): number => {
    if (typeof rope[field] !== 'number') throw new Refusal(`${path}: the RoPE type ${type} needs ${field}.`);
    return rope[field];
  };
  if (type === 'default') return { type };
  if (type === 'linear') return { type, factor: needed('factor') };
  if (type === 'llama3') {
    return {
      type,
      factor: needed('factor'),
      lowFrequency: needed('low_freq_factor'),
      highFrequency: needed('high_freq_factor'),
      originalContext: needed('original_max_position_embeddings'),
    };
  }
  throw new Refusal(`${path}: the RoPE type "${type}" is not supported. Supported: default, linear, llama3.`);
}

/** The config's `dtype` is not read: each tensor in the weights file states its own. */
export function decoderConfig(path: string, whole: unknown): DecoderConfig {
  const refuse = (reason: string): never => {
    throw new Refusal(`${path}: ${reason}.`);
  };
  const type = architectureOf(path, whole);
  const [json, isHybrid] = [languageModelIn(path, whole), type === 'qwen3_5'];
  const config = conform(path, json, configSchema);
  const rope = config.rope_scaling ?? config.rope_parameters ?? {};
  const queryHeads = config.num_attention_heads;
  const kvHeads = config.num_key_value_heads ?? queryHeads;
  // `transformers` gives these a head size of their own when the config names none.
  const usualSize = isHybrid ? 256 : type === 'qwen3' ? 128 : Math.floor(config.hidden_size / queryHeads);
  const headSize = config.head_dim ?? usualSize;
  const rotaryShare = rope.partial_rotary_factor ?? config.partial_rotary_factor ?? (isHybrid ? 0.25 : 1);
  const rotarySize = Math.floor(headSize * rotaryShare);

  if (config.quantization_config)
    refuse(
      'weights that are quantised in this way (quantization_config) are not supported. Use f32, f16, bf16 or a GGUF file',
    );
  if (config.use_sliding_window) refuse('sliding-window attention (use_sliding_window) is not supported');
  if (!['silu', 'swish'].includes(config.hidden_act))
    refuse(`hidden_act "${config.hidden_act}" is not supported`);
  if (!isHybrid && rotaryShare !== 1)
    refuse('RoPE over part of a head (partial_rotary_factor) is not supported');
  if (queryHeads % kvHeads)
    refuse(`${queryHeads} attention heads cannot share ${kvHeads} key-value heads evenly`);
  if (headSize % 2 || !headSize) refuse(`RoPE needs an even head size, and this one is ${headSize}`);
  if (rotarySize % 2 || rotarySize > headSize)
    refuse(`RoPE cannot turn ${rotarySize} values of a head of ${headSize}`);

  return {
    vocabulary: config.vocab_size,
    width: config.hidden_size,
    mlpWidth: config.intermediate_size,
    layers: config.num_hidden_layers,
    queryHeads,
    kvHeads,
    headSize,
    contextLength: Math.min(
      MAX_CONTEXT,
      config.max_position_embeddings ?? (type === 'llama' ? 2048 : 32_768),
    ),
    normEpsilon: config.rms_norm_eps,
    ropeTheta: rope.rope_theta ?? config.rope_theta ?? config.rope_parameters?.rope_theta ?? 10_000,
    ropeScaling: ropeScaling(path, rope),
    headNorm: type === 'qwen3' || isHybrid,
    qkvBias: type === 'qwen2' || config.attention_bias,
    outputBias: type !== 'qwen2' && config.attention_bias,
    mlpBias: type === 'llama' && config.mlp_bias,
    tiedHead: config.tie_word_embeddings,
    ...(isHybrid && {
      rotarySize,
      gatesAttention: true,
      deltaNet: deltaNetOf(path, json, config.num_hidden_layers),
    }),
  };
}
