/** The `config.json` that a GGUF file's metadata stands for. */
import { z } from 'zod';
import { ropeFrequencies } from '../../engine/rope';
import { toFloat32 } from '../../engine/tensors';
import { conform } from '../../io/folder';
import { Refusal } from '../../trace/refusal';
import { decoderConfig, type Architecture } from '../config';
import type { Gguf } from './file';
import { GGUF_ARCHITECTURES } from './tensorNames';

const count = z.coerce.number().int().nonnegative();
/** An f32 has seven digits, and the rest would tell this model from the checkpoint that it came from. */
const real = z.number().transform((value) => Number(value.toPrecision(7)));

const shapeSchema = z.object({
  context_length: count,
  embedding_length: count,
  feed_forward_length: count,
  block_count: count,
  nextn_predict_layers: count.default(0),
  expert_count: z.literal(0, 'a mixture of experts is not supported').optional(),
  'attention.head_count': count,
  'attention.head_count_kv': count.optional(),
  'attention.key_length': count.optional(),
  'attention.layer_norm_rms_epsilon': real,
  'rope.freq_base': real.default(10_000),
  'rope.dimension_count': count.optional(),
  'rope.scaling.type': z.string().default('none'),
  'rope.scaling.factor': real.optional(),
});

const deltaNetSchema = z.object({
  full_attention_interval: count.default(4),
  'ssm.conv_kernel': count,
  'ssm.state_size': count,
  'ssm.group_count': count,
  'ssm.time_step_rank': count,
  'ssm.inner_size': count,
});

const CLASSES = { qwen3_5: 'Qwen3_5', qwen3: 'Qwen3', qwen2: 'Qwen2', llama: 'Llama' };

export function architectureNamed(path: string, name: unknown): Architecture {
  const [found] = Object.entries(GGUF_ARCHITECTURES).find(([, own]) => own === name) ?? [];
  if (found) return found as Architecture;
  const supported = Object.values(GGUF_ARCHITECTURES).join(', ');
  throw new Refusal(`${path}: the architecture "${String(name)}" is not supported. Supported: ${supported}.`);
}

/** Llama 3's scaling is stored as what it divides each frequency by. Every such model has the same three constants. */
async function withLlama3Rope<Config extends { rope_parameters: object }>(
  { file, tensors }: Gguf,
  config: Config,
): Promise<Config> {
  const stored = tensors.get('rope_freqs.weight');
  if (!stored) return config;
  const plain = ropeFrequencies(decoderConfig(file.path, config));
  const refusal = new Refusal(
    `${file.path}: its rope_freqs are not those of Llama 3, and no others are supported.`,
  );
  if (stored.type !== 'f32' || stored.shape.join() !== String(plain.length)) throw refusal;
  const divisors = toFloat32(await file.read(stored.offset, 4 * plain.length), 'f32');
  const scaling = {
    rope_type: 'llama3',
    factor: Math.max(...divisors),
    low_freq_factor: 1,
    high_freq_factor: 4,
  };
  const scaled = {
    ...config,
    rope_parameters: { ...config.rope_parameters, ...scaling, original_max_position_embeddings: 8192 },
  };
  const found = ropeFrequencies(decoderConfig(file.path, scaled));
  if (!found.every((frequency, at) => Math.abs((frequency * divisors[at]) / plain[at] - 1) < 1e-4))
    throw refusal;
  return scaled;
}

export function configOf(gguf: Gguf, stopIds: number[]): Promise<object> {
  const { file, metadata, tensors } = gguf;
  const architecture = architectureNamed(file.path, metadata['general.architecture']);

  const prefix = `${GGUF_ARCHITECTURES[architecture]}.`;
  const own = Object.fromEntries(
    Object.entries(metadata).flatMap(([key, value]) =>
      key.startsWith(prefix) ? [[key.slice(prefix.length), value]] : [],
    ),
  );
  const shape = conform(file.path, own, shapeSchema);
  const net = architecture === 'qwen3_5' && conform(file.path, own, deltaNetSchema);
  const headSize = shape['attention.key_length'] ?? shape.embedding_length / shape['attention.head_count'];
  const [scaling, turning] = [shape['rope.scaling.type'], shape['rope.dimension_count'] ?? headSize];
  return withLlama3Rope(gguf, {
    model_type: net ? 'qwen3_5_text' : architecture,
    architectures: [`${CLASSES[architecture]}ForCausalLM`],
    vocab_size: tensors.get('token_embd.weight')?.shape[0],
    hidden_size: shape.embedding_length,
    intermediate_size: shape.feed_forward_length,
    num_hidden_layers: shape.block_count - shape.nextn_predict_layers,
    num_attention_heads: shape['attention.head_count'],
    num_key_value_heads: shape['attention.head_count_kv'],
    head_dim: headSize,
    max_position_embeddings: shape.context_length,
    rms_norm_eps: shape['attention.layer_norm_rms_epsilon'],
    rope_parameters: {
      rope_type: scaling === 'none' ? 'default' : scaling,
      rope_theta: shape['rope.freq_base'],
      factor: shape['rope.scaling.factor'],
      ...((net || turning !== headSize) && { partial_rotary_factor: turning / headSize }),
    },
    attention_bias: [...tensors.keys()].some((name) => name.endsWith('attn_output.bias')),
    mlp_bias: tensors.has('blk.0.ffn_down.bias'),
    tie_word_embeddings: !tensors.has('output.weight'),
    eos_token_id: stopIds,
    ...(net && {
      full_attention_interval: net.full_attention_interval,
      linear_conv_kernel_dim: net['ssm.conv_kernel'],
      linear_key_head_dim: net['ssm.state_size'],
      linear_num_key_heads: net['ssm.group_count'],
      linear_num_value_heads: net['ssm.time_step_rank'],
      linear_value_head_dim: net['ssm.inner_size'] / net['ssm.time_step_rank'],
    }),
  });
}
