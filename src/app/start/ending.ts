/** A run that has learnt its task ends on groups with no signal, just when its reader stops to look. */
import { tellingSpot } from '../../lessons/story';
import { trainsWeights } from '../../run/registry';
import { useLesson } from '../lessons/lessonStore';
import { isFinished, isUnderWay } from '../state/runState';
import { useRun } from '../state/runStore';
import { select, showTrace, useView, type Place } from '../state/viewStore';
import type { ShownStep } from '../worker/shownStep';
import { wantsFirstView } from './firstView';

let told: Place | undefined;

/** Whether the reader, and not the page, made the selection. */
export function hasReaderChosen(): boolean {
  const { following, selected } = useView.getState();
  return !following && selected !== told;
}

export function showTellingSession(): void {
  const spot = tellingSpot(useRun.getState().traces);
  if (!spot) return;
  showTrace(spot.trace as ShownStep, false, spot.group);
  select((told = { rollout: spot.rollout, path: spot.path }));
}

export function endOnSignal(): void {
  useRun.subscribe((run, before) => {
    if (!isUnderWay(before) || run.status !== 'paused' || !isFinished(run) || !trainsWeights(run)) return;
    // A reader who has chosen something is left with it, and a lesson makes its own choices.
    if (!useView.getState().following || useLesson.getState().place) return;
    if (wantsFirstView() || run.steps.at(-1)?.signal === 0) showTellingSession();
  });
}
