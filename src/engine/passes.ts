/** Cuts tokens that are to be run for their predictions into passes through the layers. */
import { range } from '../trace/statistics';
import type { Matrix } from './matrix';
import type { Row } from './packing';
import type { Batch } from './prefixTree';
import type { Segment } from './recurrence/walk';

/** Tokens to run for their predictions. */
export interface Inference extends Pick<Batch, 'weights' | 'tree' | 'rows' | 'wanted'> {
  /** With this, their ids are rows of this softmax, which only the GPU has seen. */
  chosen?: Matrix;
  /** Whether each wanted token will be followed by another. */
  goesOn?: boolean;
}

/** The decoding kernels need scratch for each token, and a GPU is full by this many. */
export const MOST_DECODED = 256;

interface InferencePass {
  rows: Row[];
  /** How many of the first rows go through the last layer. */
  outputs: number;
  segments?: Segment[];
}

const cut = (rows: Row[], size: number): Row[][] =>
  range(Math.ceil(rows.length / size)).map((pass) => rows.slice(pass * size, (pass + 1) * size));

export function passesOf({ tree, rows, wanted, goesOn }: Inference, most: number): InferencePass[] {
  if (tree.states)
    return tree.states
      .plan(tree, rows, goesOn ? wanted : [], most)
      .map((pass) => ({ ...pass, outputs: pass.rows.length }));
  const isWanted = new Set(wanted);
  // Within a pass the order is free. The wanted rows go first, so that the last layer can leave out the others.
  const read = cut(
    rows.filter(({ isDecoded }) => !isDecoded),
    most,
  ).map((inPass) => {
    const leading = inPass.filter((row) => isWanted.has(row));
    return { rows: [...leading, ...inPass.filter((row) => !isWanted.has(row))], outputs: leading.length };
  });
  // A decoded token never comes before another kind on its path, so those go last.
  const decoded = cut(
    rows.filter(({ isDecoded }) => isDecoded),
    Math.min(most, MOST_DECODED),
  );
  return [...read, ...decoded.map((inPass) => ({ rows: inPass, outputs: inPass.length }))];
}
