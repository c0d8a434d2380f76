/** Where a layer's activations lie in the workspace, and how many they are. */
import { sum } from '../trace/statistics';
import { deviceShape, type DecoderConfig } from './config';
import type { Matrix } from './matrix';
import { kindOf, kindsOf } from './mixers';
import type { Device, Frame, Mixer } from './mixers/kind';
import type { Layer } from './weights';

/** One layer's activations, in the order they are made. All have a row for each token. */
export interface Activations {
  /** The name of its mixer's kind. */
  kind: string;
  mixerInput: Matrix;
  mixerNormed: Matrix;
  projected: Matrix;
  mixer: Mixer;
  mlpInput: Matrix;
  mlpNormed: Matrix;
  gateUp: Matrix;
  gated: Matrix;
}

export function activationsOf(device: Device, frame: Frame, layer: Layer, index: number): Activations {
  const { shape, workspace, config } = device;
  const kind = kindOf(config, index);
  const kept = (name: string, cols: number, isOwn = frame.kept === 'all'): Matrix =>
    workspace.matrix(`${name} ${isOwn ? index : 0}`, frame.tokens.rows, cols);
  const ofKind = (name: string, cols: number): Matrix => kept(`${kind.name} ${name}`, cols);
  const projected = ofKind('projected', layer.input.weight.plan.rows);
  return {
    kind: kind.name,
    mixerInput: kept('mixerInput', shape.width, frame.kept !== 'none'),
    mixerNormed: kept('mixerNormed', shape.width),
    projected,
    mixer: kind.at(device, { frame, index, extras: layer.extras, projected, kept: ofKind }),
    mlpInput: kept('mlpInput', shape.width),
    mlpNormed: kept('mlpNormed', shape.width),
    gateUp: kept('gateUp', 2 * shape.mlpWidth),
    gated: kept('gated', shape.mlpWidth),
  };
}

/** Values for each token of a training pass. They follow `activationsOf` and `layerBackward`. */
export function activationValues(config: DecoderConfig, recompute: boolean): number {
  const { width, mlpWidth } = deviceShape(config);
  const [kinds, common] = [kindsOf(config), 4 * width + 3 * mlpWidth];
  const [each, distinct] = [kinds, [...new Set(kinds)]].map((some) => some.map((kind) => kind.sizes(config)));
  const kept = recompute
    ? common + sum(distinct.map((sizes) => sizes.kept)) + (config.layers - 1) * width
    : sum(each.map((sizes) => common + sizes.kept));
  const gradients = width + mlpWidth + sum(distinct.map((sizes) => sizes.gradients));
  // The stream, the rows picked from it, those rows normed, and the gradient of each.
  return kept + gradients + 6 * width;
}
