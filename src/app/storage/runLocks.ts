/** A run is open in one tab at a time, or each would save over the other's steps. The browser frees a closed tab's locks. */

/** After a reload, the old page's lock lingers for a moment. */
const PATIENCE_MS = 1500;

const releases = new Map<string, () => void>();

/** False when another tab has the run. Where there are no locks there is no storage to share either. */
export async function claimRun(id: string): Promise<boolean> {
  if (releases.has(id) || !navigator.locks) return true;
  return new Promise((claimed) => {
    const hold = (): Promise<void> =>
      new Promise((release) => {
        releases.set(id, release);
        claimed(true);
      });
    navigator.locks
      .request(`tessera-run-${id}`, { signal: AbortSignal.timeout(PATIENCE_MS) }, hold)
      .catch((error: Error) => claimed(error.name === 'SecurityError'));
  });
}

export function releaseRuns(isReleased: (id: string) => boolean): void {
  for (const [id, release] of releases) {
    if (!isReleased(id)) continue;
    releases.delete(id);
    release();
  }
}
