/** The shapes of real models. */
import type { DecoderConfig } from '../engine/config';

export const QWEN3_06B: DecoderConfig = {
  vocabulary: 151_936,
  width: 1024,
  mlpWidth: 3072,
  layers: 28,
  queryHeads: 16,
  kvHeads: 8,
  headSize: 128,
  contextLength: 40_960,
  normEpsilon: 1e-6,
  ropeTheta: 1_000_000,
  ropeScaling: { type: 'default' },
  headNorm: true,
  qkvBias: false,
  outputBias: false,
  mlpBias: false,
  tiedHead: true,
};

export const SMOLLM2_135M: DecoderConfig = {
  ...QWEN3_06B,
  ...{ vocabulary: 49_152, width: 576, mlpWidth: 1536, layers: 30, queryHeads: 9, kvHeads: 3, headSize: 64 },
  ...{ contextLength: 8192, normEpsilon: 1e-5, ropeTheta: 100_000, headNorm: false },
};
