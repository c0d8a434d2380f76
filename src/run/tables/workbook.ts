import { strFromU8, unzipSync, zipSync } from 'fflate';
import readWorkbook from 'read-excel-file/universal';
import { Refusal } from '../../trace/refusal';
import { OPENING_ROWS, tableOfGrid } from './grid';
import { joinedSheets, replaceSheet, slicesOf, type Parts } from './sheetSlices';
import { shownCell, showsIn, withoutNoise, withShownCells } from './shownCells';
import {
  checkCellCount,
  checkRowCount,
  checkUnpackedSize,
  chooseSheet,
  type Table,
  type TableOptions,
} from './table';

/** A row or a cell, unless it is empty and so has only a style. */
const FILLED = /\sr=["']([A-Z]*)(\d+)["'][^<>]*(?<!\/)>/g;

/** The library makes a cell for every place up to the last, however few are filled. */
function areaOf(path: string, sheet: string): number {
  let [rows, columns] = [0, 0];
  for (const [, letters, row] of sheet.matchAll(FILLED)) {
    let column = 0;
    for (const letter of letters) column = 26 * column + letter.charCodeAt(0) - 64;
    if (column) [rows, columns] = [Math.max(rows, Number(row)), Math.max(columns, column)];
  }
  checkRowCount(path, rows - OPENING_ROWS);
  return rows * columns;
}

function partsOf(path: string, bytes: Uint8Array): Parts {
  const isWanted = ({ name }: { name: string }): boolean => /\.(xml|rels)$/.test(name);
  let unpacked = 0;
  unzipSync(bytes, {
    // This pass only measures.
    filter(part) {
      if (isWanted(part)) checkUnpackedSize(path, (unpacked += part.originalSize));
      return false;
    },
  });
  const parts = unzipSync(bytes, { filter: isWanted });
  if (parts['xl/workbook.xml']) return parts;
  throw new Refusal(`${path}: it is a zip, and not an xlsx workbook. Unpack it, or save it as xlsx or CSV.`);
}

export async function readXlsx(path: string, bytes: Uint8Array, options: TableOptions): Promise<Table> {
  const parts = partsOf(path, bytes);
  const shows = showsIn(strFromU8(parts['xl/styles.xml'] ?? new Uint8Array()));
  let cells = 0;
  for (const name of Object.keys(parts).filter((each) => /worksheets\/.*\.xml$/.test(each))) {
    const sheet = strFromU8(parts[name]);
    checkCellCount(path, (cells += areaOf(path, sheet)));
    const shown = withShownCells(sheet, shows);
    const slices = slicesOf(shown);
    if (slices[0] !== sheet) replaceSheet(parts, name, slices);
  }

  // The library gets only what has been measured.
  const sheets = await readWorkbook(zipSync(parts, { level: 0 }).buffer as ArrayBuffer, {
    trim: false,
    parseNumber: (text) => withoutNoise(Number(text)),
  });
  const tables = [...joinedSheets(sheets)].map(([sheet, data]) => {
    const grid = data.map((row) => row.map(shownCell));
    return [sheet, tableOfGrid(path, 'xlsx', grid, options)] as const;
  });
  return chooseSheet(path, new Map(tables.filter(([, { rows }]) => rows.length)), options);
}
