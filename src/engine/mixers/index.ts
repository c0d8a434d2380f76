import { range } from '../../trace/statistics';
import type { DecoderConfig } from '../config';
import { ATTENTION } from './attention';
import { DELTA_NET } from './deltaNet';
import type { MixerKind } from './kind';

export const kindOf = ({ deltaNet }: DecoderConfig, layer: number): MixerKind =>
  deltaNet?.layers.includes(layer) ? DELTA_NET : ATTENTION;

export const kindsOf = (config: DecoderConfig): MixerKind[] =>
  range(config.layers).map((layer) => kindOf(config, layer));

/** In bytes, for one slot of the KV cache or one saved state: over all layers, and in the layer that has most. */
export function bytesOfEach(config: DecoderConfig, thing: 'slot' | 'state'): { all: number; most: number } {
  const sizes = kindsOf(config).map((kind) => 4 * kind.sizes(config)[thing]);
  return { all: sizes.reduce((a, b) => a + b), most: Math.max(...sizes) };
}
