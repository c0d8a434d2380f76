/** "Check this device": our kernels against the twin. It is a worker of its own, so TensorFlow.js loads only when asked for. */
import { expose } from 'comlink';
import type { Backend, BackendName } from '../../engine/backend';
import { startTwin, twinOutcome } from '../../engine/reference/outcome';
import {
  createTrial,
  disagreement,
  engineOutcome,
  TRIAL_CONFIGS,
  type Disagreement,
} from '../../engine/trial';
import { createWasmBackend } from '../../engine/wasm/backend';
import { createWebGpuBackend } from '../../engine/webgpu/backend';
import { browserPlatform } from './platform';

export interface CheckPlan {
  backends: { name: BackendName; description: string }[];
  /** The TensorFlow.js backend that the twin runs on. */
  twin: string;
  cases: { architecture: keyof typeof TRIAL_CONFIGS; mode: 'full' | 'lora' }[];
}

class Checker {
  private backends: Backend[] = [];

  async prepare(): Promise<CheckPlan> {
    const gpu = await browserPlatform.findGpu(true);
    if (gpu)
      this.backends.push(await createWebGpuBackend(await gpu.requestAdapter(), browserPlatform.gpuOptions));
    this.backends.push(await createWasmBackend({ threads: browserPlatform.threads }));
    const architectures = Object.keys(TRIAL_CONFIGS) as (keyof typeof TRIAL_CONFIGS)[];
    return {
      backends: this.backends.map(({ name, description }) => ({ name, description })),
      twin: await startTwin(gpu !== undefined),
      cases: architectures.flatMap((architecture) =>
        (['full', 'lora'] as const).map((mode) => ({ architecture, mode })),
      ),
    };
  }

  /** One result for each backend. */
  async check({ architecture, mode }: CheckPlan['cases'][number]): Promise<Disagreement[]> {
    const trial = createTrial(TRIAL_CONFIGS[architecture], mode);
    const expected = await twinOutcome(trial);
    const results: Disagreement[] = [];
    for (const backend of this.backends)
      results.push(disagreement(await engineOutcome(backend, trial), expected));
    return results;
  }
}

export type { Checker };

expose(new Checker());
