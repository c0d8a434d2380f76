/** The operations of a layer that carries a state from token to token, and keeps nothing for each. */
import type { Matrix } from '../matrix';

/** The convolution sees this many tokens. A shorter one has zeros for its earliest weights. */
export const TAPS = 4;

/** The columns of a segment: some rows of a pass, each of which is the next token after the one before. */
export const SEGMENT = {
  first: 0,
  end: 1,
  /** The state that it starts from, and the one that it leaves, counted from 1. With 0 it starts from zeros, or leaves none. */
  from: 2,
  to: 3,
  /** Whether a later segment starts from that same state, so that their gradients add up. */
  shares: 4,
} as const;
export const SEGMENT_WIDTH = 5;

/**
 * The order in which a recurrence takes a pass. A strand is some segments that have states in common, and so go one
 * after another. The first rows of `table` are the strands, each with the `first` and `end` row of its segments.
 */
export interface Walk {
  table: Matrix;
  strands: number;
}

export interface Convolution {
  walk: Walk;
  /** [channels, 8]: the first four columns are the taps, the earliest first. */
  weight: Matrix;
  /** [states × 3, channels]: the last three inputs. */
  tails: Matrix;
  /** [tokens, channels]: the sums, before SiLU. */
  sums: Matrix;
}

/** Operands of a scan are [tokens, heads × width]. One with fewer heads is repeated. */
export interface Scan {
  walk: Walk;
  heads: number;
  /** Each head's state is `lines` vectors x of `size` values, which never meet. This is [states × heads × size, lines]. */
  states: Matrix;
  size: number;
  lines: number;
  /** [tokens, heads] */
  decays: Matrix;
  /** A number for each line. */
  targets?: Matrix;
  /** [tokens, heads]. With these, the amount is strength·(target − x·probe), and without them the target itself. */
  strengths?: Matrix;
  /** Vectors, which all the lines of a head share. */
  probes: Matrix;
  directions: Matrix;
  readers: Matrix;
  /** Results, with a number for each line: x·probe, and the amount. */
  probed: Matrix;
  amounts?: Matrix;
}

/** What decides how fast each head of a DeltaNet forgets and learns. */
export interface Rates {
  /** [tokens, heads], from the projection. */
  rawDecays: Matrix;
  rawStrengths: Matrix;
  /** [2, heads]: A_log, and then dt_bias. */
  weights: Matrix;
}

/** What the gradients of the rates are made of. All but `tokens` are [tokens, heads × lines]. */
export interface RateTerms extends Record<
  'values' | 'probed' | 'amounts' | 'read' | 'dRead' | 'dAmounts',
  Matrix
> {
  heads: number;
  tokens: Matrix;
  /** [tokens, heads], as is `scratch`. */
  strengths: Matrix;
  scratch: Matrix;
}

export interface RecurrentKernels {
  /** out = silu(Σ tap·x), over each token and the three before it. */
  convolve(out: Matrix, x: Matrix, convolution: Convolution): void;
  convolveBackward(dX: Matrix, dOut: Matrix, convolution: Convolution): void;
  /** At each token: x ← decay·x; x ← x + amount·direction; read = x·reader. */
  scan(read: Matrix, scan: Scan): void;
  /** From the last token to the first: x ← x + weight·reader; x ← decay·(x + amount·direction). */
  scanBack(weights: Matrix, scan: Scan): void;
  /** decay = exp(−exp(A_log)·softplus(raw + dt_bias)), and strength = σ(raw). */
  findRates(decays: Matrix, strengths: Matrix, rates: Rates): void;
  findRatesBackward(dRawDecays: Matrix, dRawStrengths: Matrix, rates: Rates, terms: RateTerms): void;
}
