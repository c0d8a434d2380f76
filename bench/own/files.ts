/** Seeded files of tasks and documents, of any size, for the benchmarks in Node and in the page. */
import { parquetWriteBuffer } from 'hyparquet-writer';
import Papa from 'papaparse';
import writeWorkbook from 'write-excel-file/universal';
import { Random } from '../../src/trace/random';
import { range } from '../../src/trace/statistics';

export const TASK_FORMATS = ['csv', 'tsv', 'xlsx', 'json', 'jsonl', 'parquet'] as const;
export type TaskFormat = (typeof TASK_FORMATS)[number];

export interface MadeFile {
  name: string;
  bytes: Uint8Array;
}

/** About as many different words as 100 MB of Wikipedia has. */
const VOCABULARY = 500_000;
const SYLLABLES = [...'bcdfghjklmnprstvwz'].flatMap((consonant) => [...'aeiou'].map((v) => consonant + v));
const DOCUMENT_BYTES = 100_000;

/** The commoner a word, the shorter. One in 200 has an accent, which takes the index's slower path. */
function wordOf(rank: number): string {
  let word = rank % 200 === 199 ? 'é' : '';
  for (let rest = rank; rest > 0; rest = Math.floor(rest / SYLLABLES.length))
    word += SYLLABLES[rest % SYLLABLES.length];
  return word + 'nrst'.slice(0, rank % 4);
}

let words: string[] | undefined;

/** By Zipf's law: a word's frequency is inverse to its rank. */
export function phrase(random: Random, length: number): string {
  const known = (words ??= range(VOCABULARY).map(wordOf));
  return range(length)
    .map(() => known[Math.floor(VOCABULARY ** random.uniform())])
    .join(' ');
}

const encoded = (text: string): Uint8Array => new TextEncoder().encode(text);

/** Each column is text. The first row is the header. */
export async function tableIn(format: TaskFormat, grid: string[][]): Promise<Uint8Array> {
  const [header, ...rows] = grid;
  if (format === 'xlsx') return new Uint8Array(await (await writeWorkbook(grid).toBlob()).arrayBuffer());
  if (format === 'parquet') {
    const columnData = header.map((name, at) => ({ name, data: rows.map((cells) => cells[at]) }));
    return new Uint8Array(parquetWriteBuffer({ columnData }));
  }
  if (format === 'csv' || format === 'tsv')
    return encoded(`${Papa.unparse(grid, { delimiter: format === 'csv' ? ',' : '\t' })}\r\n`);
  const records = rows.map((cells) => Object.fromEntries(header.map((name, at) => [name, cells[at]])));
  return encoded(
    format === 'json'
      ? JSON.stringify(records, null, 2)
      : records.map((record) => `${JSON.stringify(record)}\n`).join(''),
  );
}

/** Questions of about 200 characters, as long as GSM8K's, and all different. */
export async function taskFile(format: TaskFormat, count: number): Promise<MadeFile> {
  const random = new Random(['tasks']);
  const rows = range(count).map((at) => [
    `task-${at}`,
    `In case ${at}, ${phrase(random, random.integer(15, 45))}, "${phrase(random, 3)}"?`,
    phrase(random, 2),
  ]);
  return { name: `tasks.${format}`, bytes: await tableIn(format, [['id', 'question', 'answer'], ...rows]) };
}

/** Markdown files of 100 kB, with headings and paragraphs, that come to about `bytes`. */
export function* documentFiles(bytes: number): Generator<MadeFile> {
  for (const at of range(Math.ceil(bytes / DOCUMENT_BYTES))) {
    const random = new Random(['document', at]);
    const sentence = (): string => `${phrase(random, random.integer(8, 30))}.`;
    let text = `# ${phrase(random, 3)}\n\n`;
    while (text.length < DOCUMENT_BYTES) {
      if (random.uniform() < 0.2) text += `## ${phrase(random, 3)}\n\n`;
      text += `${range(random.integer(2, 8)).map(sentence).join(' ')}\n\n`;
    }
    yield { name: `document-${at}.md`, bytes: encoded(text) };
  }
}
