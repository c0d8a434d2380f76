/** How llama.cpp names and orders a checkpoint's tensors. Reading a model and writing an adapter both go by this. */
import type { DecoderConfig } from '../../engine/config';
import { valueHeadOrder } from '../../engine/mixers/deltaNet';
import { range } from '../../trace/statistics';
import type { Architecture } from '../config';

export const GGUF_ARCHITECTURES: Record<Architecture, string> = {
  qwen3_5: 'qwen35',
  qwen3: 'qwen3',
  qwen2: 'qwen2',
  llama: 'llama',
};

const OUTSIDE_LAYERS: Record<string, string> = {
  'model.embed_tokens': 'token_embd',
  'model.norm': 'output_norm',
  lm_head: 'output',
};

const IN_LAYERS: Record<string, string> = {
  input_layernorm: 'attn_norm',
  'self_attn.q_proj': 'attn_q',
  'self_attn.k_proj': 'attn_k',
  'self_attn.v_proj': 'attn_v',
  'self_attn.o_proj': 'attn_output',
  'self_attn.q_norm': 'attn_q_norm',
  'self_attn.k_norm': 'attn_k_norm',
  'linear_attn.in_proj_qkv': 'attn_qkv',
  'linear_attn.in_proj_z': 'attn_gate',
  'linear_attn.in_proj_a': 'ssm_alpha',
  'linear_attn.in_proj_b': 'ssm_beta',
  'linear_attn.conv1d': 'ssm_conv1d',
  'linear_attn.A_log': 'ssm_a',
  'linear_attn.dt_bias': 'ssm_dt.bias',
  'linear_attn.norm': 'ssm_norm',
  'linear_attn.out_proj': 'ssm_out',
  post_attention_layernorm: 'ffn_norm',
  'mlp.gate_proj': 'ffn_gate',
  'mlp.up_proj': 'ffn_up',
  'mlp.down_proj': 'ffn_down',
};

export interface Counterpart {
  name: string;
  /** For each row or column of the GGUF tensor, which of the checkpoint's it is. A vector has only rows. */
  rows?: number[];
  columns?: number[];
}

/** llama.cpp turns neighbouring values of a Llama head, where a checkpoint has its two halves. */
const interleaved = (heads: number, size: number): number[] =>
  range(heads * size).map((at) => at - (at % size) + (at % 2) * (size / 2) + ((at % size) >> 1));

function ordersOf(
  module: string,
  config: DecoderConfig,
  architecture: Architecture,
): Omit<Counterpart, 'name'> {
  const { deltaNet: net, headSize } = config;
  if (architecture === 'llama' && module === 'attn_q')
    return { rows: interleaved(config.queryHeads, headSize) };
  if (architecture === 'llama' && module === 'attn_k') return { rows: interleaved(config.kvHeads, headSize) };
  if (!net) return {};
  const [heads, keys] = [valueHeadOrder(net), 2 * net.keyHeads * net.keySize];
  const values = (first = 0): number[] =>
    heads.flatMap((head) => range(net.valueSize).map((at) => first + head * net.valueSize + at));
  if (['attn_qkv', 'ssm_conv1d'].includes(module)) return { rows: [...range(keys), ...values(keys)] };
  if (['ssm_alpha', 'ssm_beta', 'ssm_a', 'ssm_dt.bias'].includes(module)) return { rows: heads };
  return module === 'attn_gate' ? { rows: values() } : module === 'ssm_out' ? { columns: values() } : {};
}

export function counterpartOf(
  tensor: string,
  config: DecoderConfig,
  architecture: Architecture,
): Counterpart {
  const [, layer, module, suffix = ''] = /^(?:model\.layers\.(\d+)\.)?(.+?)(\.weight|\.bias)?$/.exec(tensor)!;
  if (layer === undefined) return { name: OUTSIDE_LAYERS[module] + suffix };
  const own =
    architecture === 'qwen3_5' && module === 'post_attention_layernorm'
      ? 'post_attention_norm'
      : IN_LAYERS[module];
  return { name: `blk.${layer}.${own}${suffix}`, ...ordersOf(own, config, architecture) };
}
