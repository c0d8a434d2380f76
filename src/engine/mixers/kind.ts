/** A layer's mixer is the part that carries information between tokens. Each kind is one module, behind this. */
import type { Attention, Backend, Heads } from '../backend';
import type { DecoderConfig, DeviceShape } from '../config';
import type { CacheType, Matrix } from '../matrix';
import type { LinearPlan, Plan } from '../plans';
import type { Walk } from '../recurrence/kernels';
import type { Workspace } from '../workspace';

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
  /** For recurrent layers, with how many states it may name. */
  walk?: Walk;
  states: number;
}

/** One layer's place in one pass. */
export interface Site {
  frame: Frame;
  index: number;
  extras: Record<string, { matrix: Matrix; gradient?: Matrix }>;
  /** [tokens, …]: the result of the input projection. */
  projected: Matrix;
  /** An activation with a row for each token, which lasts until the backward pass if the frame keeps it. */
  kept(name: string, cols: number): Matrix;
}

export interface Mixer {
  /** What the output projection takes. */
  mixed: Matrix;
  /** All that later tokens need of these. */
  remember(): void;
  mix(): void;
  /** Writes `dProjected`, and uses up `dMixed`. */
  backward(dMixed: Matrix, dProjected: Matrix): void;
  /** For `decodingLayer.ts`, which has only plain attention. */
  operands?: { heads: Heads; attention: Attention };
}

/** In f32 values. */
export interface MixerSizes {
  /** For each token of a pass: the activations, `projected` included, and the scratch of the backward pass. */
  kept: number;
  gradients: number;
  /** For each slot of the KV cache, and for each saved state. */
  slot: number;
  state: number;
}

export interface MixerKind {
  /** Tells its scratch matrices from those of other kinds. */
  name: string;
  /** `layer` is how the names of its tensors start. */
  plans(
    config: DecoderConfig,
    layer: string,
  ): { input: LinearPlan; output: LinearPlan; extras: Record<string, Plan> };
  sizes(config: DecoderConfig): MixerSizes;
  /** Takes its matrices from the workspace. */
  at(device: Device, site: Site): Mixer;
}
