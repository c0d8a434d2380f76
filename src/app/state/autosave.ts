/** Saves the run that the worker holds. */
import pLimit from 'p-limit';
import { create } from 'zustand';
import { SavePace } from '../../run/savePace';
import type { SettingKey, Settings } from '../../run/spec';
import { messageOf } from '../../trace/refusal';
import { claimRun, releaseRuns } from '../storage/runLocks';
import { rememberSettings } from '../storage/settingsMemory';
import { remember } from '../storage/tabMemory';
import { askBeforeLosing } from './leaving';
import { shelve, useLibrary } from './libraryStore';
import { useRun } from './runStore';
import { currentTrainer } from './trainerLink';
import { useView } from './viewStore';

/** One run's place among the saved ones. */
export interface Slot {
  id: string;
  name: string;
  /** Those of its next step, which the worker hears of only with that step. */
  settings: Settings;
  /** Its latest save. The run goes on from here if the device is lost, whether or not storage took it. */
  saved?: { file: Blob; settings: Settings };
}

interface SavingState {
  /** Counts what has happened to the run. */
  edits: number;
  /** How many of those have reached the shelf. */
  savedEdits: number;
  /** Those of the open run's latest save. */
  savedSettings?: Settings;
  /** Why the latest save failed, or lacks the newest settings. */
  failure?: string;
}

export const OPEN_RUN = 'open-run';

export const useSaving = create<SavingState>(() => ({ edits: 0, savedEdits: 0 }));

let slot: Slot | undefined;
let inTurn = pLimit(1);
let pace = new SavePace();

export const newRunId = (): string => crypto.getRandomValues(new Uint32Array(3)).join('-');

export const hasUnsavedWork = ({ edits, savedEdits } = useSaving.getState()): boolean => edits > savedEdits;

export const differ = (a: Settings, b: Settings): boolean =>
  (Object.keys(a) as SettingKey[]).some((key) => a[key] !== b[key]);

export const markUnsaved = (): void => useSaving.setState(({ edits }) => ({ edits: edits + 1 }));

/** For work that cannot or must not be saved. */
export const forgoUnsaved = (): void => useSaving.setState(({ edits }) => ({ savedEdits: edits }));

/** From now on the worker's run is this one, or none, and other tabs may have the last. */
export function adopt(next?: Slot): void {
  [slot, pace] = [next, new SavePace()];
  forgoUnsaved();
  useSaving.setState({ savedSettings: next?.saved?.settings, failure: undefined });
  // A run that is held only here stays locked, or it could later be saved over another tab's newer steps.
  releaseRuns((id) => id !== next?.id && !useLibrary.getState().unstored[id]);
  remember(OPEN_RUN, next?.saved && next.id);
  useLibrary.setState({ openId: next?.id });
}

/** A visitor to a page that embeds Tessera has not asked for a saved run. */
const savesRuns = (): boolean => !useView.getState().embedded;

async function saveNow(): Promise<void> {
  const [own, trainer, { edits }] = [slot, currentTrainer(), useSaving.getState()];
  if (!hasUnsavedWork() || !own || !trainer || !savesRuns()) return;
  const wanted = own.settings;
  const { file, settings, refusal, listing, ms } = await trainer.remote.save(wanted);
  const started = performance.now();
  own.saved = { file, settings };
  // Only a new run has no lock yet, and no other tab knows of it.
  await claimRun(own.id);
  await shelve({ ...listing, id: own.id, name: own.name, savedAt: Date.now(), bytes: file.size }, file);
  pace.note(ms + performance.now() - started, !!useRun.getState().engine);
  if (own !== slot) return;
  if (own.settings === wanted) rememberSettings('unsaved', own.id, {});
  remember(OPEN_RUN, own.id);
  useSaving.setState(({ savedEdits }) => ({
    savedEdits: Math.max(savedEdits, edits),
    savedSettings: settings,
    failure:
      refusal && `The run is saved with its earlier settings, since it cannot go on with these: ${refusal}`,
  }));
}

/** Saves happen in turn, so an older one never lands on a newer. */
export function save(): Promise<void> {
  const result = inTurn(saveNow);
  result.catch((error: unknown) => useSaving.setState({ failure: `Not saved: ${messageOf(error)}` }));
  return result;
}

/** A failure shows in `useSaving`. */
export const trySaving = (): Promise<void> => save().catch(() => undefined);

export async function saveIfDue(): Promise<void> {
  if (pace.isDue) await save();
}

/** A call to a worker that has been closed never returns, so later saves must not wait for it. */
export function abandonSaves(): void {
  forgoUnsaved();
  inTurn = pLimit(1);
}

export function saveWhenLeaving(): void {
  // The browser may freeze or drop a hidden tab.
  document.addEventListener('visibilitychange', () => document.hidden && void trySaving());
  addEventListener('beforeunload', () => void trySaving());
  askBeforeLosing(() => savesRuns() && hasUnsavedWork() && 'the run’s latest steps');
  askBeforeLosing(
    () => Object.keys(useLibrary.getState().unstored).length > 0 && 'a run that is held only in this tab',
  );
}
