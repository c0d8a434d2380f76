import { BadCell } from '../tables/cells';
import { isBlank, type Row } from '../tables/table';

export type Cells = Row['cells'];

/** Squares of larger numbers would overflow in a standard deviation. */
const LARGEST = 1e100;

export const isMissing = (cell: unknown): boolean =>
  isBlank(cell) || Number.isNaN(cell) || (typeof cell === 'string' && /^nan$/i.test(cell));

/** Null where it is missing or NaN. */
export function numberIn(cells: Cells, name: string): number | null {
  const cell = cells.get(name);
  // An object's fields have become cells of their own.
  if (cell === undefined && [...cells.keys()].some((key) => key.startsWith(`${name}.`)))
    throw new BadCell(`${name} is an object, and not one number`);
  if (cell instanceof BadCell) throw new BadCell(`${name} ${cell.message}`);
  if (isMissing(cell)) return null;
  const value = typeof cell === 'object' ? NaN : Number(cell);
  if (!(Math.abs(value) <= LARGEST)) {
    const found = typeof cell === 'object' ? 'a list' : `"${String(cell).slice(0, 40)}"`;
    throw new BadCell(`${name} is ${found}, and not one finite number such as -0.5`);
  }
  return value;
}

export const isNumeric = (cell: unknown): boolean => /number|bigint|boolean/.test(typeof cell);

export function figuresIn(cells: Cells, except: string[]): Record<string, number> {
  const figures = [...cells].filter(
    ([name, cell]) =>
      isNumeric(cell) && Number.isFinite(Number(cell)) && name !== 'step' && !except.includes(name),
  );
  return Object.fromEntries(figures.map(([name, cell]) => [name, Number(cell)]));
}
