import type { HeadShape } from './backend';
import { ALIGNMENT, roundUp } from './matrix';

export type RopeScaling =
  | { type: 'default' }
  | { type: 'linear'; factor: number }
  | { type: 'llama3'; factor: number; lowFrequency: number; highFrequency: number; originalContext: number };

/** The layers of gated DeltaNet, which take attention's place in most of Qwen3.5. */
export interface DeltaNetConfig {
  /** Their indices. */
  layers: number[];
  keyHeads: number;
  valueHeads: number;
  keySize: number;
  valueSize: number;
  /** How many tokens its convolution sees. */
  taps: number;
}

/** Qwen3.5, Qwen3, Qwen2 and Llama are one decoder. They differ only in these fields. */
export interface DecoderConfig {
  vocabulary: number;
  width: number;
  mlpWidth: number;
  layers: number;
  queryHeads: number;
  kvHeads: number;
  headSize: number;
  contextLength: number;
  normEpsilon: number;
  ropeTheta: number;
  ropeScaling: RopeScaling;
  /** Qwen3 norms each query and key head. */
  headNorm: boolean;
  /** Qwen2 has the first of these. */
  qkvBias: boolean;
  outputBias: boolean;
  mlpBias: boolean;
  tiedHead: boolean;
  /** How much of a head RoPE turns, where that is not all of it. */
  rotarySize?: number;
  /** Whether the query's projection also gives a gate for attention's result. */
  gatesAttention?: boolean;
  deltaNet?: DeltaNetConfig;
}

/** The longest context we run, whatever the model allows. It sizes the Wasm threads' scratch memory. */
export const MAX_CONTEXT = 131_072;

/** The embedding and head are cut into chunks of this many tokens, to fit WebGPU's 128 MiB a binding. */
export const VOCABULARY_CHUNK = 8192;

/** The padded widths of a decoder's activations. */
export interface DeviceShape extends HeadShape {
  width: number;
  mlpWidth: number;
  queryWidth: number;
  /** Of keys alone, or values alone. */
  kvWidth: number;
}

export function deviceShape(config: DecoderConfig): DeviceShape {
  const { queryHeads, kvHeads, headSize } = config;
  const headWidth = roundUp(headSize, ALIGNMENT);
  return {
    queryHeads,
    kvHeads,
    headSize,
    headWidth,
    width: roundUp(config.width, ALIGNMENT),
    mlpWidth: roundUp(config.mlpWidth, ALIGNMENT),
    queryWidth: queryHeads * headWidth,
    kvWidth: kvHeads * headWidth,
  };
}
