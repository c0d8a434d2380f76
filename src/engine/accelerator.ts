/** What a GPU adds to a backend. It runs behind the host, and every dispatch and read-back has a price of its own. */
import type { Attention, Heads, Norm, Projection, Update } from './operands';
import type { Matrix } from './matrix';

/** LoRA's first half, low = x·aᵀ, worked out by the kernel that reads or writes x anyway. */
export interface Lowering {
  a: Matrix;
  low: Matrix;
}

/** `gate` gives each span of this many columns to a workgroup. */
export const GATE_SPAN = 256;

/**
 * A layer for tokens that are being sampled, in eight dispatches. `decodingLayer.ts` puts them in order. Their sums are
 * split among many threads, so they round differently from the other kernels, though alike in any batch.
 */
export interface DecodingKernels {
  /** out = norm(x)·weightᵀ + bias. The adapter's update is left for the next kernel. */
  open(operands: Pick<Projection, 'out' | 'weight' | 'bias'> & { norm: Norm; lowering?: Lowering }): void;
  /** Adds the update to `heads.qkv` first. */
  prepareHeads(queries: Matrix, cache: Matrix, heads: Heads, lora?: Projection['lora']): void;
  /** Two dispatches. `low` gets a part from each head, side by side. */
  attend(attention: Attention, lowering?: Lowering): void;
  /** Adds the update to `gateUp`, and gates. `low` gets a part from each `GATE_SPAN`, side by side. */
  gate(gated: Matrix, gateUp: Matrix, lora?: Projection['lora'], lowering?: Lowering): void;
  /** out = x·weightᵀ + bias + residual, and the update from the sum of those parts. */
  close(operands: Omit<Projection, 'lora' | 'gated'> & { raising?: { low: Matrix; update: Update } }): void;
}

/** Which variant of each kernel computes. One seed gives one run only with one of these. */
export interface KernelChoice {
  /** The adapter's name. */
  device: string;
  variants: Record<string, string>;
}

export interface KernelTime {
  kernel: string;
  dispatches: number;
  ms: number;
}

export interface Accelerator {
  /** Absent where the other kernels decode too. */
  readonly decoding?: DecodingKernels;
  readonly choice: KernelChoice;
  /** Takes up a choice that was made on this device. Any other is ignored. */
  adopt(choice: KernelChoice): void;
  /** Each token's id is a row of `softmax`, and becomes the id that was chosen there. */
  feedIds(tokens: Matrix, softmax: Matrix): void;
  /** Calls `launch` once for an owner and a key, and afterwards repeats its dispatches. It may only launch kernels. */
  repeating(owner: object, key: string, launch: () => void): void;
  /** The time of each kernel during `work`, longest first. Undefined where the device has no timestamps. */
  profile(work: () => Promise<unknown>): Promise<KernelTime[] | undefined>;
}
