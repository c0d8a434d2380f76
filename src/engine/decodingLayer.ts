/** The layer of `layer.ts` again, fused for a GPU that is sampling. There the time goes on dispatches, not on sums. */
import { GATE_SPAN, type DecodingKernels, type Lowering } from './accelerator';
import type { Activations } from './activations';
import type { Projection } from './backend';
import { normOf } from './layer';
import { partsOf } from './linear';
import type { Matrix } from './matrix';
import type { Device } from './mixers/kind';
import type { Layer, Linear, Parameter } from './weights';

export function decodeLayer(
  device: Device,
  kernels: DecodingKernels,
  layer: Layer,
  { mixerInput, mixer, mlpInput, gateUp, gated }: Activations,
  output: Matrix,
): void {
  const { heads, attention } = mixer.operands!;
  const lowering = ({ adapter }: Linear, name: string, parts: number): Lowering | undefined =>
    adapter && { a: adapter.a, low: device.workspace.matrix(name, output.rows, parts * adapter.a.rows) };

  function open(linear: Linear, x: Matrix, normWeight: Parameter, out: Matrix): Projection['lora'] {
    const { bias, adapter } = linear;
    const [norm, down] = [normOf(device, x, normWeight), lowering(linear, 'lora', 1)];
    for (const { weight, first, columnsOf } of partsOf(linear))
      kernels.open({
        out: columnsOf(out),
        norm,
        weight,
        bias: bias && columnsOf(bias.matrix),
        lowering: first ? undefined : down,
      });
    return adapter && { low: down!.low, updates: adapter.updates };
  }

  function close(linear: Linear, x: Matrix, down: Lowering | undefined, residual: Matrix, out: Matrix): void {
    const { weight, bias, adapter } = linear;
    const raising = adapter && { low: down!.low, update: adapter.updates[0] };
    kernels.close({ out, x, weight: weight.matrix, bias: bias?.matrix, residual, raising });
  }

  const ofQkv = open(layer.input, mixerInput, layer.mixerNorm, heads.qkv);
  kernels.prepareHeads(attention.queries, attention.cache, heads, ofQkv);
  const ofHeads = lowering(layer.output, 'lowOfHeads', heads.queryHeads);
  kernels.attend(attention, ofHeads);
  close(layer.output, attention.attended, ofHeads, mixerInput, mlpInput);

  const ofGateUp = open(layer.gateUp, mlpInput, layer.mlpNorm, gateUp);
  const ofSpans = lowering(layer.down, 'lowOfSpans', Math.ceil(gated.cols / GATE_SPAN));
  kernels.gate(gated, gateUp, ofGateUp, ofSpans);
  close(layer.down, gated, ofSpans, mlpInput, output);
}
