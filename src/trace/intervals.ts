/** Estimates with 95% intervals. */
import { mean, sum } from './statistics';

export interface Estimate {
  value: number;
  low: number;
  high: number;
}

const Z = 1.959964;

export function exactly(value: number): Estimate {
  return { value, low: value, high: value };
}

/** Wilson's interval, which keeps a width when every trial went the same way. */
export function proportion(successes: number, trials: number): Estimate {
  if (trials === 0) return { value: 0.5, low: 0, high: 1 };
  const value = successes / trials;
  const centre = (successes + Z ** 2 / 2) / (trials + Z ** 2);
  const half = (Z * Math.sqrt(trials * value * (1 - value) + Z ** 2 / 4)) / (trials + Z ** 2);
  return { value, low: successes ? centre - half : 0, high: successes < trials ? centre + half : 1 };
}

/** Σ added − Σ taken, for independent estimates. With one of each it is Newcombe's interval for a difference. */
export function difference(added: Estimate[], taken: Estimate[]): Estimate {
  const terms = [
    ...added,
    ...taken.map(({ value, low, high }) => ({ value: -value, low: -high, high: -low })),
  ];
  const value = sum(terms.map((term) => term.value));
  return {
    value,
    low: value - Math.hypot(...terms.map((term) => term.value - term.low)),
    high: value + Math.hypot(...terms.map((term) => term.high - term.value)),
  };
}

/** Student's t at 0.975 for 1 to 10 degrees of freedom. Beyond them, Z + 2.6 / df is within 1%. */
const T = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228];

/** The mean of independent runs. One run has no interval to speak of, and gets none. */
export function meanOf(values: readonly number[]): Estimate {
  const value = mean(values);
  const freedom = values.length - 1;
  if (freedom < 1) return exactly(value);
  const error = Math.sqrt(sum(values.map((each) => (each - value) ** 2)) / freedom / values.length);
  const half = (T[freedom - 1] ?? Z + 2.6 / freedom) * error;
  return { value, low: value - half, high: value + half };
}
