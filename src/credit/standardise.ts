import { mean } from '../trace/statistics';

const EPSILON = 1e-6;

export interface Baseline {
  mean: number;
  /** The population standard deviation, plus 1e-6. */
  spread: number;
}

/**
 * What z(x) = (x − mean) / spread needs, or undefined when the values are all equal and z is exactly 0.
 * Equality is tested directly: the mean of eight 0.2s is not 0.2, and that rounding must not become a signal.
 */
export function baselineOf(values: readonly number[]): Baseline | undefined {
  if (values.every((value) => value === values[0])) return undefined;
  const centre = mean(values);
  return { mean: centre, spread: Math.sqrt(mean(values.map((value) => (value - centre) ** 2))) + EPSILON };
}
