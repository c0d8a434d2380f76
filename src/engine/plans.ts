/** Which of a checkpoint's tensors make up one matrix on a device. Padding gets a zero gradient, so it stays zero. */
import { sum } from '../trace/statistics';
import { plainAxis, type Axis } from './axes';

/** A checkpoint tensor, or for the vocabulary some of its rows. */
export interface Piece {
  name: string;
  /** Of the whole tensor in the checkpoint. */
  shape: number[];
  firstRow: number;
  rows: Axis;
  cols: Axis;
}

/** One matrix on the device: its pieces, laid end to end. */
export interface Plan {
  rows: number;
  cols: number;
  pieces: Piece[];
}

export interface LinearPlan {
  weight: Plan;
  bias?: Plan;
}

export function matrixPiece(name: string, rows: Axis, cols: Axis): Piece {
  return { name, shape: [rows.size, cols.size], firstRow: 0, rows, cols };
}

export function vectorPiece(name: string, cols: Axis): Piece {
  return { name, shape: [cols.size], firstRow: 0, rows: plainAxis(1, 1), cols };
}

export function stacked(...pieces: Piece[]): Plan {
  return { rows: sum(pieces.map(({ rows }) => rows.padded)), cols: pieces[0].cols.padded, pieces };
}

/** Projections of one input are stacked into one matrix. */
export function linearPlan(
  prefix: string,
  outputs: Record<string, Axis>,
  input: Axis,
  hasBias: boolean,
): LinearPlan {
  const modules = Object.entries(outputs);
  const weight = stacked(
    ...modules.map(([name, axis]) => matrixPiece(`${prefix}.${name}.weight`, axis, input)),
  );
  const biases = modules.map(([name, axis]) => vectorPiece(`${prefix}.${name}.bias`, axis));
  return { weight, bias: hasBias ? { rows: 1, cols: weight.rows, pieces: biases } : undefined };
}

/** Calls `visit` for each unbroken run of a plan, with its place in the piece's own values and on the device. */
export function forEachRun(
  plan: Plan,
  visit: (piece: number, inPiece: number, onDevice: number, length: number) => void,
): void {
  let pieceStart = 0;
  plan.pieces.forEach(({ rows, cols }, piece) => {
    for (const down of rows.runs)
      for (let row = 0; row < down.length; row++)
        for (const { from, to, length } of cols.runs)
          visit(
            piece,
            (down.from + row) * cols.size + from,
            pieceStart + (down.to + row) * cols.padded + to,
            length,
          );
    pieceStart += rows.padded * cols.padded;
  });
}
