/** Combee's batch-size controller. It grows the batch until a larger one would hardly shorten an epoch. */
import { mean, sum } from '../../trace/statistics';

export interface Timing {
  batch: number;
  /** Of one generate–reflect–update iteration. */
  seconds: number;
}

/** T(b) = scale · b^−alpha, and the size that it leads to. */
export interface Choice {
  scale: number;
  alpha: number;
  batch: number;
}

/** The N of T(b). It scales the curve and τ alike, so the choice does not depend on it. */
export const EPOCH_TASKS = 100;
/** τ, as a share of the steepest slope. */
const FLAT_SLOPE = 0.016;
/** Our guard. With a curve this flat, τ is tiny too, and the formula would choose a huge batch for no gain. */
export const LEAST_ALPHA = 0.1;
const TRIAL_SIZES = [4, 8, 16, 32];

export const epochSeconds = ({ batch, seconds }: Timing): number => (seconds * EPOCH_TASKS) / batch;

/** A least-squares line through log T against log b. It needs two sizes or more. */
export function chooseBatch(timings: readonly Timing[], largest: number): Choice {
  const xs = timings.map(({ batch }) => Math.log(batch));
  const ys = timings.map((timing) => Math.log(Math.max(epochSeconds(timing), Number.EPSILON)));
  const [x0, y0] = [mean(xs), mean(ys)];
  const alpha = -sum(xs.map((x, at) => (x - x0) * (ys[at] - y0))) / sum(xs.map((x) => (x - x0) ** 2));
  const scale = Math.exp(y0 + alpha * x0);

  const smallest = Math.min(...timings.map(({ batch }) => batch));
  if (alpha < LEAST_ALPHA) return { scale, alpha, batch: smallest };
  const tau = FLAT_SLOPE * alpha * scale * smallest ** -(alpha + 1);
  return { scale, alpha, batch: Math.min(largest, Math.round(((alpha * scale) / tau) ** (1 / (alpha + 1)))) };
}

/** The next size to time, or once all have been, the choice. Trials are real steps, so none is wasted. */
export function nextBatch(trials: readonly Timing[], largest: number): { batch: number; choice?: Choice } {
  const due = TRIAL_SIZES.find((size) => size <= largest && !trials.some(({ batch }) => batch === size));
  if (due) return { batch: due };
  const choice = chooseBatch(trials, largest);
  return { batch: choice.batch, choice };
}
