/** Times each kernel with timestamp queries. That takes a pass for each dispatch, so the whole is slower than usual. */
import type { KernelTime } from '../accelerator';
import { MAP_READ, USAGE } from './flags';

/** A start and an end, in 64 bits each. */
const BYTES_A_DISPATCH = 16;

export class Stopwatch {
  private readonly querySet: GPUQuerySet;
  private readonly resolved: GPUBuffer;
  private readonly submits: { kernels: string[]; stamps: GPUBuffer }[] = [];

  constructor(
    private readonly device: GPUDevice,
    mostDispatches: number,
  ) {
    this.querySet = device.createQuerySet({ type: 'timestamp', count: 2 * mostDispatches });
    const size = BYTES_A_DISPATCH * mostDispatches;
    this.resolved = device.createBuffer({ size, usage: USAGE.queryResolve | USAGE.copyFrom });
  }

  timedPass(encoder: GPUCommandEncoder, index: number): GPUComputePassEncoder {
    const writes = { beginningOfPassWriteIndex: 2 * index, endOfPassWriteIndex: 2 * index + 1 };
    return encoder.beginComputePass({ timestampWrites: { querySet: this.querySet, ...writes } });
  }

  /** After the passes of one submit, whose kernels these are. */
  collect(encoder: GPUCommandEncoder, kernels: string[]): void {
    const size = BYTES_A_DISPATCH * kernels.length;
    const stamps = this.device.createBuffer({ size, usage: USAGE.mapRead | USAGE.copyTo });
    encoder.resolveQuerySet(this.querySet, 0, 2 * kernels.length, this.resolved, 0);
    encoder.copyBufferToBuffer(this.resolved, 0, stamps, 0, size);
    this.submits.push({ kernels, stamps });
  }

  async stop(): Promise<KernelTime[]> {
    const times = new Map<string, KernelTime>();
    await Promise.all(this.submits.map(({ stamps }) => stamps.mapAsync(MAP_READ)));
    for (const { kernels, stamps } of this.submits) {
      const nanoseconds = new BigUint64Array(stamps.getMappedRange());
      kernels.forEach((kernel, index) => {
        const { dispatches = 0, ms = 0 } = times.get(kernel) ?? {};
        // A GPU's clock may be reset between the two.
        const took = Math.max(0, Number(nanoseconds[2 * index + 1] - nanoseconds[2 * index]));
        times.set(kernel, { kernel, dispatches: dispatches + 1, ms: ms + took / 1e6 });
      });
      stamps.destroy();
    }
    this.querySet.destroy();
    this.resolved.destroy();
    return [...times.values()].sort((a, b) => b.ms - a.ms);
  }
}
