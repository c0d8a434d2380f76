/** How one dimension of a checkpoint's tensor lies on a device: cut into runs, which may move, with zeros between them. */
import { range, sum } from '../trace/statistics';
import { ALIGNMENT, roundUp } from './matrix';

export interface Run {
  /** In the checkpoint, and on the device. */
  from: number;
  to: number;
  length: number;
}

export interface Axis {
  size: number;
  padded: number;
  runs: Run[];
}

export const plainAxis = (size: number, padded = roundUp(size, ALIGNMENT)): Axis => ({
  size,
  padded,
  runs: [{ from: 0, to: 0, length: size }],
});

/** The parts follow one another in the checkpoint. On the device they are in the `order` of these indices. */
export function joined(parts: Axis[], order = range(parts.length)): Axis {
  const before = (some: Axis[], field: 'size' | 'padded'): number => sum(some.map((part) => part[field]));
  const runs: Run[] = [];
  parts.forEach((part, index) => {
    const from = before(parts.slice(0, index), 'size');
    const to = before(
      order.slice(0, order.indexOf(index)).map((each) => parts[each]),
      'padded',
    );
    for (const run of part.runs) {
      const [last, next] = [runs.at(-1), { from: from + run.from, to: to + run.to, length: run.length }];
      if (last && last.from + last.length === next.from && last.to + last.length === next.to)
        last.length += next.length;
      else if (next.length > 0) runs.push(next);
    }
  });
  return { size: before(parts, 'size'), padded: before(parts, 'padded'), runs };
}

export const repeated = (axis: Axis, count: number, order?: number[]): Axis =>
  joined(new Array<Axis>(count).fill(axis), order);
