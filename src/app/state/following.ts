/** Which step the panels show as a run goes on, and how training waits for the reader. */
import type { ShownStep } from '../worker/shownStep';
import { windOnTo } from './playhead';
import { replay } from './replay';
import { useRun } from './runStore';
import { FULL_SPEED, PACES, showTrace, useView } from './viewStore';

const TYPICAL_SESSIONS = 10;
const POLL_MS = 50;

/** Replays the newest step, and then any that has arrived meanwhile. */
export async function follow(): Promise<void> {
  for (;;) {
    const { following, trace, replayAt } = useView.getState();
    const newest = useRun.getState().traces.at(-1);
    if (!following || !newest || newest === trace || replayAt !== undefined) return;
    showTrace(newest, true);
    await replay();
  }
}

export function followNewest(): void {
  useView.setState({ following: true, replayAt: undefined });
  void follow();
}

/** If that step is no longer kept, the next one that is, in the direction of travel. */
export function showStep(step: number): void {
  windOnTo(step);
  const { traces } = useRun.getState();
  const isBack = step < (useView.getState().trace?.metrics.step ?? 0);
  const trace = isBack
    ? (traces.findLast(({ metrics }) => metrics.step <= step) ?? traces[0])
    : (traces.find(({ metrics }) => metrics.step >= step) ?? traces.at(-1));
  if (trace) showTrace(trace, false);
}

/** The kept step before or after the shown one. */
export const moveInTimeline = (by: 1 | -1): void =>
  showStep((useView.getState().trace?.metrics.step ?? 0) + by);

/** Below full speed a step waits for its replay, or for about as long when the view is held on something else. */
function isHeldBack(trace: ShownStep, since: number): boolean {
  const { speed, following, replayAt, trace: shown } = useView.getState();
  // A hidden tab's timers are throttled, and nobody is watching it.
  if (useRun.getState().status !== 'playing' || speed === FULL_SPEED || document.hidden) return false;
  return following
    ? shown !== trace || replayAt !== undefined
    : performance.now() - since < TYPICAL_SESSIONS * PACES[speed];
}

export async function keepPace(trace: ShownStep, isCurrent: () => boolean): Promise<void> {
  const since = performance.now();
  while (isCurrent() && isHeldBack(trace, since))
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
}
