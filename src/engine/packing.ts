/** The tokens of a pass as the kernels read them: end to end, with no padding. */
import { TOKEN, TOKEN_WIDTH } from './backend';

/** The slots of the KV cache that hold a sequence, by position. Sequences that open alike have those slots in common. */
export type Path = number[];

/** One token on its way through the layers. */
export interface Row {
  id: number;
  position: number;
  path: Path;
  /** Whether it takes the decoding kernels. */
  isDecoded?: boolean;
  /** For training, as in `TOKEN`. */
  readersEnd?: number;
}

export function encodeRows(rows: readonly Row[]): {
  tokens: Uint32Array;
  paths: Uint32Array;
  pathCount: number;
} {
  const starts = new Map<Path, number>();
  const tokens = new Uint32Array(rows.length * TOKEN_WIDTH);
  let end = 0;
  rows.forEach(({ id, position, path, readersEnd = 0 }, row) => {
    if (!starts.has(path)) {
      starts.set(path, end);
      end += path.length;
    }
    const at = row * TOKEN_WIDTH;
    tokens[at + TOKEN.id] = id;
    tokens[at + TOKEN.position] = position;
    tokens[at + TOKEN.slot] = path[position];
    tokens[at + TOKEN.path] = starts.get(path)!;
    tokens[at + TOKEN.readersEnd] = readersEnd;
  });
  const paths = new Uint32Array(end);
  for (const [path, start] of starts) paths.set(path, start);
  return { tokens, paths, pathCount: starts.size };
}

export function commonLength(a: readonly number[], b: readonly number[]): number {
  const most = Math.min(a.length, b.length);
  let length = 0;
  while (length < most && a[length] === b[length]) length++;
  return length;
}

/** Dictionary order, which puts sequences that open alike side by side. */
export function byIds(a: readonly number[], b: readonly number[]): number {
  const at = commonLength(a, b);
  return (a[at] ?? -1) - (b[at] ?? -1);
}

/** The (to, from) pairs for `scatterRows` that send row i to `destinations[i]`. */
export function scatterPairs(destinations: readonly number[]): Uint32Array {
  const pairs = new Uint32Array(2 * destinations.length);
  [...destinations.keys()]
    .sort((a, b) => destinations[a] - destinations[b])
    .forEach((from, at) => {
      pairs[2 * at] = destinations[from];
      pairs[2 * at + 1] = from;
    });
  return pairs;
}
