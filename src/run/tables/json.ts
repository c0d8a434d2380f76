/** JSON and JSON Lines, told apart by what is in the file and never by its name. */
import { messageOf, Refusal } from '../../trace/refusal';
import { range } from '../../trace/statistics';
import {
  checkRowCount,
  chooseSheet,
  columnsOf,
  isRecord,
  MOST_NESTING,
  rowOf,
  type Row,
  type Table,
  type TableOptions,
} from './table';
import { countLines } from './text';

/** Refuses deep nesting before the parser meets it, and turns the NaN and Infinity that Python writes into null. */
function vetted(path: string, text: string): string {
  const pieces: string[] = [];
  let [depth, from, isInString] = [0, 0, false];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (isInString) {
      if (character === '\\') at++;
      else isInString = character !== '"' && character !== '\n';
    } else if (character === '"') isInString = true;
    else if (character === ']' || character === '}') depth--;
    else if (character === '[' || character === '{') {
      // An object at the start of a line is a row, even after one that was cut short.
      depth =
        character === '{' && text[at - 1] === '\n' && depth < 8 && !/[:,[]/.test(text[at - 2])
          ? 1
          : depth + 1;
      if (depth > MOST_NESTING)
        throw new Refusal(
          `${path}, line ${countLines(text.slice(0, at)) + 1}: it is nested past the limit of ${MOST_NESTING} levels.`,
        );
    } else if (text.startsWith('NaN', at) || text.startsWith('Infinity', at)) {
      pieces.push(text.slice(from, text[at - 1] === '-' ? at - 1 : at), 'null');
      from = at + (character === 'N' ? 'NaN' : 'Infinity').length;
    }
  }
  return [...pieces, text.slice(from)].join('');
}

function attempt(text: string): { value?: unknown; error?: string } {
  try {
    return { value: JSON.parse(text) };
  } catch (error) {
    return { error: messageOf(error).replace(/\s+/g, ' ') };
  }
}

const tableOf = (path: string, format: string, rows: Row[]): Table => ({
  path,
  format,
  columns: columnsOf(rows),
  rows,
  notes: [],
});

function listed(path: string, items: unknown[]): Table {
  checkRowCount(path, items.length);
  return tableOf(
    path,
    'JSON',
    items.map((item, at) => rowOf(`item ${at + 1}`, item)),
  );
}

/** The rows of a table that was written by columns, as pandas, `datasets` and Weights & Biases can. */
function transposed(whole: Record<string, unknown>): unknown[] | undefined {
  const { columns, data } = whole;
  if (Array.isArray(columns) && Array.isArray(data) && data.every(Array.isArray))
    return data.map((cells) => Object.fromEntries(columns.map((name, at) => [name, cells[at]])));
  const entries = Object.entries(whole);
  const isColumn = (cells: unknown): boolean => Array.isArray(cells) || (isRecord(cells) && '0' in cells);
  if (entries.length < 2 || !entries.every(([, cells]) => isColumn(cells))) return undefined;
  const keys = Object.keys(entries[0][1]!);
  if (entries.some(([, cells]) => Object.keys(cells!).length !== keys.length)) return undefined;
  return keys.map((key) =>
    Object.fromEntries(entries.map(([name, cells]) => [name, (cells as Record<string, unknown>)[key]])),
  );
}

function wrapped(path: string, whole: Record<string, unknown>, options: TableOptions): Table {
  const lone = tableOf(path, 'JSON Lines', [rowOf('line 1', whole)]);
  const lists = Object.entries(whole).filter(([, items]) => Array.isArray(items) && isRecord(items[0]));
  const isRow = options.recognise(lone.columns) > 1;
  const byColumn = (isRow || lists.length === 0) && transposed(whole);
  if (byColumn) return listed(path, byColumn);
  if (isRow || lists.length === 0) return lone;
  return chooseSheet(
    path,
    new Map(lists.map(([name, items]) => [name, listed(path, items as unknown[])])),
    options,
  );
}

export function readJson(path: string, original: string, options: TableOptions): Table {
  const text = vetted(path, original);
  const whole = attempt(text);
  if (Array.isArray(whole.value)) return listed(path, whole.value);
  if (isRecord(whole.value)) return wrapped(path, whole.value, options);

  const opening = text.trimStart().split('\n', 2);
  if (!/^\{\s*"/.test(opening[0]) || (attempt(opening[0]).error && attempt(opening[1] ?? '').error)) {
    const position = /position (\d+)/.exec(whole.error!)?.[1];
    const line = position ? `, line ${countLines(text.slice(0, Number(position))) + 1}` : '';
    throw new Refusal(`${path}${line}: it is not valid JSON (${whole.error}).`);
  }
  checkRowCount(path, countLines(text));
  const lines = text.split('\n');
  const rows = range(lines.length).flatMap((at): Row[] => {
    if (!lines[at].trim()) return [];
    const [place, { value, error }] = [`line ${at + 1}`, attempt(lines[at])];
    return [
      error ? { place, cells: new Map(), fault: `it is not valid JSON (${error})` } : rowOf(place, value),
    ];
  });
  return tableOf(path, 'JSON Lines', rows);
}
