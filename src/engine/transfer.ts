/** Moves tensors between a checkpoint's layout and the device's. */
import { plainAxis } from './axes';
import type { Backend } from './backend';
import { FORMATS, type BlockType } from './formats';
import { BYTES, matrixOver, type FloatType, type Matrix, type Storage } from './matrix';
import { forEachRun, stacked, type Piece, type Plan } from './plans';
import { elementsOf, toFloat32, type Packed, type TensorSource, type Tensors } from './tensors';

/** A matrix on the device, with the plan that says which tensors are in it. */
export interface Placed {
  plan: Plan;
  matrix: Matrix;
}

/** Undefined if it has none, or if the device's layout would cut through them. */
function blocksOf({ name, shape, cols }: Piece, source: TensorSource): Packed | undefined {
  const packed = source.packed?.(name, shape);
  if (!packed || cols.padded !== cols.size) return undefined;
  const isWhole = (count: number): boolean => count % FORMATS[packed.type].values === 0;
  return packed.isArranged || cols.runs.every(({ from, to, length }) => [from, to, length].every(isWhole))
    ? packed
    : undefined;
}

/**
 * The matrices that hold a plan's frozen weights, in their file's types. That is one, unless its pieces are quantised in
 * different ways. Vectors are small, so kernels read them as f32 only.
 */
export function storedParts(plan: Plan, source: TensorSource): { plan: Plan; type: FloatType | BlockType }[] {
  const groups: { pieces: Piece[]; floats: Set<FloatType>; blocks?: BlockType }[] = [];
  for (const piece of plan.pieces) {
    const [float, blocks] = [source.check(piece.name, piece.shape), blocksOf(piece, source)?.type];
    if (groups.length === 0 || groups.at(-1)!.blocks !== blocks)
      groups.push({ pieces: [], floats: new Set(), blocks });
    groups.at(-1)!.pieces.push(piece);
    groups.at(-1)!.floats.add(piece.shape.length === 2 ? float : 'f32');
  }
  return groups.map(({ pieces, floats, blocks }) => ({
    plan: stacked(...pieces),
    type: blocks ?? (floats.size === 1 ? [...floats][0] : 'f32'),
  }));
}

/** A piece's values in the type of its matrix, and the piece as they are laid out. */
async function readPiece(
  piece: Piece,
  source: TensorSource,
  { dtype }: Matrix,
): Promise<[Piece, Uint8Array]> {
  const { name, shape, firstRow, rows, cols } = piece;
  const [float, packed] = [source.check(name, shape), blocksOf(piece, source)];
  if (packed?.type === dtype)
    return [
      packed.isArranged ? { ...piece, cols: plainAxis(cols.size) } : piece,
      await packed.rows(firstRow, rows.size),
    ];
  const bytes = await source.read(name, firstRow * cols.size, rows.size * cols.size);
  return [piece, dtype === 'f32' && float !== 'f32' ? new Uint8Array(toFloat32(bytes, float).buffer) : bytes];
}

export async function upload(
  backend: Backend,
  { plan, matrix }: Placed,
  source: TensorSource,
): Promise<void> {
  const read = await Promise.all(plan.pieces.map((piece) => readPiece(piece, source, matrix)));
  const size = BYTES[matrix.dtype];
  const padded = new Uint8Array(plan.rows * plan.cols * size);
  forEachRun(stacked(...read.map(([piece]) => piece)), (piece, inPiece, onDevice, length) =>
    padded.set(read[piece][1].subarray(inPiece * size, (inPiece + length) * size), onDevice * size),
  );
  backend.write(matrix, padded);
}

/** Reads f32 matrices back as tensors with a checkpoint's names and shapes. */
export async function download(backend: Backend, matrices: Placed[]): Promise<Tensors> {
  const tensors: Tensors = new Map();
  // A read-back can cost a GPU 10 ms, so matrices that share a storage are read together.
  let last: { storage: Storage; values: Float32Array } | undefined;
  for (const { plan, matrix } of matrices) {
    const { storage, offset } = matrix;
    if (last?.storage !== storage)
      last = { storage, values: await backend.read(matrixOver(storage, 1, storage.bytes / BYTES.f32)) };
    const padded = last.values.subarray(offset);
    const targets = plan.pieces.map(({ name, shape, firstRow, cols }) => {
      if (!tensors.has(name)) tensors.set(name, { shape, data: new Float32Array(elementsOf(shape)) });
      return tensors.get(name)!.data.subarray(firstRow * cols.size);
    });
    forEachRun(plan, (piece, inPiece, onDevice, length) =>
      targets[piece].set(padded.subarray(onDevice, onDevice + length), inPiece),
    );
  }
  return tensors;
}
