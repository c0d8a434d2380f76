import { mean, sum } from '../trace/statistics';
import { shown, type Ingredient, type Term } from './estimator';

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

export function standardised(value: number, baseline: Baseline | undefined): number {
  return baseline ? (value - baseline.mean) / baseline.spread : 0;
}

export interface Peers {
  count: number;
  baseline: Baseline | undefined;
}

/** A baseline for each key, over the values that have it. */
export function baselinesByKey(entries: Iterable<[key: string, value: number]>): Map<string, Peers> {
  const values = new Map<string, number[]>();
  for (const [key, value] of entries) if (!values.get(key)?.push(value)) values.set(key, [value]);
  return new Map([...values].map(([key, all]) => [key, { count: all.length, baseline: baselineOf(all) }]));
}

/** The arithmetic of `standardised`, with its numbers. */
export function workingOf(value: number, baseline: Baseline | undefined): string {
  if (!baseline) return `all are ${shown(value)}`;
  return `(${shown(value)} ${baseline.mean < 0 ? '+' : '−'} ${shown(Math.abs(baseline.mean))}) / ${shown(baseline.spread)}`;
}

/** z(reward) among the rollouts, as one term for each. */
export function outcomeTerms(rollouts: readonly { reward: number }[]): Term[] {
  const baseline = baselineOf(rollouts.map(({ reward }) => reward));
  return rollouts.map(({ reward }) => ({
    label: 'Outcome, A',
    working: workingOf(reward, baseline),
    value: standardised(reward, baseline),
  }));
}

/** The mean and the spread of some values, which are `what`. */
export function baselineIngredients(what: string, values: readonly number[]): Ingredient[] {
  const centre = mean(values);
  const squares = sum(values.map((value) => (value - centre) ** 2));
  return [
    {
      label: `Mean of the ${what}`,
      meaning: 'What was to be expected.',
      working: `${shown(sum(values))} / ${values.length}`,
      value: centre,
    },
    {
      label: `Spread of the ${what}`,
      meaning: 'Their standard deviation: the root of their mean squared distance from the mean.',
      working: `√(${shown(squares)} / ${values.length})`,
      value: Math.sqrt(squares / values.length),
    },
  ];
}

export const outcomeIngredients = (rollouts: readonly { reward: number }[]): Ingredient[] =>
  baselineIngredients(
    'rewards',
    rollouts.map(({ reward }) => reward),
  );
