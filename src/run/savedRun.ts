import type { KernelChoice } from '../engine/accelerator';
import type { Adapter } from '../engine/lora';
import type { Tensors } from '../engine/tensors';
import type { ModelFile } from '../io/folder';
import type { NamedModel } from '../models/identity';
import type { StoredTensor } from '../models/safetensors';
import type { Checkpoint } from '../remote/checkpoints';
import type { Curves } from './curves';
import type { RunSpec, Settings } from './spec';

export interface PastStep {
  step: number;
  pinned: boolean;
  /** Those that it was sampled with. */
  settings: Settings;
  /** From `encodeTrace`. */
  trace: Uint8Array;
  /** The trained weights. A run file has them for only some steps. */
  tensors?: Tensors;
  /** In their place, on a remote engine. */
  checkpoint?: Checkpoint;
}

export interface SavedRun {
  path: string;
  /** Its tensors are read from here when they are needed. */
  source: ModelFile;
  spec: RunSpec;
  /** The base model is not in the file. This names it, and tells it from another of that name. */
  model: NamedModel;
  /** If it ran on a GPU. */
  kernels?: KernelChoice;
  curves: Curves;
  /** By their fields in the file. */
  optimiserSteps: Record<string, number>;
  /** Where a remote engine has each set of weights, by the prefix that its tensors would have. */
  checkpoints?: Record<string, Checkpoint>;
  /** Fetches one of those, once the engine has been named. */
  fetchAdapter?(prefix: string): Promise<Adapter>;
  /** Its trainer's. */
  state?: unknown;
  kept: Pick<PastStep, 'step' | 'pinned' | 'settings' | 'checkpoint'>[];
  tensors: Map<string, StoredTensor>;
}
