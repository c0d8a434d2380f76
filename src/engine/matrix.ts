import { FORMATS, type BlockType } from './formats';

export type FloatType = 'f32' | 'f16' | 'bf16';
/** A GPU's KV cache may be `b16`: four values of 15 bits with an exponent in common. It is five times as exact as f16. */
export type CacheType = 'f32' | 'b16';
export type DataType = FloatType | BlockType | CacheType | 'u32';

const BLOCK_BYTES = Object.entries(FORMATS).map(([type, { bytes, values }]) => [type, bytes / values]);

/** For each value. A row of blocks has a whole number of them. */
export const BYTES: Record<DataType, number> = {
  f32: 4,
  f16: 2,
  bf16: 2,
  b16: 2,
  u32: 4,
  ...Object.fromEntries(BLOCK_BYTES),
};

/** A block of a backend's memory. Only the backend that made it knows what is inside. */
export interface Storage {
  readonly bytes: number;
}

/** A row-major view of storage. `offset` and `stride` count elements. */
export interface Matrix {
  readonly storage: Storage;
  readonly dtype: DataType;
  readonly offset: number;
  readonly rows: number;
  readonly cols: number;
  readonly stride: number;
}

/** Every width on a device is padded with zeros to a multiple of this, so kernels need no ragged edge but rows. */
export const ALIGNMENT = 8;

export function roundUp(value: number, multiple: number): number {
  return Math.ceil(value / multiple) * multiple;
}

export function matrixOver(storage: Storage, rows: number, cols: number, dtype: DataType = 'f32'): Matrix {
  return { storage, dtype, offset: 0, rows, cols, stride: cols };
}

export function sliceRows(matrix: Matrix, first: number, count: number): Matrix {
  return { ...matrix, offset: matrix.offset + first * matrix.stride, rows: count };
}

export function sliceColumns(matrix: Matrix, first: number, count: number): Matrix {
  return { ...matrix, offset: matrix.offset + first, cols: count };
}

/** One row seen as `count` equal rows. */
export function repeatRow(row: Matrix, count: number): Matrix {
  return { ...row, rows: count, stride: 0 };
}
