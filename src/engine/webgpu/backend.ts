import { Refusal } from '../../trace/refusal';
import { createMatrix, Usage, type Backend, type Kernels } from '../backend';
import { roundUp, sliceRows } from '../matrix';
import { Workspace } from '../workspace';
import { USAGE } from './flags';
import { adamw, sumSquares } from './kernels/adamw';
import { attention, attentionBackward } from './kernels/attention';
import { prepareHeads, prepareHeadsBackward } from './kernels/heads';
import { foldLogits, logitsBackward, maskLogits, spansOf } from './kernels/logits';
import { matmul, type MatmulVariant } from './kernels/matmul';
import { rmsNorm, rmsNormBackward } from './kernels/rmsNorm';
import { clear, combine, gatherRows, scatterRows, sumStrips } from './kernels/rows';
import { swiglu, swigluBackward } from './kernels/swiglu';
import type { GpuStorage } from './pipelines';
import { Queue } from './queue';
import type { Launch } from './shader';

const STRIPS = 64;
const MIB = 2 ** 20;

export function describeAdapter(info: GPUAdapterInfo): { name: string; software: boolean } {
  const name =
    info.description || [info.vendor, info.architecture].filter(Boolean).join(' ') || 'an unnamed adapter';
  return { name, software: info.isFallbackAdapter || /swiftshader|llvmpipe|basic render/i.test(name) };
}

function webGpuKernels(queue: Queue, scratch: () => Workspace, variant: () => MatmulVariant): Kernels {
  const launching =
    <Operands extends unknown[]>(kernel: (...operands: Operands) => Launch | Launch[]) =>
    (...operands: Operands): void =>
      [kernel(...operands)].flat().forEach((launch) => queue.launch(launch));
  return {
    matmul: launching((operands) => matmul(operands, variant())),
    combine: launching(combine),
    gatherRows: launching(gatherRows),
    scatterRows: launching(scatterRows),
    sumRows: launching((out, x) => {
      const strips = scratch().matrix('strips', STRIPS, out.cols);
      return [sumStrips(strips, x, false), sumStrips(out, strips, true)];
    }),
    rmsNorm: launching(rmsNorm),
    rmsNormBackward: launching(rmsNormBackward),
    prepareHeads: launching(prepareHeads),
    prepareHeadsBackward: launching(prepareHeadsBackward),
    attention: launching(attention),
    attentionBackward: launching((dQueries, dCache, dAttended, operands) => {
      const expectations = scratch().matrix('expectations', dQueries.rows, operands.queryHeads);
      return attentionBackward(dQueries, dCache, dAttended, expectations, operands);
    }),
    swiglu: launching(swiglu),
    swigluBackward: launching(swigluBackward),
    maskLogits: launching(maskLogits),
    foldLogits: launching((chunk, choice, cues) => {
      return foldLogits(
        chunk,
        choice,
        cues,
        scratch().matrix('summaries', chunk.logits.rows, 4 * spansOf(chunk)),
      );
    }),
    logitsBackward: launching(logitsBackward),
    sumSquares: launching(sumSquares),
    adamw: launching(adamw),
  };
}

/** Milliseconds for one product, from a warm batch long enough for a coarse timer. */
async function timeMatmul(backend: Backend): Promise<number> {
  const [out, a, b] = [0, 1, 2].map(() => createMatrix(backend, 512, 512));
  const time = async (repeats: number): Promise<number> => {
    const started = performance.now();
    for (let count = 0; count < repeats; count++) backend.matmul({ out, a, b, form: 'NT' });
    await backend.read(sliceRows(out, 0, 1));
    return performance.now() - started;
  };
  await time(1);
  let repeats = 1;
  let elapsed: number;
  while ((elapsed = await time(repeats)) < 30) repeats *= 2;
  for (const { storage } of [out, a, b]) backend.release(storage);
  return elapsed / repeats;
}

/** Asks for no features and no raised limits, so what works on one device works on all. */
export async function createWebGpuBackend(
  adapter: GPUAdapter,
  forced?: MatmulVariant,
  submitMs?: number,
): Promise<Backend> {
  const { name, software } = describeAdapter(adapter.info);
  const device = await adapter.requestDevice();
  const queue = new Queue(device, submitMs);
  const maxStorageBytes = device.limits.maxStorageBufferBindingSize;
  const usage = new Usage();
  let variant = forced ?? 'registers';

  const backend: Backend = {
    ...webGpuKernels(
      queue,
      () => scratch,
      () => variant,
    ),
    name: 'webgpu',
    get description() {
      return `${name}, products in ${variant === 'registers' ? 'registers' : 'workgroup memory'}`;
    },
    maxStorageBytes,
    usage,
    get fault() {
      return queue.fault;
    },
    allocate(bytes): GpuStorage {
      if (bytes > maxStorageBytes) {
        throw new Refusal(
          `a matrix of ${Math.ceil(bytes / MIB)} MiB is past WebGPU's limit of ${maxStorageBytes / MIB} MiB. ` +
            'Use shorter sequences, a smaller model or the Wasm backend.',
        );
      }
      const flags = USAGE.storage | USAGE.copyFrom | USAGE.copyTo;
      usage.add(bytes);
      return {
        id: usage.allocations,
        bytes,
        buffer: device.createBuffer({ size: roundUp(bytes, 16), usage: flags }),
      };
    },
    release(storage) {
      usage.bytes -= storage.bytes;
      queue.release(storage as GpuStorage);
    },
    write: (matrix, data) => queue.write(matrix, data),
    read: (matrix) => queue.read(matrix),
    clear: (matrix) => queue.launch(clear(matrix)),
    dispose: () => device.destroy(),
  };
  const scratch = new Workspace(backend);

  if (!forced && !software) {
    const inRegisters = await timeMatmul(backend);
    variant = 'workgroup';
    if (inRegisters < (await timeMatmul(backend))) variant = 'registers';
  }
  return backend;
}
