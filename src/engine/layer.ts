/** One layer of the decoder, written once for both backends, with the backward pass beside the forward. */
import { cacheMatrix, type Activations, type Device } from './activations';
import type { Norm } from './backend';
import { linearBackward, linearForward } from './linear';
import { sliceRows, type Matrix } from './matrix';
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
export function storeKeys(device: Device, layer: Layer, saved: Activations): void {
  const { attentionInput, attentionNormed, heads, attention } = saved;
  normForward(device, layer.attentionNorm, attentionInput, attentionNormed);
  linearForward(device, layer.qkv, attentionNormed, heads.qkv);
  device.backend.prepareHeads(attention.queries, attention.cache, heads);
}

/** The rest of it. With no `output` it only fills in the activations, which is all that a backward pass needs. */
export function finishLayer(device: Device, layer: Layer, saved: Activations, output?: Matrix): void {
  const { attentionInput, attention, mlpInput, mlpNormed, gateUp, gated } = saved;
  device.backend.attention(attention);
  linearForward(device, layer.output, attention.attended, mlpInput, { residual: attentionInput });

  normForward(device, layer.mlpNorm, mlpInput, mlpNormed);
  linearForward(device, layer.gateUp, mlpNormed, gateUp, { gated });
  if (output) linearForward(device, layer.down, gated, output, { residual: mlpInput });
}

/** The two parts above, read from the bottom up. A residual connection passes `dStream` on, so blocks add to it. */
export function layerBackward(device: Device, layer: Layer, saved: Activations, dStream: Matrix): void {
  const { backend, workspace } = device;
  const { heads, attention } = saved;
  const like = (name: string, { cols }: Matrix): Matrix => workspace.matrix(name, dStream.rows, cols);
  const dNormed = like('dNormed', dStream);
  const dGated = like('dGated', saved.gated);
  const dAttended = like('dAttended', attention.attended);
  const dQueries = like('dQueries', attention.queries);
  const dCache = cacheMatrix(device, 'dCache', dStream.rows);
  const dQkv = like('dQkv', heads.qkv);

  linearBackward(device, layer.down, saved.gated, dStream, dGated);
  backend.swigluBackward(saved.gateUp, dGated);
  linearBackward(device, layer.gateUp, saved.mlpNormed, saved.gateUp, dNormed);
  normBackward(device, layer.mlpNorm, saved.mlpInput, dNormed, dStream);

  linearBackward(device, layer.output, attention.attended, dStream, dAttended);
  backend.attentionBackward(dQueries, dCache, dAttended, attention);
  backend.prepareHeadsBackward(dQkv, dQueries, dCache, heads);
  if (layer.headNorm?.gradient) {
    backend.sumRows(sliceRows(layer.headNorm.gradient, 0, 1), dQueries);
    backend.sumRows(sliceRows(layer.headNorm.gradient, 1, 1), sliceRows(dCache, 0, dCache.rows / 2));
  }
  linearBackward(device, layer.qkv, saved.attentionNormed, dQkv, dNormed);
  normBackward(device, layer.attentionNorm, saved.attentionInput, dNormed, dStream);
}
