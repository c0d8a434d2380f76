/** A newcomer starts with a few panels. Once the full instrument is asked for, this browser opens on that. */
import { z } from 'zod';
import { create } from 'zustand';
import { FIRST_RECIPE } from '../../methods';
import { isOwn } from '../../run/spec';
import { useLesson } from '../lessons/lessonStore';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { recall, remember } from '../storage/tabMemory';

const KEY = 'tessera-view';
const IN_TAB = 'first-view';

function hasChosenFull(): boolean {
  try {
    return localStorage.getItem(KEY) === 'full';
  } catch {
    return false;
  }
}

// Someone's link is to what they saw. The tab's own address, after a reload, is not.
const useWanted = create<boolean>(
  () => !hasChosenFull() && (!location.hash || !!recall(IN_TAB, z.boolean())),
);
remember(IN_TAB, useWanted.getState());

export const wantsFirstView = useWanted.getState;

export function wantFirstView(isWanted: boolean): void {
  useWanted.setState(isWanted, true);
  remember(IN_TAB, isWanted);
}

export function chooseFirstView(isWanted: boolean): void {
  wantFirstView(isWanted);
  try {
    localStorage.setItem(KEY, isWanted ? 'first' : 'full');
  } catch {
    // It then lasts as long as the tab.
  }
}

/** Its words are those of the run that the page opens on. */
export function useSuitsFirstView(): boolean {
  const isPlain = useRun(
    (run) => run.recipe === FIRST_RECIPE && !run.model && !run.server && !run.recording && !isOwn(run),
  );
  const isTraining = useView((view) => view.page === 'Training');
  return useLesson(({ place }) => !place) && isPlain && isTraining;
}

export function useIsFirstView(): boolean {
  const isWanted = useWanted();
  return useSuitsFirstView() && isWanted;
}
