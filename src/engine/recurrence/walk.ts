/** Turns the segments of a pass into the table that the kernels follow. */
import { range } from '../../trace/statistics';
import type { Row } from '../packing';
import type { Workspace } from '../workspace';
import { SEGMENT, SEGMENT_WIDTH, type Walk } from './kernels';

export type Segment = Record<Exclude<keyof typeof SEGMENT, 'shares'>, number> & { shares?: boolean };

/** Segments that touch one state, even by way of others, keep their order. */
function strandsOf(segments: Segment[]): Segment[][] {
  const leaders = range(segments.length);
  const leaderOf = (index: number): number => {
    while (leaders[index] !== index) index = leaders[index] = leaders[leaders[index]];
    return index;
  };
  const toucher = new Map<number, number>();
  segments.forEach(({ from, to }, index) => {
    for (const state of [from, to].filter(Boolean)) {
      leaders[leaderOf(toucher.get(state) ?? index)] = leaderOf(index);
      toucher.set(state, index);
    }
  });
  const strands = new Map<number, Segment[]>();
  segments.forEach((segment, index) => {
    const leader = leaderOf(index);
    if (!strands.has(leader)) strands.set(leader, []);
    strands.get(leader)!.push(segment);
  });
  return [...strands.values()];
}

export function uploadWalk(workspace: Workspace, segments: Segment[]): Walk {
  const strands = strandsOf(segments);
  let end = strands.length;
  const headings = strands.map(({ length }): Segment => ({
    first: end,
    end: (end += length),
    from: 0,
    to: 0,
  }));
  const table = new Uint32Array(end * SEGMENT_WIDTH);
  [...headings, ...strands.flat()].forEach((segment, row) => {
    for (const [field, column] of Object.entries(SEGMENT))
      table[row * SEGMENT_WIDTH + column] = Number(segment[field as keyof Segment] ?? 0);
  });
  return {
    table: workspace.upload('walk', table, SEGMENT_WIDTH, 2 * workspace.leastRows),
    strands: strands.length,
  };
}

/** For a training pass, whose rows are trees in depth-first order. A state is saved at each fork on the way down. */
export function trainingSegments(rows: readonly Row[]): Segment[] {
  const parentOf = (row: number): number | undefined => rows[row].path[rows[row].position - 1];
  const children = new Map<number | undefined, number>();
  for (const row of rows.keys()) children.set(parentOf(row), (children.get(parentOf(row)) ?? 0) + 1);

  const segments: Segment[] = [];
  const stateAfter = new Map<number | undefined, number>();
  for (let first = 0, last = 0; first < rows.length; first = ++last) {
    while (children.get(last) === 1) last++;
    const parent = parentOf(first);
    const from = stateAfter.get(parent) ?? 0;
    const to = children.has(last) ? from + 1 : 0;
    stateAfter.set(last, to);
    const shares = parent !== undefined && rows[first].readersEnd! < rows[parent].readersEnd!;
    segments.push({ first, end: last + 1, from, to, shares });
  }
  return segments;
}
