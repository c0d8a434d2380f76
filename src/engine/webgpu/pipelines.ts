import { messageOf } from '../../trace/refusal';
import type { Storage } from '../matrix';
import { COMPUTE_STAGE } from './flags';
import { pipelineKey, shaderSource, UNIFORM_BYTES, type Launch } from './shader';

export interface GpuStorage extends Storage {
  readonly id: number;
  readonly buffer: GPUBuffer;
}

export interface Pipeline {
  layout: GPUBindGroupLayout;
  /** Shaders can take seconds to compile, so it happens off this thread. */
  compiled: Promise<unknown>;
  /** Set once it has compiled. */
  ready?: GPUComputePipeline;
  name: string;
  bindGroups: Map<string, GPUBindGroup>;
}

/** Makes each pipeline and bind group once. */
export class Pipelines {
  private readonly pipelines = new Map<string, Pipeline>();

  constructor(
    private readonly device: GPUDevice,
    private readonly uniforms: GPUBuffer,
  ) {}

  pipelineFor(launch: Launch): Pipeline {
    const key = pipelineKey(launch);
    if (!this.pipelines.has(key)) this.pipelines.set(key, this.create(key, launch));
    return this.pipelines.get(key)!;
  }

  bindGroupFor({ layout, bindGroups }: Pipeline, launch: Launch): GPUBindGroup {
    const storages = Object.values(launch.bindings).map(({ matrix }) => matrix.storage as GpuStorage);
    const key = storages.map(({ id }) => id).join();
    if (!bindGroups.has(key)) {
      const resources = [
        { buffer: this.uniforms, size: UNIFORM_BYTES },
        ...storages.map(({ buffer }) => ({ buffer })),
      ];
      const entries = resources.map((resource, binding) => ({ binding, resource }));
      bindGroups.set(key, this.device.createBindGroup({ layout, entries }));
    }
    return bindGroups.get(key)!;
  }

  /** Called when a buffer goes, so that bind groups do not pile up over a long session. */
  forgetBindGroups(): void {
    for (const { bindGroups } of this.pipelines.values()) bindGroups.clear();
  }

  private create(label: string, launch: Launch): Pipeline {
    const { device } = this;
    const buffers: GPUBufferBindingLayout[] = [
      { type: 'uniform', hasDynamicOffset: true },
      ...Object.values(launch.bindings).map(({ writable }): GPUBufferBindingLayout => {
        return { type: writable ? 'storage' : 'read-only-storage' };
      }),
    ];
    const entries = buffers.map((buffer, binding) => ({ binding, visibility: COMPUTE_STAGE, buffer }));
    const layout = device.createBindGroupLayout({ entries });
    // A shader's own error must not count against the device, since another variant may do.
    device.pushErrorScope('validation');
    const module = device.createShaderModule({ label, code: shaderSource(launch) });
    device.popErrorScope().catch(() => undefined);
    const pipelineLayout = device.createPipelineLayout({ bindGroupLayouts: [layout] });
    const compiled = device
      .createComputePipelineAsync({ label, layout: pipelineLayout, compute: { module, entryPoint: 'main' } })
      .catch(async (error: unknown) => {
        const [first] = (await module.getCompilationInfo()).messages;
        throw new Error(`The kernel "${label}" did not compile: ${first?.message ?? messageOf(error)}`);
      });
    const pipeline: Pipeline = {
      name: launch.name,
      layout,
      compiled: compiled.then((ready) => (pipeline.ready = ready)),
      bindGroups: new Map(),
    };
    // A failure is reported by the read that needs this pipeline.
    pipeline.compiled.catch(() => undefined);
    return pipeline;
  }
}
