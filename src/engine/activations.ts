/** Where a layer's activations lie in the workspace. `memoryPlan.ts` counts the same matrices. */
import type { Attention, Backend, Heads } from './backend';
import type { DecoderConfig, DeviceShape } from './config';
import { matrixOver, type CacheType, type Matrix } from './matrix';
import type { Layer } from './weights';
import type { Workspace } from './workspace';

/** One model's place on a backend. */
export interface Device {
  backend: Backend;
  workspace: Workspace;
  config: DecoderConfig;
  shape: DeviceShape;
}

/**
 * Which activations each layer keeps for a backward pass. For the rest, all layers share one set. With `inputs`, the
 * backward pass runs each layer forward again, which saves most of the memory and costs most of a second forward pass.
 */
export type Kept = 'none' | 'inputs' | 'all';

/** What the layers of a pass have in common. */
export interface Frame {
  tokens: Matrix;
  paths: Matrix;
  pathCount: number;
  /** One more than the highest position. */
  positions: number;
  rope: Matrix;
  /** The size of the KV cache. */
  slots: number;
  cacheType: CacheType;
  kept: Kept;
}

/** One layer's activations, in the order they are made. All have a row for each token. */
export interface Activations {
  attentionInput: Matrix;
  attentionNormed: Matrix;
  heads: Heads;
  attention: Attention;
  mlpInput: Matrix;
  mlpNormed: Matrix;
  gateUp: Matrix;
  gated: Matrix;
}

/** Keys and values, or their gradients, laid out as `Attention.cache`. */
export function cacheMatrix(
  { workspace, shape }: Device,
  name: string,
  slots: number,
  dtype: CacheType = 'f32',
): Matrix {
  const { storage } = workspace.matrix(name, slots, 2 * shape.kvWidth, dtype);
  return matrixOver(storage, 2 * shape.kvHeads * slots, shape.headWidth, dtype);
}

export function activationsOf(device: Device, pass: Frame, layer: Layer, index: number): Activations {
  const { shape, workspace, config } = device;
  const { tokens, paths, rope } = pass;
  // Spreading `shape` is slow enough to show in Pocket's profile.
  const { queryHeads, kvHeads, headSize, headWidth } = shape;
  const kept = (name: string, cols: number, isOwn = pass.kept === 'all'): Matrix =>
    workspace.matrix(`${name} ${isOwn ? index : 0}`, tokens.rows, cols);
  return {
    attentionInput: kept('attentionInput', shape.width, pass.kept !== 'none'),
    attentionNormed: kept('attentionNormed', shape.width),
    heads: {
      queryHeads,
      kvHeads,
      headSize,
      headWidth,
      tokens,
      rope,
      qkv: kept('qkv', shape.queryWidth + 2 * shape.kvWidth),
      headNorm: layer.headNorm?.matrix,
      epsilon: config.normEpsilon,
    },
    attention: {
      queryHeads,
      kvHeads,
      headSize,
      headWidth,
      tokens,
      paths,
      pathCount: pass.pathCount,
      queries: kept('queries', shape.queryWidth),
      cache: cacheMatrix(device, `cache ${index}`, pass.slots, pass.cacheType),
      attended: kept('attended', shape.queryWidth),
      logSums: kept('logSums', shape.queryHeads),
      mostKeys: pass.positions,
    },
    mlpInput: kept('mlpInput', shape.width),
    mlpNormed: kept('mlpNormed', shape.width),
    gateUp: kept('gateUp', 2 * shape.mlpWidth),
    gated: kept('gated', shape.mlpWidth),
  };
}
