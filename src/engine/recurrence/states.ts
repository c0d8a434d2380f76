/**
 * A recurrent layer cannot start from any cached token, as attention can, but only from one whose state was saved. A
 * state is as large as thousands of keys, so there are few: at the end of each reply under way, and where paths fork.
 * A token that has none before it is reached by running its ancestors again, which gives the same bits.
 */
import type { Path, Row } from '../packing';
import type { Segment } from './walk';

/** What planning needs of the KV cache's tree. */
export interface Ancestry {
  idAt(slot: number): number;
  isFork(slot: number): boolean;
}

export interface PlannedPass {
  rows: Row[];
  segments: Segment[];
}

export class States {
  /** The state after each slot's token, counted from 1. The one that was used longest ago comes first. */
  private readonly bySlot = new Map<number, number>();

  constructor(readonly count: number) {}

  /** The slot is about to hold another token. */
  forget(slot: number): void {
    this.bySlot.delete(slot);
  }

  /**
   * Cuts `rows` into passes of up to `most`, with whatever has to run again before them. The states after `ends`, of
   * which there are fewer than `count`, are sure to be kept.
   */
  plan(tree: Ancestry, rows: readonly Row[], ends: readonly Row[], most: number): PlannedPass[] {
    const byPath = new Map<Path, Map<number, Row>>();
    for (const row of rows) byPath.set(row.path, (byPath.get(row.path) ?? new Map()).set(row.position, row));
    const stretches = [...byPath].map(([path, own]) => {
      const positions = [...own.keys()].sort((a, b) => a - b);
      const needs = [path[positions[0] - 1], path[this.startFor(path, positions[0]) - 1]];
      return { path, own, first: positions[0], last: positions.at(-1)!, needs };
    });
    const needed = new Map<number, number>();
    const count = (slots: number[], change: number): void =>
      slots.forEach((slot) => needed.set(slot, (needed.get(slot) ?? 0) + change));
    for (const { needs } of stretches) count(needs, 1);
    const kept = new Set(ends.map(({ path, position }) => path[position]));

    /** A state to save into. `source` is the one that has just been read, which usually serves no one else. */
    const vacate = (source: number | undefined, isVital: boolean): number => {
      const held = [...this.bySlot.keys()].filter((slot) => !kept.has(slot));
      const idle = held.filter((slot) => !needed.get(slot));
      const isSpent = idle.includes(source!) && !tree.isFork(source!);
      if (!isSpent && this.bySlot.size < this.count) return this.unused();
      const victim = isSpent ? source : (idle[0] ?? (isVital ? held[0] : undefined));
      const state = this.bySlot.get(victim!) ?? 0;
      this.bySlot.delete(victim!);
      return state;
    };

    const passes: PlannedPass[] = [{ rows: [], segments: [] }];
    for (const { path, own, first, last, needs } of stretches) {
      count(needs, -1);
      for (let position = this.startFor(path, first); position <= last;) {
        if (passes.at(-1)!.rows.length === most) passes.push({ rows: [], segments: [] });
        const pass = passes.at(-1)!;
        const source: number | undefined = path[position - 1];
        const segment = { first: pass.rows.length, end: 0, from: this.touch(source), to: 0 };
        for (; position <= last && !segment.to; position++) {
          const slot = path[position];
          segment.end = pass.rows.push(own.get(position) ?? { id: tree.idAt(slot), position, path });
          const isVital = kept.has(slot) || (pass.rows.length === most && position < last);
          if (!isVital && !needed.get(slot) && !tree.isFork(slot)) continue;
          segment.to = this.bySlot.get(slot) ?? vacate(source, isVital);
          if (segment.to) this.bySlot.set(slot, segment.to);
        }
        pass.segments.push(segment);
      }
    }
    return passes;
  }

  /** The position after the last saved state that comes before `position`. */
  private startFor(path: Path, position: number): number {
    while (position > 0 && !this.bySlot.has(path[position - 1])) position--;
    return position;
  }

  private touch(slot: number | undefined): number {
    const state = this.bySlot.get(slot!) ?? 0;
    if (this.bySlot.delete(slot!)) this.bySlot.set(slot!, state);
    return state;
  }

  private unused(): number {
    const used = new Set(this.bySlot.values());
    let state = 1;
    while (used.has(state)) state++;
    return state;
  }
}
