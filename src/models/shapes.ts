/** The shapes of real models. */
import type { DecoderConfig } from '../engine/config';
import { range } from '../trace/statistics';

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

export const SMOLLM2_360M: DecoderConfig = {
  ...SMOLLM2_135M,
  width: 960,
  mlpWidth: 2560,
  layers: 32,
  queryHeads: 15,
  kvHeads: 5,
};
export const QWEN3_17B: DecoderConfig = { ...QWEN3_06B, width: 2048, mlpWidth: 6144 };
export const QWEN3_4B: DecoderConfig = {
  ...QWEN3_06B,
  width: 2560,
  mlpWidth: 9728,
  layers: 36,
  queryHeads: 32,
};

/** Every fourth layer has attention, and the others have DeltaNet. */
function hybrid(
  sizes: Pick<DecoderConfig, 'width' | 'mlpWidth' | 'layers' | 'queryHeads' | 'kvHeads'>,
  valueHeads: number,
): DecoderConfig {
  const layers = range(sizes.layers).filter((layer) => layer % 4 < 3);
  return {
    ...QWEN3_06B,
    ...sizes,
    ...{ vocabulary: 248_320, headSize: 256, rotarySize: 64, ropeTheta: 10_000_000, gatesAttention: true },
    deltaNet: { layers, keyHeads: 16, valueHeads, keySize: 128, valueSize: 128, taps: 4 },
  };
}

export const QWEN35_08B = hybrid({ width: 1024, mlpWidth: 3584, layers: 24, queryHeads: 8, kvHeads: 2 }, 16);
export const QWEN35_2B = hybrid({ width: 2048, mlpWidth: 6144, layers: 24, queryHeads: 8, kvHeads: 2 }, 16);
export const QWEN35_4B = hybrid({ width: 2560, mlpWidth: 9216, layers: 32, queryHeads: 16, kvHeads: 4 }, 32);
