/** Putting a run into the worker: a new one, a saved one, or this one again after its device has gone. */
import { proxy, type Remote } from 'comlink';
import { isOnHub } from '../../models/names';
import { hasInputs, inputKinds, inputsOf, RECIPES, specOf } from '../../run/registry';
import { messageOf } from '../../trace/refusal';
import { mcpChoice, useMcp } from '../own/mcpStore';
import { recallSettings, rememberSettings } from '../storage/settingsMemory';
import type { Advanced, OnActivity, OpenedRun } from '../worker/messages';
import type { RunHost } from '../worker/trainer.worker';
import {
  abandonSaves,
  adopt,
  differ,
  forgoUnsaved,
  hasUnsavedWork,
  markUnsaved,
  newRunId,
  save,
  trySaving,
  type Slot,
} from './autosave';
import { addRuns, comparedRunOf } from './compareStore';
import { refreshLearnt, showProgress, takeLearnt } from './learnt';
import { askBeforeLosing } from './leaving';
import { loadPanels } from './methodViews';
import { tellFailure } from './noticeStore';
import { load } from './playhead';
import { waitsForPlay } from './runState';
import {
  addEvaluation,
  addStep,
  clearRun,
  countLoss,
  failWith,
  pauseWith,
  setActivity,
  setChoice,
  showOpened,
  useRun,
  type RunChoice,
} from './runStore';
import { connectionFor, servedIn } from './serverStore';
import {
  closeTrainer,
  currency,
  currentTrainer,
  enqueue,
  suitedTrainer,
  supersede,
  trainerSuits,
} from './trainerLink';
import { showTrace, useView } from './viewStore';

/** The slot of the run on screen. The worker's may still be an earlier one. */
let shownSlot: Slot | undefined;

/** False while a reloaded tab is still finding its run, and while a recording is shown. */
export const hasRun = (): boolean => shownSlot !== undefined;

// A change of setting is saved as a step is: at once if the run is at rest, and otherwise with its next save.
useRun.subscribe(({ settings, pending, status, traces }, before) => {
  if (!shownSlot) return;
  shownSlot.settings = settings;
  if (pending !== before.pending) rememberSettings('pending', shownSlot.id, pending);
  if (settings === before.settings && status === before.status) return;
  const { saved } = shownSlot;
  if (!saved || !traces.length || status === 'failed') return;
  const hasChanged = settings !== before.settings && differ(settings, before.settings);
  if (!hasChanged && !differ(settings, saved.settings)) return;
  markUnsaved();
  rememberSettings('unsaved', shownSlot.id, settings);
  if (status === 'paused') void trySaving();
});

// A run is saved from its first step. Until then only its address outlasts a reload, and that holds no files.
askBeforeLosing(() => {
  const run = useRun.getState();
  const { model, startingAdapter, teacherModel } = run;
  const hasFiles = (model && !isOnHub(model.name)) || startingAdapter || teacherModel || hasInputs(run);
  return shownSlot && !shownSlot.saved && !!hasFiles && 'the files that you chose for this run';
});

useMcp.subscribe(() => void currentTrainer()?.remote.allowMcp(mcpChoice()));

function dropTrainer(): void {
  closeTrainer();
  abandonSaves();
}

function stop(error: string): void {
  supersede();
  failWith(error);
  useView.setState({ editing: false });
}

function crashed(error: string): void {
  dropTrainer();
  stop(error);
}

/** Has the worker do what is due next, and shows it. It gives nothing when nothing was due. */
export async function advanceRun(isCurrent: () => boolean, mayStep = false): Promise<Advanced | undefined> {
  const next = await currentTrainer()!.remote.advance(useRun.getState().settings, mayStep);
  if (!next || !isCurrent()) return undefined;
  if ('taken' in next || next.evaluation.step > 0) markUnsaved();
  takeLearnt(next.learnt);
  if ('taken' in next) addStep(next.taken.trace, next.taken.memory);
  else addEvaluation(next.evaluation);
  return next;
}

/** `goOn` takes up the work that a lost device cut short. */
export async function handleError(error: unknown, goOn?: () => void): Promise<void> {
  const isCurrent = currency();
  const health = await currentTrainer()?.remote.health();
  if (!isCurrent()) return;
  showProgress();
  const { losses, traces } = useRun.getState();
  if (health?.fault === 'lost') {
    dropTrainer();
    countLoss();
    // A browser bars a site that keeps losing its device.
    if (losses > 0) return stop('the GPU device was lost again, so it is not asked for a third time.');
    resume({
      backendChoice: 'webgpu',
      notice:
        'The GPU device was lost. The run went back to its last saved step, and now gives the GPU shorter jobs.',
    });
    return goOn?.();
  }
  if (health?.fault || (error as Error).name !== 'Refusal') return crashed(messageOf(error));
  if (health?.isWhole && traces.length > 0) {
    await refreshLearnt();
    await trySaving();
    if (isCurrent()) pauseWith(messageOf(error));
    return;
  }
  // A step that failed halfway must not be saved over the last whole one.
  forgoUnsaved();
  stop(messageOf(error));
}

function open(remote: Remote<RunHost>, { name, saved }: Slot, tell: OnActivity): Promise<OpenedRun> {
  const state = useRun.getState();
  const connection = connectionFor(state);
  void remote.allowMcp(mcpChoice());
  if (saved)
    return remote.restore(name, saved.file, state.settings, connection, state.teacherModel, proxy(tell));
  return remote.start(specOf(state), connection, state.startingAdapter, state.teacherModel, proxy(tell));
}

/** Takes the run off the screen. */
function clear(slot: Slot | undefined, next: RunChoice): void {
  supersede();
  shownSlot = slot;
  load();
  // The old trace goes too, since its weights do and nothing in it could be measured.
  useView.setState({ trace: undefined, replayAt: undefined, editing: false });
  showProgress();
  clearRun(next, !!slot?.saved);
}

/** Its curves go to Compare. Files that the user loaded for its method stay under Runs, even at step 0, unless `next` has them too. */
function putAway(next: RunChoice): void {
  const run = useRun.getState();
  addRuns(comparedRunOf(run));
  const after = { ...run, ...next };
  const dropsFiles = inputKinds().some(([key]) => run[key] && run[key] !== after[key]);
  if (dropsFiles && !shownSlot?.saved && run.traces.length > 0 && run.status !== 'failed') markUnsaved();
}

/** The run is no longer on screen, so a failure is told to the whole page. */
const saveLastRun = (): Promise<void> =>
  save().catch((error: unknown) =>
    tellFailure(`The last run’s latest steps were not saved: ${messageOf(error)}`),
  );

/** Leaves the page with no live run. The last is saved, and its worker closed. */
export function standDown(): void {
  putAway(inputsOf({}));
  clear(undefined, {});
  if (!hasUnsavedWork()) closeTrainer();
  enqueue(async (isCurrent) => {
    await saveLastRun();
    if (!isCurrent()) return;
    adopt();
    dropTrainer();
  }, handleError);
}

function begin(slot: Slot, next: RunChoice): void {
  clear(slot, next);
  const panels = loadPanels(useRun.getState());
  // The work below may never come to wait for them.
  panels.catch(() => undefined);
  // A worker that is of no more use need not finish its step, unless it has steps to save.
  if (!trainerSuits(useRun.getState()) && !hasUnsavedWork()) closeTrainer();

  enqueue(async (isCurrent) => {
    await saveLastRun();
    if (!isCurrent()) return;
    adopt(slot);
    const remote = await suitedTrainer(crashed);
    if (!isCurrent()) return;
    const opened = await open(remote, slot, (activity) => isCurrent() && setActivity(activity));
    await panels;
    if (!isCurrent()) return;
    const isNews = (step: number): boolean => isCurrent() && step > useRun.getState().steps.length;
    void remote.watchSteps(
      proxy((progress: unknown, step: number) => isNews(step) && showProgress(progress)),
    );
    showOpened(opened);
    showTrace(opened.traces.at(-1)!, true);
    if (!waitsForPlay(useRun.getState())) await advanceRun(isCurrent);
  }, handleError);
}

/** Starts a run from step 0. The one under way stays among the saved runs, and its curves go to Compare. */
export function startAfresh(next: RunChoice): void {
  putAway(next);
  const spec = specOf({ ...useRun.getState(), ...next });
  const name = `${RECIPES[spec.recipe].title}, seed ${spec.settings.seed}`;
  const slot = { id: newRunId(), name, settings: spec.settings };
  begin(slot, { ...next, adapter: undefined, teacher: undefined, server: servedIn(spec) });
}

export function openSaved(slot: Slot, next: RunChoice): void {
  putAway(next);
  const settings = { ...slot.settings, ...recallSettings('unsaved', slot.id) };
  begin(slot, { ...next, settings, pending: recallSettings('pending', slot.id) });
}

/** The run on screen again, from its latest save, in a new worker if need be. */
export function resume(next: RunChoice = {}): void {
  if (shownSlot) begin(shownSlot, { pending: useRun.getState().pending, ...next });
  else setChoice(next);
}
