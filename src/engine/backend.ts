import type { Accelerator } from './accelerator';
import { BYTES, matrixOver, type DataType, type Matrix, type Storage } from './matrix';
import type { RecurrentKernels } from './recurrence/kernels';

export type BackendName = 'webgpu' | 'wasm';

/** The columns of a `tokens` matrix: one u32 row for each token in a pass. */
export const TOKEN = {
  id: 0,
  position: 1,
  /** The row of the KV cache that holds this token. */
  slot: 2,
  /** A token attends to the slots paths[path], …, paths[path + position], of which the last is its own. */
  path: 3,
  /** In training, where row = slot: the tokens [slot, readersEnd) attend to this one. */
  readersEnd: 4,
} as const;
export const TOKEN_WIDTH = 5;

/** The columns of a `softmax` matrix: the running state of one row's softmax, over scaled logits z. */
export const SOFTMAX = {
  max: 0,
  /** Σ exp(z − max) */
  sum: 1,
  /** Σ exp(z − max)·(z − max), which gives the entropy. */
  moment: 2,
  chosenLogit: 3,
  /** Exact as an f32, since vocabularies are far below 2²⁴. */
  chosenId: 4,
  /** What the last chunk multiplied the earlier masses by, when it raised `max`. */
  kept: 5,
} as const;
export const SOFTMAX_WIDTH = 8;

/** How many partial sums `sumSquares` writes. */
export const SQUARE_PARTS = 2048;

export interface Matmul {
  out: Matrix;
  a: Matrix;
  /** May be f16 or bf16, or in NT and NN quantised. */
  b: Matrix;
  /** T marks the transposed operand: NT is a·bᵀ (forward), NN is a·b (to inputs), TN is aᵀ·b (to weights). */
  form: 'NT' | 'NN' | 'TN';
  scale?: number;
  /** Add to `out` rather than replace it. */
  accumulate?: boolean;
}

/** What LoRA adds to some columns of a projection: scale·low·bᵀ, over the columns of `low` from `firstRank`. */
export interface Update {
  /** [outputs, rank]. Those of one projection lie in one storage. */
  b: Matrix;
  scale: number;
  firstRank: number;
  firstColumn: number;
}

/** out = x·weightᵀ with everything that follows it in a layer, so that a GPU can do it all in one dispatch. */
export interface Projection {
  out: Matrix;
  x: Matrix;
  weight: Matrix;
  /** [1, outputs] */
  bias?: Matrix;
  /** Added to the result. It is not `out` itself. */
  residual?: Matrix;
  /** `low` is x·Aᵀ. There are at most four updates, one for each of the stacked modules. */
  lora?: { low: Matrix; updates: Update[] };
  /** When `out` is [gate | up], this gets silu(gate)·up. */
  gated?: Matrix;
}

export interface Norm {
  x: Matrix;
  /** [1, width] */
  weight: Matrix;
  /** The width before padding. */
  size: number;
  epsilon: number;
}

export interface Gating {
  x: Matrix;
  gate: Matrix;
  by: 'sigmoid' | 'silu';
}

export interface HeadShape {
  queryHeads: number;
  kvHeads: number;
  /** The model's head size. */
  headSize: number;
  /** That size on the device, with each rotary half padded. */
  headWidth: number;
}

export interface Heads extends HeadShape {
  tokens: Matrix;
  /** [tokens, queries | keys | values], straight from the projection. */
  qkv: Matrix;
  /** [positions, cos | sin], each half a head wide. */
  rope: Matrix;
  /** Qwen3's norm on each head: [2, headWidth], the queries' weight and then the keys'. */
  headNorm?: Matrix;
  epsilon: number;
}

export interface Attention extends HeadShape {
  tokens: Matrix;
  /** One column of slots. `TOKEN.path` says how it is read. */
  paths: Matrix;
  /** How many different paths the tokens are on. */
  pathCount: number;
  /** [tokens, queryHeads × headWidth] */
  queries: Matrix;
  /** [2 × kvHeads × slots, headWidth]: the keys of each head in turn, and then the values. A head's lie together. */
  cache: Matrix;
  /** Shaped like `queries`. */
  attended: Matrix;
  /** [tokens, queryHeads]: the log-sum-exp of the scores, from which the backward pass rebuilds them. */
  logSums: Matrix;
  /** The most keys that any of these tokens sees. */
  mostKeys: number;
}

/** One chunk of the vocabulary. */
export interface LogitChunk {
  /** [rows, chunk width] */
  logits: Matrix;
  softmax: Matrix;
  firstId: number;
  /** How many columns are real tokens. */
  count: number;
  inverseTemperature: number;
}

export type Choice = 'given' | 'sampled' | 'greedy';

export interface AdamStep {
  value: Matrix;
  gradient: Matrix;
  mean: Matrix;
  variance: Matrix;
  /** Clips the gradient. */
  gradientScale: number;
  beta1: number;
  beta2: number;
  epsilon: number;
  /** learning rate / (1 − β₁ᵗ). Powers are worked out on the host, since `pow` is loose on GPUs. */
  stepSize: number;
  /** 1 / (1 − β₂ᵗ) */
  varianceScale: number;
  /** 1 − learning rate × weight decay */
  decay: number;
}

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
