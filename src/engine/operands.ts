/** What the kernels are given. */
import type { Matrix } from './matrix';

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
