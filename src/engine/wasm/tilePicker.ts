/**
 * Which tile suits a product's inner loop depends on the processor and on the runtime's compiler. All give the same
 * bits, so the first large products of a session try each in turn, and the fastest is kept.
 */

export interface Tile {
  rows: 4 | 5;
  /** Two panels at a time, and not one. */
  isWide: boolean;
}

export const TILES: readonly Tile[] = [
  { rows: 4, isWide: false },
  { rows: 5, isWide: false },
  { rows: 5, isWide: true },
];

/** Timers are coarse, so a round of one tile adds up this much time. */
const ROUND_MS = 4;
/** The first rounds run code that the runtime has not optimised yet. */
const ROUNDS = 12;
/** A tile has to be this much faster than a plainer one, so that noise seldom decides. */
const CLEAR_WIN = 1.02;

export class TilePicker {
  private readonly trials = TILES.map((tile) => ({ tile, work: 0, ms: 0, rounds: 0, bestRate: 0 }));
  private turn = 0;

  constructor(
    private chosen?: Tile,
    private readonly now = (): number => performance.now(),
  ) {}

  /** `work` is the product's multiply-adds, or 0 for one whose shape would say little about a tile. */
  run(work: number, product: (tile: Tile) => void): void {
    if (this.chosen || work === 0) return product(this.fastest);
    const trial = this.trials[this.turn];
    const started = this.now();
    product(trial.tile);
    trial.work += work;
    trial.ms += this.now() - started;
    if (trial.ms < ROUND_MS) return;
    trial.bestRate = Math.max(trial.bestRate, trial.work / trial.ms);
    trial.work = trial.ms = 0;
    this.turn = (this.turn + 1) % TILES.length;
    if (++trial.rounds === ROUNDS && this.turn === 0) this.chosen = this.fastest;
  }

  /** So far. */
  get fastest(): Tile {
    return (
      this.chosen ??
      this.trials.reduce((best, next) => (next.bestRate > CLEAR_WIN * best.bestRate ? next : best)).tile
    );
  }
}
