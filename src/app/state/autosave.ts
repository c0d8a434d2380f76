/** Saves the run that the worker holds. */
import { SavePace } from '../../run/savePace';
import { claimRun, releaseRuns } from '../storage/runLocks';
import { remember } from '../storage/tabMemory';
import { shelve, useLibrary } from './libraryStore';
import { currentTrainer } from './trainerLink';
import { useView } from './viewStore';

/** One run's place among the saved ones. */
export interface Slot {
  id: string;
  name: string;
  /** Its latest save. The run goes on from here if the device is lost, whether or not storage took it. */
  file?: Blob;
}

export const OPEN_RUN = 'open-run';

let slot: Slot | undefined;
let isDirty = false;
let saving: Promise<void> = Promise.resolve();
let pace = new SavePace();

export const newRunId = (): string => crypto.getRandomValues(new Uint32Array(3)).join('-');

export const hasUnsavedWork = (): boolean => isDirty;

export function markUnsaved(unsaved = true): void {
  isDirty = unsaved;
}

/** From now on the worker's run is this one, or none, and other tabs may have the last. */
export function adopt(next?: Slot): void {
  [slot, isDirty, pace] = [next, false, new SavePace()];
  // A run that is held only here stays locked, or it could later be saved over another tab's newer steps.
  releaseRuns((id) => id !== next?.id && !useLibrary.getState().unstored[id]);
  remember(OPEN_RUN, next?.file && next.id);
  useLibrary.setState({ openId: next?.id });
}

async function saveNow(): Promise<void> {
  const [own, trainer] = [slot, currentTrainer()];
  // A visitor to a page that embeds Tessera has not asked for a saved run.
  if (!isDirty || !own || !trainer || useView.getState().embedded) return;
  const { file, listing, ms } = await trainer.remote.save();
  const started = performance.now();
  [own.file, isDirty] = [file, false];
  // Only a new run has no lock yet, and no other tab knows of it.
  await claimRun(own.id);
  await shelve({ ...listing, id: own.id, name: own.name, savedAt: Date.now(), bytes: file.size }, file);
  pace.note(ms + performance.now() - started);
  if (own === slot) remember(OPEN_RUN, own.id);
}

/** Saves happen in turn, so an older one never lands on a newer. */
export function save(): Promise<void> {
  const result = saving.then(saveNow);
  saving = result.catch(() => undefined);
  return result;
}

export async function saveIfDue(): Promise<void> {
  if (pace.isDue) await save();
}

/** A call to a worker that has been closed never returns, so later saves must not wait for it. */
export function abandonSaves(): void {
  [isDirty, saving] = [false, Promise.resolve()];
}

export function saveWhenLeaving(): void {
  // The browser may freeze or drop a hidden tab.
  document.addEventListener('visibilitychange', () => document.hidden && void save().catch(() => undefined));
  addEventListener('beforeunload', (event) => {
    if (Object.keys(useLibrary.getState().unstored).length > 0) event.preventDefault();
  });
}
