/**
 * Which tokens the KV cache holds. Each slot is a node of a tree, and the way to it from the root spells its prefix.
 * A token's keys and values depend on that prefix and the weights alone, so every sequence that passes through a node
 * can use it: the rollouts of a group, prompts with one opening, and the next turn of a session.
 */
import type { Path, Row } from './packing';
import type { States } from './recurrence/states';
import type { Weights } from './weights';

const NONE = -1;

/**
 * The id by which the tree knows a token that takes the decoding kernels. They round differently, so such a token must
 * not stand in for one of a prompt: a result would then depend on what happened to be in the cache.
 */
export const asDecoded = (id: number): number => ~id;

export class PrefixTree {
  /** By slot. The children of a node are a linked list. */
  private readonly ids: Int32Array;
  private readonly firstChild: Int32Array;
  private readonly nextSibling: Int32Array;
  /** Each set of weights has a tree of its own. This is the first slot at position 0. */
  private readonly roots = new Map<Weights, number>();
  private readonly isUsed: Uint8Array;
  /** No slot below this is free. */
  private cursor = 0;
  free: number;

  constructor(
    readonly slots: number,
    /** For a model with recurrent layers. */
    readonly states?: States,
  ) {
    [this.ids, this.firstChild, this.nextSibling] = [0, 1, 2].map(() => new Int32Array(slots));
    this.isUsed = new Uint8Array(slots);
    this.free = slots;
  }

  /** The path of as much of `ids` as is held. */
  find(weights: Weights, ids: readonly number[]): Path {
    const path: Path = [];
    for (const id of ids) {
      const slot = this.next(weights, path, id);
      if (slot === NONE) break;
      path.push(slot);
    }
    return path;
  }

  /** Lengthens `path` by one token. Returns true if that took a new slot, which the caller must then fill. */
  extend(weights: Weights, path: Path, id: number): boolean {
    const held = this.next(weights, path, id);
    if (held !== NONE) {
      path.push(held);
      return false;
    }
    this.settle(weights, path, id, this.lend());
    return true;
  }

  /** A slot for a token that is not known yet. It must be settled or taken back before the tree is used again. */
  lend(): number {
    const slot = (this.cursor = this.isUsed.indexOf(0, this.cursor));
    if (slot === NONE) throw new RangeError('The KV cache is full.');
    this.use(slot);
    this.firstChild[slot] = NONE;
    this.states?.forget(slot);
    return slot;
  }

  /** Lengthens `path` by the token in a lent slot, or by an equal one that is held already. */
  settle(weights: Weights, path: Path, id: number, slot: number): void {
    const held = this.next(weights, path, id);
    if (held === NONE) {
      this.ids[slot] = id;
      this.link(weights, path.at(-1), slot);
    } else this.takeBack(slot);
    path.push(held === NONE ? slot : held);
  }

  takeBack(slot: number): void {
    this.isUsed[slot] = 0;
    this.cursor = Math.min(this.cursor, slot);
    this.free++;
  }

  idAt(slot: number): number {
    return this.ids[slot];
  }

  isFork(slot: number): boolean {
    return this.firstChild[slot] !== NONE && this.nextSibling[this.firstChild[slot]] !== NONE;
  }

  /** Frees every slot but those on these paths. */
  keepOnly(weights: Weights, paths: readonly Path[]): void {
    this.roots.clear();
    this.isUsed.fill(0);
    [this.cursor, this.free] = [0, this.slots];
    for (const path of paths)
      path.forEach((slot, position) => {
        if (this.isUsed[slot]) return;
        this.use(slot);
        this.link(weights, path[position - 1], slot);
      });
  }

  private next(weights: Weights, path: Path, id: number): number {
    let slot = this.firstBelow(weights, path.at(-1));
    while (slot !== NONE && this.ids[slot] !== id) slot = this.nextSibling[slot];
    return slot;
  }

  private firstBelow(weights: Weights, parent: number | undefined): number {
    return parent === undefined ? (this.roots.get(weights) ?? NONE) : this.firstChild[parent];
  }

  private link(weights: Weights, parent: number | undefined, slot: number): void {
    this.nextSibling[slot] = this.firstBelow(weights, parent);
    this.firstChild[slot] = NONE;
    if (parent === undefined) this.roots.set(weights, slot);
    else this.firstChild[parent] = slot;
  }

  private use(slot: number): void {
    this.isUsed[slot] = 1;
    this.free--;
  }
}

/** The tokens that must go through the layers next, each once however many sequences need it. */
export class Batch {
  /** A token comes after those before it in its sequence. */
  readonly rows: Row[] = [];
  /** For each prediction, the row that it is made from. */
  readonly wanted: Row[] = [];
  private readonly rowAt = new Map<number, Row>();

  constructor(
    readonly tree: PrefixTree,
    readonly weights: Weights,
  ) {}

  /** Lengthens `path` to cover `ids`, and adds the tokens that the cache lacks. */
  add(path: Path, ids: readonly number[]): void {
    for (let position = path.length; position < ids.length; position++)
      if (this.tree.extend(this.weights, path, ids[position])) this.rowFor(path, ids, position);
  }

  /** Asks for the prediction after a token. The cache has only keys and values, so one that it holds runs again. */
  want(path: Path, ids: readonly number[], position: number): void {
    this.wanted.push(this.rowAt.get(path[position]) ?? this.rowFor(path, ids, position));
  }

  private rowFor(path: Path, ids: readonly number[], position: number): Row {
    const isDecoded = ids[position] < 0;
    const row = { id: isDecoded ? ~ids[position] : ids[position], position, path, isDecoded };
    this.rows.push(row);
    this.rowAt.set(path[position], row);
    return row;
  }
}
