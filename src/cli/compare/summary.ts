/** What a comparison found, for each arm and each measure. */
import { finalOf, pairedDifference } from '../../run/comparison';
import type { Evaluation } from '../../run/evaluation';
import { nearest } from '../../run/settings';
import type { Estimate } from '../../trace/intervals';
import { Refusal } from '../../trace/refusal';
import { mean, sum } from '../../trace/statistics';
import { oneLine } from '../output';
import { decimal, plusMinus, tableOf } from '../table';
import type { FinishedRun } from './trial';

export interface FinishedArm {
  name: string;
  runs: FinishedRun[];
}

export interface Measure {
  key: string;
  head: string;
  digits: number;
  /** It is given the run's last evaluation. */
  read(evaluation: Evaluation, run: FinishedRun): number | undefined;
}

function meanSuccess(_: Evaluation, { curves }: FinishedRun): number | undefined {
  const successes = curves.steps.flatMap(({ success }) => success ?? []);
  return successes.length ? mean(successes) : undefined;
}

const USUAL: Measure[] = [
  { key: 'start', head: 'At the start', digits: 3, read: (_, { curves }) => curves.evaluations[0].success },
  { key: 'success', head: 'Final success', digits: 3, read: ({ success }) => success },
  { key: 'meanSuccess', head: 'Mean success', digits: 3, read: meanSuccess },
  { key: 'sessions', head: 'Sessions', digits: 2, read: ({ sessions }) => sessions },
  {
    key: 'tokens',
    head: 'Rollout tokens',
    digits: 0,
    read: (_, { curves }) => sum(curves.steps.map(({ tokens }) => tokens)),
  },
];

/** By dotted path. Lists are left out. A null is a number that a later evaluation may have. */
function numbersIn(value: unknown, path: string[] = []): [string, number | undefined][] {
  if (typeof value === 'number' || value === null) return [[path.join('.'), value ?? undefined]];
  if (!value || typeof value !== 'object' || Array.isArray(value)) return [];
  return Object.entries(value).flatMap(([key, part]) => numbersIn(part, [...path, key]));
}

export function measuresFor(paths: string[]): Measure[] {
  const others = paths.filter((path) => !USUAL.some(({ key }) => key === path));
  return [
    ...USUAL,
    ...others.map((key): Measure => ({
      key,
      head: key,
      digits: 3,
      read: (evaluation) => new Map(numbersIn(evaluation)).get(key),
    })),
  ];
}

export function checkMeasures(paths: string[], evaluation: Evaluation): void {
  const known = [...USUAL.map(({ key }) => key), ...numbersIn(evaluation).map(([path]) => path)];
  const stray = paths.find((path) => !known.includes(path));
  if (stray !== undefined)
    throw new Refusal(
      `its evaluations have no "${oneLine(stray)}" to measure. Did you mean ${nearest(stray, known)}?`,
    );
}

/** One seed gives no interval. */
type Mean = Estimate | { value: number; low: null; high: null };

export interface ArmSummary {
  arm: string;
  step: number;
  seeds: number[];
  means: Record<string, Mean | null>;
  /** From the first arm, seed by seed. That arm has none. */
  differences?: Record<string, Mean | null>;
}

export function summariesOf(arms: FinishedArm[], measures: Measure[]): ArmSummary[] {
  return arms.map((arm) => {
    const seeds = arm.runs.map(({ spec }) => spec.settings.seed);
    function each(estimate: (measure: Measure) => Estimate | undefined): Record<string, Mean | null> {
      const entries = measures.map((measure) => {
        const { value, low, high } = estimate(measure) ?? {};
        const interval = seeds.length > 1 ? { low, high } : { low: null, high: null };
        return [measure.key, value === undefined ? null : { value, ...interval }];
      });
      return Object.fromEntries(entries);
    }
    const difference = ({ read }: Measure): Estimate | undefined =>
      pairedDifference(finalOf(arm, read), finalOf(arms[0], read));
    return {
      arm: arm.name,
      step: arm.runs[0].curves.steps.length,
      seeds,
      means: each(({ read }) => finalOf(arm, read)),
      ...(arm !== arms[0] && { differences: each(difference) }),
    };
  });
}

const cellOf = (found: Mean | null, digits: number): string =>
  found?.high === null ? decimal(found.value, digits) : plusMinus(found ?? undefined, digits);

export function summariesInWords(summaries: ArmSummary[], measures: Measure[]): string {
  const [{ arm: first, seeds }, ...others] = summaries;
  const heads = measures.map(({ head }) => head);
  const cells = (all: ArmSummary['means']): string[] =>
    measures.map(({ key, digits }) => cellOf(all[key], digits));
  const means = [
    seeds.length > 1
      ? `Means over seeds ${seeds.join(', ')}, with 95% intervals:`
      : `Seed ${seeds[0]} alone, which gives no intervals:`,
    tableOf(
      ['Arm', 'Steps', ...heads],
      summaries.map(({ arm, step, means }) => [arm, String(step), ...cells(means)]),
    ),
  ];
  const differences = [
    `Differences from ${first}, paired by seed:`,
    tableOf(
      ['Arm', ...heads],
      others.map(({ arm, differences }) => [arm, ...cells(differences!)]),
    ),
  ];
  return [...means, ...(others.length ? differences : [])].join('\n\n');
}
