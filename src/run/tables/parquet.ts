import { parquetMetadata, parquetReadObjects } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { Refusal } from '../../trace/refusal';
import { sum } from '../../trace/statistics';
import { checkRowCount, checkUnpackedSize, columnsOf, MOST_NESTING, rowOf, type Table } from './table';

/** Repeated values pack into almost nothing, so the size alone does not bound them. */
const MOST_VALUES = 50_000_000;
const FLOAT_DIGITS = 7;

export async function readParquet(path: string, bytes: Uint8Array): Promise<Table> {
  const file = new Uint8Array(bytes).buffer;
  const metadata = parquetMetadata(file);
  const chunks = metadata.row_groups.flatMap(({ columns }) =>
    columns.flatMap(({ meta_data }) => meta_data ?? []),
  );
  checkRowCount(path, Number(metadata.num_rows));
  checkUnpackedSize(path, sum(chunks.map((chunk) => Number(chunk.total_uncompressed_size))));
  if (sum(chunks.map((chunk) => Number(chunk.num_values))) > MOST_VALUES)
    throw new Refusal(
      `${path}: it is past the limit of 50 million values. Leave out some columns, or split it.`,
    );
  if (chunks.some((chunk) => chunk.path_in_schema.length > MOST_NESTING))
    throw new Refusal(`${path}: it is nested past the limit of ${MOST_NESTING} levels.`);

  const rows = (await parquetReadObjects({ file, metadata, compressors })).map((record, at) =>
    rowOf(`row ${at + 1}`, record),
  );
  // Widened to 64 bits, a 32-bit 0.1 would read 0.10000000149.
  const narrow = new Set(
    chunks.filter(({ type }) => type === 'FLOAT').map((chunk) => chunk.path_in_schema.join('.')),
  );
  for (const { cells } of rows)
    for (const name of narrow) {
      const value = cells.get(name);
      const short = typeof value === 'number' ? Number(value.toPrecision(FLOAT_DIGITS)) : NaN;
      if (Math.fround(short) === value) cells.set(name, short);
    }
  return { path, format: 'Parquet', columns: columnsOf(rows), rows, notes: [] };
}
