/** From a sheet's cells to a table: which row is the header, and what lies above it. */
import { Refusal } from '../../trace/refusal';
import { checkRowCount, isBlank, some, type Row, type Table, type TableOptions } from './table';

export type Grid = readonly (readonly unknown[])[];

/** A header is looked for among this many rows that are not empty. */
export const OPENING_ROWS = 50;
const MOST_COLUMNS = 16_384;

const filledIn = (cells: readonly unknown[]): number => cells.filter((cell) => !isBlank(cell)).length;
const namesIn = (cells: readonly unknown[]): string[] => cells.map((cell) => String(cell ?? '').trim());

/** The first row that names two wanted columns. Failing that, the first that is as full as most are. */
export function findHeader(grid: Grid, { recognise }: TableOptions): number {
  const opening: number[] = [];
  for (let at = 0; at < grid.length && opening.length < OPENING_ROWS; at++)
    if (filledIn(grid[at])) opening.push(at);
  const widths = opening.map((at) => filledIn(grid[at])).sort((a, b) => a - b);
  const usual = widths[widths.length >> 1];
  const isKnown = (at: number, least: number): boolean =>
    filledIn(grid[at]) > 1 && recognise(namesIn(grid[at])) >= least;
  return (
    opening.find((at) => isKnown(at, 2)) ??
    opening.find((at) => isKnown(at, 1) || filledIn(grid[at]) >= usual) ??
    -1
  );
}

/** A second "answer" becomes "answer (2)". */
function distinct(names: string[]): string[] {
  const seen = new Map<string, number>();
  return names.map((name, at) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return name ? (count > 1 ? `${name} (${count})` : name) : `column ${at + 1}`;
  });
}

export function tableOfGrid(path: string, format: string, grid: Grid, options: TableOptions): Table {
  const headerAt = options.isHeadless ? -1 : findHeader(grid, options);
  const header = headerAt < 0 ? (grid.find(filledIn) ?? []).map(() => '') : namesIn(grid[headerAt]);
  if (header.length > MOST_COLUMNS)
    throw new Refusal(`${path}: it is past the limit of ${MOST_COLUMNS} columns.`);
  const columns = distinct(header);
  const [rows, above, repeats]: [Row[], string[], string[]] = [[], [], []];
  grid.forEach((cells, at) => {
    const place = `row ${at + 1}`;
    if (at === headerAt || cells.every(isBlank)) return;
    if (at < headerAt) return void above.push(place);
    if (header.every((name, column) => name === String(cells[column] ?? '').trim()))
      return void repeats.push(place);
    const row: Row = {
      place,
      cells: new Map(cells.slice(0, columns.length).map((cell, column) => [columns[column], cell])),
    };
    if (!cells.slice(columns.length).every(isBlank))
      row.fault = `it has ${cells.length} cells for ${columns.length} columns. If a cell holds the separator, put it in quotes`;
    rows.push(row);
  });
  checkRowCount(path, rows.length);
  const notes = [
    above.length > 0 && `Left out, as above the header in row ${headerAt + 1}: ${some(above)}.`,
    repeats.length > 0 && `Left out, as the header again: ${some(repeats)}.`,
    headerAt >= 0 &&
      !above.length &&
      options.recognise(columns) === 0 &&
      `Row ${headerAt + 1} was taken for the header.`,
  ];
  return { path, format, columns, rows, notes: notes.filter((note) => note !== false) };
}
