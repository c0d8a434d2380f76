/** Saving may take about this share of a run's time. */
const SHARE = 0.05;
/** Each save of a run on a remote engine leaves a checkpoint on the server's disk. */
const REMOTE_PAUSE_MS = 300_000;

/** Says when a run under way is due to be saved: after every step, unless its steps are too quick for that to be cheap. */
export class SavePace {
  private dueAt = 0;

  get isDue(): boolean {
    return performance.now() >= this.dueAt;
  }

  /** A save has just ended, and took this long. */
  note(ms: number, isRemote = false): void {
    this.dueAt = performance.now() + Math.max(ms / SHARE, isRemote ? REMOTE_PAUSE_MS : 0);
  }
}
