/**
 * TRL logs a column for each reward function and then any extra ones, and neither says which is which nor logs their
 * weights. Its advantages tell: within a group they are a straight line in the true reward.
 */
import { Refusal } from '../../trace/refusal';
import { mean, range, sum } from '../../trace/statistics';
import { isBlank, some, type Table } from '../tables/table';
import type { Cells } from './numbers';

const MOST_FUNCTIONS = 32;
const OPENING_ROWS = 2000;
/** The rewards were 32-bit numbers. */
const TOLERANCE = 1e-3;

const valueOf = (cell: unknown): number => (isBlank(cell) ? NaN : Number(cell));

function explains(columns: string[], group: Cells[]): boolean {
  const scored = group.filter((cells) => columns.some((name) => Number.isFinite(valueOf(cells.get(name)))));
  const [rewards, advantages] = [columns, ['advantage']].map((names) => {
    const values = scored.map((cells) => sum(names.map((name) => valueOf(cells.get(name)) || 0)));
    const centred = values.map((value) => value - mean(values));
    const length = Math.hypot(...centred);
    return centred.map((value) => (length > TOLERANCE ** 2 ? value / length : 0));
  });
  return rewards.every((value, at) => Math.abs(value - advantages[at]) < TOLERANCE);
}

export function rewardColumnsOf(
  { path, columns, rows }: Table,
  promptIn: (cells: Cells) => string,
): { columns: string[]; note: string } {
  const opening = rows.slice(0, OPENING_ROWS).map(({ cells }) => cells);
  const numeric = columns
    .filter((name) => !['step', 'prompt', 'completion', 'advantage'].includes(name))
    .filter((name) =>
      opening.every(
        (cells) => !Number.isNaN(Number(cells.get(name) ?? 0)) || /^nan$/i.test(String(cells.get(name))),
      ),
    )
    .slice(0, MOST_FUNCTIONS);
  if (numeric.length === 0)
    throw new Refusal(`${path}: it has no column of rewards between completion and advantage.`);

  const groups = new Map<string, Cells[]>();
  for (const cells of opening) {
    const key = `${cells.get('step')} ${promptIn(cells)}`;
    groups.set(key, [...(groups.get(key) ?? []), cells]);
  }
  // A prompt that was drawn twice makes two groups look like one, so a few may disagree.
  const fits = range(numeric.length).map((last) =>
    mean([...groups.values()].map((group) => Number(explains(numeric.slice(0, last + 1), group)))),
  );
  const best = Math.max(...fits);
  if (best < 0.9)
    return {
      columns: numeric,
      note: `The reward is taken as the plain sum of ${some(numeric)}, which does not give the logged advantages. TRL does not log its reward_weights, so trust the logged column first.`,
    };
  const found = numeric.slice(0, fits.lastIndexOf(best) + 1);
  return {
    columns: found,
    note: `The reward is ${found.length > 1 ? 'the sum of ' : ''}${some(found)}, which agrees with the logged advantages.`,
  };
}
