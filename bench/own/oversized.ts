/** A file just past each limit of the readers. */
import { strToU8, unzipSync, zipSync } from 'fflate';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { range } from '../../src/trace/statistics';
import { tableIn, type MadeFile } from './files';
import type { Kind } from './measure';

interface Oversized {
  /** As the refusal words it. */
  limit: string;
  kind: Kind;
  files(): Promise<MadeFile[]>;
}

const MIB = 2 ** 20;
const ROWS = 1_000_001;

const one = (
  limit: string,
  kind: Kind,
  name: string,
  make: () => string | Promise<Uint8Array>,
): Oversized => ({
  limit,
  kind,
  async files() {
    const made = await make();
    return [{ name, bytes: typeof made === 'string' ? new TextEncoder().encode(made) : made }];
  },
});

async function workbookWith(sheet: Uint8Array): Promise<Uint8Array> {
  const parts = unzipSync(await tableIn('xlsx', [['question', 'answer']]));
  return zipSync({ ...parts, 'xl/worksheets/sheet1.xml': sheet }, { level: 1 });
}

async function manyRows(): Promise<Uint8Array> {
  const columnData = ['question', 'answer'].map((name) => ({ name, data: Array(ROWS).fill('a') }));
  return new Uint8Array(parquetWriteBuffer({ columnData }));
}

const FAR_CELL =
  '<worksheet><sheetData><row r="9999"><c r="XFD9999"><v>1</v></c></row></sheetData></worksheet>';
const longSheet = (): string =>
  `<worksheet><sheetData>${range(ROWS + 100)
    .map((at) => `<row r="${at + 1}"><c r="A${at + 1}"><v>1</v></c></row>`)
    .join('')}</sheetData></worksheet>`;
const RECORD = '{"question":"a","answer":"b"}';

export const OVERSIZED: Oversized[] = [
  one('128 MiB', 'tasks', 'large.csv', () => 'a,b\n'.repeat(33 * MIB)),
  one('a million rows', 'tasks', 'long.csv', () => `question,answer\n${'a,b\n'.repeat(ROWS)}`),
  one('a million rows', 'tasks', 'long.jsonl', () => `${RECORD}\n`.repeat(ROWS)),
  one('a million rows', 'tasks', 'long.json', () => `[${'{},'.repeat(40 * ROWS)}{}]`),
  one('a million rows', 'tasks', 'long.parquet', manyRows),
  one('16,384 columns', 'tasks', 'wide.csv', () => `question,answer${',x'.repeat(MIB)}\na,b\n`),
  one('a million rows', 'tasks', 'long.xlsx', () => workbookWith(strToU8(longSheet()))),
  one('20 million cells', 'tasks', 'commas.csv', () => `question,answer\n${','.repeat(100 * MIB)}`),
  one('20 million cells', 'tasks', 'zeros.json', () => `[[${'0,'.repeat(50 * MIB)}0]]`),
  one('64 levels', 'tasks', 'deep.json', () => '['.repeat(100 * MIB)),
  one('400 MiB', 'tasks', 'packed.xlsx', () => workbookWith(new Uint8Array(401 * MIB).fill(32))),
  one('20 million cells', 'tasks', 'sparse.xlsx', () => workbookWith(strToU8(FAR_CELL))),
  one('70 MB', 'tasks', 'wordy.csv', () => `question,answer\n${`${'a '.repeat(400)},b\n`.repeat(100_000)}`),
  one('200 MiB', 'documents', 'large.txt', () => 'a'.repeat(201 * MIB)),
  one('2 million passages', 'documents', 'short.md', () => '# a\nb\n'.repeat(2 * ROWS)),
  one('4 million different words', 'documents', 'numbers.txt', () => range(4 * ROWS).join(' ')),
];
