import { strFromU8, unzipSync, zipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { Refusal } from '../../trace/refusal';
import { tableOfGrid } from './grid';
import { checkUnpackedSize, chooseSheet, type Table, type TableOptions } from './table';

/** The reader makes a cell for every place up to the last, however few are filled. */
const MOST_CELLS = 30_000_000;
/** Excel keeps no more, and stores noise beyond them. */
const DIGITS = 15;
/** A percentage, or a number with leading zeros. */
const DRESSED_NUMBER = /<xf [^>]*numFmtId="(9|10)"|formatCode="(00+|[^"]*%)"/;

function checkArea(path: string, sheet: string): void {
  let [rows, columns] = [0, 0];
  for (const [, letters, row] of sheet.matchAll(/ r="([A-Z]*)(\d+)"/g)) {
    rows = Math.max(rows, Number(row));
    columns = Math.max(
      columns,
      [...letters].reduce((count, letter) => 26 * count + letter.charCodeAt(0) - 64, 0),
    );
  }
  if (rows * columns > MOST_CELLS || rows > 2 ** 20)
    throw new Refusal(
      `${path}: a sheet spans ${rows} rows and ${columns} columns, past the limit of 30 million cells.`,
    );
}

export async function readXlsx(path: string, bytes: Uint8Array, options: TableOptions): Promise<Table> {
  let unpacked = 0;
  const parts = unzipSync(bytes, {
    filter({ name, originalSize }) {
      const isWanted = /\.(xml|rels)$/.test(name);
      if (isWanted) checkUnpackedSize(path, (unpacked += originalSize));
      return isWanted;
    },
  });
  if (!parts['xl/workbook.xml'])
    throw new Refusal(
      `${path}: it is a zip, and not an xlsx workbook. Unpack it, or save it as xlsx or CSV.`,
    );
  for (const name of Object.keys(parts))
    if (name.includes('worksheets/')) checkArea(path, strFromU8(parts[name], true));

  // The reader gets only what has been measured.
  const sheets = await readWorkbook(new Blob([zipSync(parts, { level: 0 }) as BlobPart]), {
    trim: false,
    parseNumber: (text) => Number(Number(text).toPrecision(DIGITS)),
  });
  const tables = sheets.map(({ sheet, data }) => [sheet, tableOfGrid(path, 'xlsx', data, options)] as const);
  const table = chooseSheet(path, new Map(tables.filter(([, { rows }]) => rows.length)), options);
  if (DRESSED_NUMBER.test(strFromU8(parts['xl/styles.xml'] ?? new Uint8Array())))
    table.notes.push(
      'A number is read without its format: 50% as 0.5, and 007 as 7. To keep it as shown, make the cell text.',
    );
  return table;
}
