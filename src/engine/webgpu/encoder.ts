/** Sends dispatches to the GPU, many to a submit. */
import { USAGE } from './flags';
import { Pipelines, type Pipeline } from './pipelines';
import { UNIFORM_BYTES, uniformsOf, workgroupsOf, type Launch } from './shader';
import type { Stopwatch } from './stopwatch';

/** A launch with nothing left to work out, so that it can be sent again for next to nothing. */
export interface Dispatch {
  pipeline: Pipeline;
  bindGroup: GPUBindGroup;
  uniforms: Uint32Array;
  workgroups: number;
  cost: number;
}

export const DISPATCHES_PER_SUBMIT = 512;
const MAX_WORKGROUPS = 65_535;

export class Encoder {
  readonly pipelines: Pipelines;
  /** While this is set, it times every dispatch. */
  stopwatch?: Stopwatch;
  private readonly uniforms: GPUBuffer;
  private readonly words = new Uint32Array((DISPATCHES_PER_SUBMIT * UNIFORM_BYTES) / 4);
  private readonly offsets = Array.from({ length: DISPATCHES_PER_SUBMIT }, (_, index) => [
    index * UNIFORM_BYTES,
  ]);

  constructor(private readonly device: GPUDevice) {
    this.uniforms = device.createBuffer({ size: this.words.byteLength, usage: USAGE.uniform | USAGE.copyTo });
    this.pipelines = new Pipelines(device, this.uniforms);
  }

  prepare(launch: Launch): Dispatch {
    const pipeline = this.pipelines.pipelineFor(launch);
    const bindGroup = this.pipelines.bindGroupFor(pipeline, launch);
    return {
      pipeline,
      bindGroup,
      uniforms: uniformsOf(launch),
      workgroups: workgroupsOf(launch),
      cost: launch.cost,
    };
  }

  /** Their pipelines have compiled. */
  submit(batch: Dispatch[]): void {
    const { device, stopwatch } = this;
    const encoder = device.createCommandEncoder();
    const shared = stopwatch ? undefined : encoder.beginComputePass();
    batch.forEach(({ pipeline, bindGroup, uniforms, workgroups }, index) => {
      this.words.set(uniforms, (index * UNIFORM_BYTES) / 4);
      const pass = shared ?? stopwatch!.timedPass(encoder, index);
      const height = Math.ceil(workgroups / MAX_WORKGROUPS);
      if (!shared || pipeline !== batch[index - 1]?.pipeline) pass.setPipeline(pipeline.ready!);
      pass.setBindGroup(0, bindGroup, this.offsets[index]);
      pass.dispatchWorkgroups(Math.ceil(workgroups / height), height);
      if (!shared) pass.end();
    });
    shared?.end();
    stopwatch?.collect(
      encoder,
      batch.map(({ pipeline }) => pipeline.name),
    );
    device.queue.writeBuffer(this.uniforms, 0, this.words.buffer, 0, batch.length * UNIFORM_BYTES);
    device.queue.submit([encoder.finish()]);
  }
}
