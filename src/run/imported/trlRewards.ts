/**
 * TRL logs a column for each reward function and then any extra ones, and neither says which is which nor logs their
 * weights. Its advantages tell: within a group they are a straight line in the true reward.
 */
import { shown } from '../../credit/estimator';
import { Refusal } from '../../trace/refusal';
import { mean, range, sum } from '../../trace/statistics';
import { json, textOrNothing } from '../tables/cells';
import { some, type Table } from '../tables/table';
import { isMissing, type Cells } from './numbers';

const MOST_FUNCTIONS = 32;
const MOST_GROUPS = 300;
/** The rewards were 32-bit numbers. */
const TOLERANCE = 1e-3;
/** How many more facts than unknowns it takes to trust fitted weights. */
const SPARE_FACTS = 2;

/** One group, each vector less its mean. */
interface Sample {
  /** By column and rollout. */
  parts: number[][];
  /** Of length 1, or all 0. */
  advantages: number[];
}

const dot = (a: number[], b: number[]): number => sum(a.map((value, at) => value * b[at]));
const lengthOf = (a: number[]): number => Math.sqrt(dot(a, a));
const less = (a: number[], times: number, b: number[]): number[] =>
  a.map((value, at) => value - times * b[at]);

function centred(values: number[]): number[] {
  const centre = mean(values);
  return values.map((value) => value - centre);
}

function unit(values: number[]): number[] {
  const length = lengthOf(values);
  return values.map((value) => (length > TOLERANCE ** 2 ? value / length : 0));
}

/** Reward functions give floats. Text counts only in a file, such as a CSV, whose advantages are text too. */
function mayBeReward(cells: Cells, name: string): boolean {
  const cell = cells.get(name);
  if (typeof cell === 'number') return true;
  return (
    typeof cell === 'string' &&
    typeof cells.get('advantage') !== 'number' &&
    /^[-−]?[\d.,]+(e[-+]?\d+)?$/i.test(cell.trim())
  );
}

/** An even spread of the groups of the usual size. A prompt that was drawn twice makes two look like one. */
function groupsIn(tables: Table[]): Cells[][] {
  const groups = new Map<string, Cells[]>();
  for (const [file, { rows }] of tables.entries())
    for (const { cells } of rows) {
      const key = json([file, cells.get('step'), cells.get('prompt')]);
      if (!groups.get(key)?.push(cells)) groups.set(key, [cells]);
    }
  const bySize = new Map<number, Cells[][]>();
  for (const group of groups.values())
    if (!bySize.get(group.length)?.push(group)) bySize.set(group.length, [group]);
  const [[, usual]] = [...bySize].sort((a, b) => b[1].length - a[1].length || a[0] - b[0]);
  return usual.filter((_, at) => at % Math.ceil(usual.length / MOST_GROUPS) === 0);
}

function sampleOf(group: Cells[], columns: string[]): Sample {
  const scored = group.filter((cells) => columns.some((name) => !isMissing(cells.get(name))));
  const [advantages, ...parts] = ['advantage', ...columns].map((name) =>
    centred(scored.map((cells) => Number(textOrNothing(cells.get(name))) || 0)),
  );
  return { parts, advantages: unit(advantages) };
}

const rewardsOf = ({ parts, advantages }: Sample, weights: number[]): number[] =>
  advantages.map((_, at) => sum(weights.map((weight, column) => weight * parts[column][at])));

const explains = (samples: Sample[], weights: number[]): boolean =>
  samples.every(
    (sample) => lengthOf(less(unit(rewardsOf(sample, weights)), 1, sample.advantages)) < TOLERANCE,
  );

/**
 * Take from each column what lies along its group's advantages, and the true weights make the rests cancel.
 * Gram–Schmidt finds the first column whose rest is a mixture of earlier ones. Their scale cannot be told.
 */
function fittedWeights(samples: Sample[], count: number): number[] | undefined {
  const facts = sum(samples.map(({ advantages }) => (lengthOf(advantages) ? advantages.length - 2 : 0)));
  const basis: { rest: number[]; weights: number[] }[] = [];
  for (const column of range(Math.min(count, Math.max(0, facts - SPARE_FACTS + 1)))) {
    const size = lengthOf(samples.flatMap(({ parts }) => parts[column]));
    if (size < TOLERANCE ** 2) continue;
    let rest = samples.flatMap(({ parts, advantages }) =>
      less(parts[column], dot(parts[column], advantages), advantages),
    );
    let weights = range(count).map((at) => Number(at === column));
    for (const earlier of basis) {
      const times = dot(rest, earlier.rest) / dot(earlier.rest, earlier.rest);
      [rest, weights] = [less(rest, times, earlier.rest), less(weights, times, earlier.weights)];
    }
    if (lengthOf(rest) > TOLERANCE * size) basis.push({ rest, weights });
    else {
      const first = weights.find((weight) => Math.abs(weight) > TOLERANCE ** 2)!;
      const scaled = weights.map((weight) => Number(Number((weight / first).toFixed(5)).toPrecision(4)));
      const found = [scaled, scaled.map((weight) => -weight)].find((each) => explains(samples, each));
      if (found) return found;
    }
  }
  return undefined;
}

export interface RewardRule {
  /** By column. */
  weights: Map<string, number>;
  note: string;
}

/** The tables have the same columns, and are taken for steps of one run. */
export function rewardRuleOf(tables: Table[]): RewardRule {
  const groups = groupsIn(tables);
  const columns = tables[0].columns
    .filter((name) => !['step', 'prompt', 'completion', 'advantage'].includes(name))
    // A damaged cell must be refused in its row, and not make its whole column pass for an extra one.
    .filter((name) => {
      const given = groups.flat().filter((cells) => !isMissing(cells.get(name)));
      return given.filter((cells) => mayBeReward(cells, name)).length >= given.length / 2;
    })
    .slice(0, MOST_FUNCTIONS);
  if (columns.length === 0)
    throw new Refusal(`${tables[0].path}: it has no column of rewards between completion and advantage.`);
  const samplesFor = (names: string[]): Sample[] => groups.map((group) => sampleOf(group, names));
  const plainSum = (names: string[], remark: string): RewardRule => ({
    weights: new Map(names.map((name) => [name, 1])),
    note: `The reward is taken as ${names.length > 1 ? 'the sum of ' : ''}${some(names)}, ${remark}`,
  });

  const summed = range(columns.length)
    .map((last) => columns.slice(0, last + 1))
    .findLast((names) => explains(samplesFor(names), Array(names.length).fill(1)));
  if (summed) return plainSum(summed, 'which agrees with the logged advantages.');

  const fitted = fittedWeights(samplesFor(columns), columns.length);
  if (!fitted)
    return plainSum(
      columns.includes('reward') ? ['reward'] : columns,
      'which does not give the logged advantages. TRL does not log how it combined them, so trust the logged column first.',
    );
  const terms = columns.flatMap((name, at): [string, number][] => (fitted[at] ? [[name, fitted[at]]] : []));
  const formula = terms.map(([name, weight]) => (weight === 1 ? name : `${shown(weight)} × ${name}`));
  return {
    weights: new Map(terms),
    note:
      `The reward is taken as ${formula.join(' + ')}. TRL does not log its reward_weights, ` +
      'so these are found from the logged advantages, up to a common factor.',
  };
}
