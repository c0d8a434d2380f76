import type { KernelTime } from '../engine/accelerator';
import type { BackendName } from '../engine/backend';
import type { Timing } from './contest';

/** One line of the result. Programs read these fields. */
export interface Finding {
  case: string;
  backend: BackendName;
  /** The figure in words. */
  measure: string;
  unit: string;
  /** A median, with the slowest and the fastest round. */
  ours: number;
  spread: [number, number];
  rounds: number;
  description: string;
  /** What ours is set against: another library, or our own engine on other work. */
  peer?: string;
  theirs?: number;
  theirSpread?: [number, number];
  theirDescription?: string;
  /** Ours over theirs. */
  ratio?: number;
  /** The largest difference between the two sides' losses. */
  lossGap?: number;
  /** For a job made larger: how many times the arithmetic and the peak memory grew. `ratio` is that of the time. */
  arithmeticRatio?: number;
  memoryRatio?: number;
  /** Where a GPU's time went, in one more round. */
  kernels?: KernelTime[];
}

/** A finding as a case gives it. */
export type Found = Omit<Finding, 'backend'>;

export function scaled(timing: Timing, factor: number): Timing {
  return {
    ...timing,
    rate: factor * timing.rate,
    spread: [factor * timing.spread[0], factor * timing.spread[1]],
  };
}

/** From steps a second to seconds a step. */
export function inverted(timing: Timing): Timing {
  return { ...timing, rate: 1 / timing.rate, spread: [1 / timing.spread[1], 1 / timing.spread[0]] };
}

export function found(
  name: string,
  measure: string,
  unit: string,
  { rate, spread, rounds, description }: Timing,
): Found {
  return { case: name, measure, unit, ours: rate, spread, rounds, description };
}

export function against(ours: Found, peer: string, { rate, spread, description }: Timing): Found {
  const ratio = ours.ours / rate;
  return { ...ours, peer, ratio, theirs: rate, theirSpread: spread, theirDescription: description };
}
