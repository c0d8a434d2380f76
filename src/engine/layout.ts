/**
 * How a checkpoint's tensors lie on a device. Projections of one input are stacked into one matrix, the
 * vocabulary is cut into chunks, and every width is padded with zeros. Padding gets a zero gradient, so it stays zero.
 */
import { range, sum } from '../trace/statistics';
import { VOCABULARY_CHUNK, type DecoderConfig } from './config';
import { ALIGNMENT, roundUp } from './matrix';

/** A dimension made of `runs` runs of `length` values, each padded to `padded`. */
export interface Axis {
  runs: number;
  length: number;
  padded: number;
}

/** A checkpoint tensor, or for the vocabulary some of its rows. */
export interface Piece {
  name: string;
  /** Of the whole tensor in the checkpoint. */
  shape: number[];
  firstRow: number;
  rows: Axis;
  cols: Axis;
}

/** One matrix on the device: its pieces, laid end to end. */
export interface Plan {
  rows: number;
  cols: number;
  pieces: Piece[];
}

export interface LinearPlan {
  weight: Plan;
  bias?: Plan;
}

export const LINEARS = ['qkv', 'output', 'gateUp', 'down'] as const;
export type LinearName = (typeof LINEARS)[number];

export interface LayerPlan extends Record<LinearName, LinearPlan> {
  attentionNorm: Plan;
  headNorm?: Plan;
  mlpNorm: Plan;
}

export interface DecoderPlan {
  embedding: Plan[];
  layers: LayerPlan[];
  finalNorm: Plan;
  /** Absent when the head is tied to the embedding. */
  head?: Plan[];
}

const ONE: Axis = { runs: 1, length: 1, padded: 1 };

export const sizeOf = (axis: Axis): number => axis.runs * axis.length;
export const paddedSizeOf = (axis: Axis): number => axis.runs * axis.padded;
export const plainAxis = (length: number): Axis => ({ runs: 1, length, padded: roundUp(length, ALIGNMENT) });

/** RoPE pairs the two halves of a head, so each half is padded alone. */
function headAxis(heads: number, headSize: number): Axis {
  return { runs: 2 * heads, length: headSize / 2, padded: roundUp(headSize, ALIGNMENT) / 2 };
}

export function matrixPiece(name: string, rows: Axis, cols: Axis): Piece {
  return { name, shape: [sizeOf(rows), sizeOf(cols)], firstRow: 0, rows, cols };
}

function vectorPiece(name: string, cols: Axis): Piece {
  return { name, shape: [sizeOf(cols)], firstRow: 0, rows: ONE, cols };
}

export function stacked(...pieces: Piece[]): Plan {
  return {
    rows: sum(pieces.map((piece) => paddedSizeOf(piece.rows))),
    cols: paddedSizeOf(pieces[0].cols),
    pieces,
  };
}

function linearPlan(
  prefix: string,
  outputs: Record<string, Axis>,
  input: Axis,
  hasBias: boolean,
): LinearPlan {
  const modules = Object.entries(outputs);
  const weight = stacked(
    ...modules.map(([name, axis]) => matrixPiece(`${prefix}.${name}.weight`, axis, input)),
  );
  const biases = modules.map(([name, axis]) => vectorPiece(`${prefix}.${name}.bias`, axis));
  return { weight, bias: hasBias ? { rows: 1, cols: weight.rows, pieces: biases } : undefined };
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
  const [attention, mlp] = [`${layer}.self_attn`, `${layer}.mlp`];
  const [width, hidden] = [plainAxis(config.width), plainAxis(config.mlpWidth)];
  const [head, queries, keys] = [1, config.queryHeads, config.kvHeads].map((n) =>
    headAxis(n, config.headSize),
  );
  const headNorms = ['q_norm', 'k_norm'].map((name) => vectorPiece(`${attention}.${name}.weight`, head));
  return {
    attentionNorm: stacked(vectorPiece(`${layer}.input_layernorm.weight`, width)),
    qkv: linearPlan(attention, { q_proj: queries, k_proj: keys, v_proj: keys }, width, config.qkvBias),
    headNorm: config.headNorm ? stacked(...headNorms) : undefined,
    output: linearPlan(attention, { o_proj: width }, queries, config.outputBias),
    mlpNorm: stacked(vectorPiece(`${layer}.post_attention_layernorm.weight`, width)),
    gateUp: linearPlan(mlp, { gate_proj: hidden, up_proj: hidden }, width, config.mlpBias),
    down: linearPlan(mlp, { down_proj: width }, hidden, config.mlpBias),
  };
}

export function decoderPlan(config: DecoderConfig): DecoderPlan {
  return {
    embedding: vocabularyPlans('model.embed_tokens.weight', config),
    layers: range(config.layers).map((index) => layerPlan(config, index)),
    finalNorm: stacked(vectorPiece('model.norm.weight', plainAxis(config.width))),
    head: config.tiedHead ? undefined : vocabularyPlans('lm_head.weight', config),
  };
}

export function allPlans({ embedding, layers, finalNorm, head = [] }: DecoderPlan): Plan[] {
  const ofLayers = layers.flatMap((layer) => [
    layer.attentionNorm,
    layer.headNorm,
    layer.mlpNorm,
    ...LINEARS.flatMap((name) => [layer[name].weight, layer[name].bias]),
  ]);
  return [...embedding, ...ofLayers, finalNorm, ...head].filter((plan) => plan !== undefined);
}

/** Calls `visit` for each unbroken run of a plan, with its place in the piece's own values and on the device. */
export function forEachRun(
  plan: Plan,
  visit: (piece: number, inPiece: number, onDevice: number, length: number) => void,
): void {
  let pieceStart = 0;
  plan.pieces.forEach(({ rows, cols }, piece) => {
    for (let row = 0; row < sizeOf(rows); row++) {
      const deviceRow = Math.floor(row / rows.length) * rows.padded + (row % rows.length);
      const rowStart = pieceStart + deviceRow * paddedSizeOf(cols);
      for (let run = 0; run < cols.runs; run++) {
        visit(piece, row * sizeOf(cols) + run * cols.length, rowStart + run * cols.padded, cols.length);
      }
    }
    pieceStart += paddedSizeOf(rows) * paddedSizeOf(cols);
  });
}
