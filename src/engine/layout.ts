/** How a decoder's tensors lie on a device. The vocabulary is cut into chunks, and every width is padded with zeros. */
import { range } from '../trace/statistics';
import { plainAxis } from './axes';
import { VOCABULARY_CHUNK, type DecoderConfig } from './config';
import { kindOf } from './mixers';
import { linearPlan, stacked, vectorPiece, type LinearPlan, type Plan } from './plans';

/** `input` and `output` are those of the layer's mixer, such as attention's QKV and O. */
export const LINEARS = ['input', 'output', 'gateUp', 'down'] as const;
export type LinearName = (typeof LINEARS)[number];

export interface LayerPlan extends Record<LinearName, LinearPlan> {
  mixerNorm: Plan;
  /** The mixer's other parameters. */
  extras: Record<string, Plan>;
  mlpNorm: Plan;
}

export interface DecoderPlan {
  embedding: Plan[];
  layers: LayerPlan[];
  finalNorm: Plan;
  /** Absent when the head is tied to the embedding. */
  head?: Plan[];
}

function vocabularyPlans(name: string, { vocabulary, width }: DecoderConfig): Plan[] {
  return range(Math.ceil(vocabulary / VOCABULARY_CHUNK)).map((chunk) => {
    const firstRow = chunk * VOCABULARY_CHUNK;
    const rows = plainAxis(Math.min(VOCABULARY_CHUNK, vocabulary - firstRow));
    return stacked({ name, shape: [vocabulary, width], firstRow, rows, cols: plainAxis(width) });
  });
}

function layerPlan(config: DecoderConfig, index: number): LayerPlan {
  const layer = `model.layers.${index}`;
  const [width, hidden] = [plainAxis(config.width), plainAxis(config.mlpWidth)];
  return {
    mixerNorm: stacked(vectorPiece(`${layer}.input_layernorm.weight`, width)),
    ...kindOf(config, index).plans(config, layer),
    mlpNorm: stacked(vectorPiece(`${layer}.post_attention_layernorm.weight`, width)),
    gateUp: linearPlan(`${layer}.mlp`, { gate_proj: hidden, up_proj: hidden }, width, config.mlpBias),
    down: linearPlan(`${layer}.mlp`, { down_proj: width }, hidden, config.mlpBias),
  };
}

const known = new WeakMap<DecoderConfig, DecoderPlan>();

/** A memory plan asks for it hundreds of times. */
export function decoderPlan(config: DecoderConfig): DecoderPlan {
  if (!known.has(config))
    known.set(config, {
      embedding: vocabularyPlans('model.embed_tokens.weight', config),
      layers: range(config.layers).map((index) => layerPlan(config, index)),
      finalNorm: stacked(vectorPiece('model.norm.weight', plainAxis(config.width))),
      head: config.tiedHead ? undefined : vocabularyPlans('lm_head.weight', config),
    });
  return known.get(config)!;
}

export function allPlans({ embedding, layers, finalNorm, head = [] }: DecoderPlan): Plan[] {
  const ofLayers = layers.flatMap((layer) => [
    layer.mixerNorm,
    ...Object.values(layer.extras),
    layer.mlpNorm,
    ...LINEARS.flatMap((name) => [layer[name].weight, layer[name].bias]),
  ]);
  return [...embedding, ...ofLayers, finalNorm, ...head].filter((plan) => plan !== undefined);
}

/** The shape of each tensor that a checkpoint must have. */
export function tensorShapes(config: DecoderConfig): Map<string, number[]> {
  return new Map(
    allPlans(decoderPlan(config)).flatMap(({ pieces }) => pieces.map(({ name, shape }) => [name, shape])),
  );
}
