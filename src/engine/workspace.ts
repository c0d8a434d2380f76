import type { Backend } from './backend';
import { BYTES, matrixOver, roundUp, type DataType, type Matrix, type Storage } from './matrix';

/** Rows are reserved in coarse steps, so that batches of varying size soon stop allocating. */
export function reservedRows(rows: number): number {
  return rows > 1024 ? roundUp(rows, 1024) : Math.max(64, 2 ** Math.ceil(Math.log2(rows)));
}

/** Named scratch matrices that are kept and reused. A matrix that has to grow loses its contents. */
export class Workspace {
  private readonly storages = new Map<string, Storage>();

  /** Every matrix gets room for `leastRows` from the start, and so never grows while passes stay within that. */
  constructor(
    private readonly backend: Backend,
    public leastRows = 0,
  ) {}

  matrix(
    name: string,
    rows: number,
    cols: number,
    dtype: DataType = 'f32',
    leastRows = this.leastRows,
  ): Matrix {
    const rowBytes = cols * BYTES[dtype];
    let storage = this.storages.get(name);
    if (!storage || storage.bytes < rows * rowBytes) {
      if (storage) this.backend.release(storage);
      this.storages.delete(name);
      const roomy = Math.min(
        reservedRows(Math.max(rows, leastRows)) * rowBytes,
        this.backend.maxStorageBytes,
      );
      storage = this.backend.allocate(Math.max(roomy, rows * rowBytes));
      this.storages.set(name, storage);
    }
    return matrixOver(storage, rows, cols, dtype);
  }

  upload(name: string, data: Float32Array | Uint32Array, cols: number, leastRows?: number): Matrix {
    const dtype = data instanceof Uint32Array ? 'u32' : 'f32';
    const matrix = this.matrix(name, data.length / cols, cols, dtype, leastRows);
    this.backend.write(matrix, data);
    return matrix;
  }

  /** One row of one value, written once. The first call must not be within work that is recorded. */
  constant(name: string, cols: number, value: number): Matrix {
    if (this.storages.has(name)) return this.matrix(name, 1, cols);
    return this.upload(name, new Float32Array(cols).fill(value), cols, 0);
  }

  release(): void {
    for (const storage of this.storages.values()) this.backend.release(storage);
    this.storages.clear();
  }
}
