/** One layer of the decoder, written once for both backends, with the backward pass beside the forward. */
import type { Activations } from './activations';
import type { Norm } from './backend';
import { linearBackward, linearForward } from './linear';
import type { Matrix } from './matrix';
import type { Device } from './mixers/kind';
import type { Layer, Parameter } from './weights';

export function normOf({ config }: Device, x: Matrix, weight: Parameter): Norm {
  return { x, weight: weight.matrix, size: config.width, epsilon: config.normEpsilon };
}

export function normForward(device: Device, weight: Parameter, x: Matrix, out: Matrix): void {
  device.backend.rmsNorm(out, normOf(device, x, weight));
}

/** Adds to `dX`, and uses up `dOut`. */
export function normBackward(device: Device, weight: Parameter, x: Matrix, dOut: Matrix, dX: Matrix): void {
  device.backend.rmsNormBackward(dX, dOut, normOf(device, x, weight));
  if (weight.gradient) device.backend.sumRows(weight.gradient, dOut);
}

/** The first part of a layer, which is all that later tokens need of this one. */
export function startLayer(device: Device, layer: Layer, saved: Activations): void {
  normForward(device, layer.mixerNorm, saved.mixerInput, saved.mixerNormed);
  linearForward(device, layer.input, saved.mixerNormed, saved.projected);
  saved.mixer.remember();
}

/** The rest of it. With no `output` it only fills in the activations, which is all that a backward pass needs. */
export function finishLayer(device: Device, layer: Layer, saved: Activations, output?: Matrix): void {
  const { mixerInput, mixer, mlpInput, mlpNormed, gateUp, gated } = saved;
  mixer.mix();
  linearForward(device, layer.output, mixer.mixed, mlpInput, { residual: mixerInput });

  normForward(device, layer.mlpNorm, mlpInput, mlpNormed);
  linearForward(device, layer.gateUp, mlpNormed, gateUp, { gated });
  if (output) linearForward(device, layer.down, gated, output, { residual: mlpInput });
}

/** The two parts above, read from the bottom up. A residual connection passes `dStream` on, so blocks add to it. */
export function layerBackward(device: Device, layer: Layer, saved: Activations, dStream: Matrix): void {
  const like = (name: string, { cols }: Matrix): Matrix => device.workspace.matrix(name, dStream.rows, cols);
  const dNormed = like('dNormed', dStream);
  const dGated = like('dGated', saved.gated);
  const dMixed = like(`${saved.kind} dMixed`, saved.mixer.mixed);
  const dProjected = like(`${saved.kind} dProjected`, saved.projected);

  linearBackward(device, layer.down, saved.gated, dStream, dGated);
  device.backend.swigluBackward(saved.gateUp, dGated);
  linearBackward(device, layer.gateUp, saved.mlpNormed, saved.gateUp, dNormed);
  normBackward(device, layer.mlpNorm, saved.mlpInput, dNormed, dStream);

  linearBackward(device, layer.output, saved.mixer.mixed, dStream, dMixed);
  saved.mixer.backward(dMixed, dProjected);
  linearBackward(device, layer.input, saved.mixerNormed, dProjected, dNormed);
  normBackward(device, layer.mixerNorm, saved.mixerInput, dNormed, dStream);
}
