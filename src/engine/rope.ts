import { range } from '../trace/statistics';
import type { DecoderConfig } from './config';

function scaleFrequency(frequency: number, { ropeScaling: scaling }: DecoderConfig): number {
  if (scaling.type === 'default') return frequency;
  if (scaling.type === 'linear') return frequency / scaling.factor;
  // Llama 3 slows the long waves, keeps the short ones, and blends between them.
  const turns = (scaling.originalContext * frequency) / (2 * Math.PI);
  const blend = (turns - scaling.lowFrequency) / (scaling.highFrequency - scaling.lowFrequency);
  const kept = Math.min(1, Math.max(0, blend));
  return frequency * (kept + (1 - kept) / scaling.factor);
}

/** Radians a position for each rotated pair, rounded to f32 at the points where `transformers` rounds. */
export function ropeFrequencies(config: DecoderConfig): number[] {
  const { headSize, rotarySize = headSize } = config;
  return range(headSize / 2).map((pair) => {
    // The rest of the head is paired up too, and stands still.
    if (2 * pair >= rotarySize) return 0;
    const period = Math.fround(config.ropeTheta ** Math.fround((2 * pair) / rotarySize));
    return Math.fround(scaleFrequency(Math.fround(1 / period), config));
  });
}

/** [positions, cos | sin]. Built on the host, because a GPU's sin and cos are accurate only within ±π. */
export function ropeTable(config: DecoderConfig, positions: number, headWidth: number): Float32Array {
  const frequencies = ropeFrequencies(config);
  const table = new Float32Array(positions * headWidth);
  for (let position = 0; position < positions; position++) {
    frequencies.forEach((frequency, pair) => {
      const angle = Math.fround(position * frequency);
      table[position * headWidth + pair] = Math.cos(angle);
      table[position * headWidth + headWidth / 2 + pair] = Math.sin(angle);
    });
  }
  return table;
}
