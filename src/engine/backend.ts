import type { Accelerator } from './accelerator';
import { BYTES, matrixOver, type DataType, type Matrix, type Storage } from './matrix';
import type {
  AdamStep,
  Attention,
  Choice,
  Gating,
  HeadShape,
  Heads,
  LogitChunk,
  Matmul,
  Norm,
  Projection,
} from './operands';
import type { RecurrentKernels } from './recurrence/kernels';

export * from './operands';

export type BackendName = 'webgpu' | 'wasm';

/**
 * Every operation of the decoder. Each sums in a fixed order, so a result never depends on scheduling, and a token's
 * result never depends on what else is in its pass.
 */
export interface Kernels extends RecurrentKernels {
  matmul(operands: Matmul): void;
  project(projection: Projection): void;
  /** out = keep·out + scale·x. With `keep` 0, `out` is not read. `x` may be f16 or bf16. */
  combine(out: Matrix, x: Matrix, keep: number, scale: number): void;
  /** out[i] = table[index[i] − firstRow], for the indices that fall in this table. */
  gatherRows(out: Matrix, table: Matrix, index: Matrix, firstRow: number): void;
  /** table[to − firstRow] += rows[from], for the (to, from) `pairs`, sorted by `to`, that fall in this table. */
  scatterRows(table: Matrix, rows: Matrix, pairs: Matrix, firstRow: number): void;
  /** Multiplies each row by its own factor. `factors` is one column. */
  scaleRows(x: Matrix, factors: Matrix): void;
  /** Adds up all the `out.cols`-wide pieces of all rows of `x` into `out`. */
  sumRows(out: Matrix, x: Matrix): void;

  rmsNorm(out: Matrix, norm: Norm): void;
  /** Adds to `dX`, and overwrites `dOut` with each row's term of the weight's gradient. */
  rmsNormBackward(dX: Matrix, dOut: Matrix, norm: Norm): void;
  /** Norms and rotates queries and keys, and puts keys and values in their slots. `Attention` has the layout. */
  prepareHeads(queries: Matrix, cache: Matrix, heads: Heads): void;
  /** With a head norm, overwrites `dQueries` and the keys of `dCache` with the terms of its gradient. */
  prepareHeadsBackward(dQkv: Matrix, dQueries: Matrix, dCache: Matrix, heads: Heads): void;
  attention(attention: Attention): void;
  attentionBackward(dQueries: Matrix, dCache: Matrix, dAttended: Matrix, attention: Attention): void;
  /** out = x·σ(gate), or with `silu` x·gate·σ(gate). */
  gate(out: Matrix, gating: Gating): void;
  /** Writes `dGate`, and overwrites `dOut` with the gradient of x. */
  gateBackward(dGate: Matrix, dOut: Matrix, gating: Gating): void;
  /** Overwrites `gateUp`, which is [tokens, gate | up], with its gradient. */
  swigluBackward(gateUp: Matrix, dOut: Matrix): void;

  /**
   * Rules tokens out. `masks` has rows of a bit for each id, `index` says which of them each row of `logits` takes,
   * and a logit whose bit is 0 becomes so low that its probability is exactly 0.
   */
  maskLogits(logits: Matrix, masks: Matrix, index: Matrix, firstId: number): void;
  /**
   * Folds a chunk into each row's softmax and updates the chosen token. `cues` is one column: the token's id
   * when it is given, or a uniform number, fresh for each chunk, when it is sampled. The logits stay as they are.
   */
  foldLogits(chunk: LogitChunk, choice: Choice, cues: Matrix): void;
  /** Overwrites the logits of the chunk that was last folded with their masses, exp(z − max). */
  logitsToMasses(chunk: LogitChunk): void;
  /** Overwrites the logits with the gradient of Σ weights·log p(chosen). */
  logitsBackward(chunk: LogitChunk, weights: Matrix): void;

  /** Writes `SQUARE_PARTS` partial sums of x². If `x` is not finite, some part is negative or not finite. */
  sumSquares(parts: Matrix, x: Matrix): void;
  /** Also zeroes the gradient. */
  adamw(step: AdamStep): void;
}

/** Bytes held now and at most, and allocations ever made. */
export class Usage {
  bytes = 0;
  peak = 0;
  allocations = 0;

  add(bytes: number): void {
    this.peak = Math.max(this.peak, (this.bytes += bytes));
    this.allocations++;
  }
}

export interface Backend extends Kernels {
  readonly name: BackendName;
  /** The device in words, such as the adapter's name or the number of threads. */
  readonly description: string;
  readonly maxStorageBytes: number;
  readonly usage: Usage;
  /** Set once the device has gone, or has failed a command. Nothing on it can be read after that. */
  readonly fault?: 'lost' | 'failed';

  /** Only a GPU has this. */
  readonly gpu?: Accelerator;

  /** The storage starts as zeros. */
  allocate(bytes: number): Storage;
  release(storage: Storage): void;
  /** These three take matrices with no gap between rows. */
  write(matrix: Matrix, data: ArrayBufferView): void;
  read(matrix: Matrix): Promise<Float32Array>;
  clear(matrix: Matrix): void;
  dispose(): void;
}

export function createMatrix(backend: Backend, rows: number, cols: number, dtype: DataType = 'f32'): Matrix {
  return matrixOver(backend.allocate(rows * cols * BYTES[dtype]), rows, cols, dtype);
}

export const slotsOf = (cache: Matrix, { kvHeads }: HeadShape): number => cache.rows / (2 * kvHeads);

/** The length of the dimension that a matrix product sums over. */
export function depthOf({ a, form }: Matmul): number {
  return form === 'TN' ? a.rows : a.cols;
}
