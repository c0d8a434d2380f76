/** Putting a run into the worker: a new one, a saved one, or this one again after its device has gone. */
import { proxy, type Remote } from 'comlink';
import type { Round } from '../../methods/combee/round';
import { RECIPES } from '../../run/recipes';
import { specOf } from '../../run/spec';
import { messageOf } from '../../trace/refusal';
import type { OnActivity, OpenedRun, Trainer } from '../worker/trainer.worker';
import { abandonSaves, adopt, hasUnsavedWork, markUnsaved, newRunId, save, type Slot } from './autosave';
import { addRuns, comparedRunOf } from './compareStore';
import { load } from './playhead';
import { refreshCombee, showLive } from './roundStore';
import { isUnderWay, useRun, waitsForPlay, type RunState } from './runStore';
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

type Next = Partial<RunState>;

/** The slot of the run on screen. The worker's may still be an earlier one. */
let shownSlot: Slot | undefined;

/** False while a reloaded tab is still finding its run, and while a recording is shown. */
export const hasRun = (): boolean => shownSlot !== undefined;

function dropTrainer(): void {
  closeTrainer();
  abandonSaves();
}

function stop(error: string): void {
  supersede();
  useRun.setState({ status: 'failed', error, activity: undefined });
  useView.setState({ editing: false });
}

function crashed(error: string): void {
  dropTrainer();
  stop(error);
}

export async function evaluateIfDue(isCurrent: () => boolean): Promise<void> {
  const evaluation = await currentTrainer()!.remote.evaluateIfDue(useRun.getState().settings.steps);
  if (!evaluation || !isCurrent()) return;
  useRun.setState(({ evaluations }) => ({ evaluations: [...evaluations, evaluation] }));
  if (evaluation.step > 0) markUnsaved();
  await refreshCombee();
}

/** `goOn` takes up the work that a lost device cut short. */
export async function handleError(error: unknown, goOn?: () => void): Promise<void> {
  const isCurrent = currency();
  const health = await currentTrainer()?.remote.health();
  if (!isCurrent()) return;
  showLive();
  const { losses, traces } = useRun.getState();
  if (health?.fault === 'lost') {
    dropTrainer();
    useRun.setState({ losses: losses + 1 });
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
    await refreshCombee();
    await save().catch(() => undefined);
    if (isCurrent()) useRun.setState({ status: 'paused', error: messageOf(error), sweep: undefined });
    return;
  }
  // A step that failed halfway must not be saved over the last whole one.
  markUnsaved(false);
  stop(messageOf(error));
}

function open(remote: Remote<Trainer>, { name, file }: Slot, tell: OnActivity): Promise<OpenedRun> {
  const state = useRun.getState();
  const connection = connectionFor(state);
  if (file) return remote.restore(name, file, state.settings, connection, state.teacherModel, proxy(tell));
  return remote.start(specOf(state), connection, state.startingAdapter, state.teacherModel, proxy(tell));
}

/** Takes the run off the screen. */
function clear(slot: Slot | undefined, next: Next): void {
  supersede();
  shownSlot = slot;
  load();
  // The old trace goes too, since its weights do and nothing in it could be measured.
  useView.setState({ trace: undefined, replayAt: undefined, editing: false });
  showLive();
  const blank = {
    combee: undefined,
    error: undefined,
    notice: undefined,
    activity: undefined,
    memory: undefined,
    stepSeconds: undefined,
    sweep: undefined,
    recording: undefined,
  };
  useRun.setState({
    ...blank,
    pending: {},
    steps: [],
    evaluations: [],
    traces: [],
    pins: [],
    ...next,
    isReopened: !!slot?.file,
    status: 'loading',
  });
}

/** Leaves the page with no live run. The last is saved, and its worker closed. */
export function standDown(): void {
  addRuns(comparedRunOf(useRun.getState()));
  clear(undefined, {});
  if (!hasUnsavedWork()) closeTrainer();
  enqueue(async (isCurrent) => {
    await save().catch(() => undefined);
    if (!isCurrent()) return;
    adopt();
    dropTrainer();
  }, handleError);
}

function begin(slot: Slot, next: Next): void {
  clear(slot, next);
  // A worker that is of no more use need not finish its step, unless it has steps to save.
  if (!trainerSuits(useRun.getState()) && !hasUnsavedWork()) closeTrainer();

  enqueue(async (isCurrent) => {
    await save().catch(() => undefined);
    if (!isCurrent()) return;
    adopt(slot);
    const remote = await suitedTrainer(crashed);
    if (!isCurrent()) return;
    const opened = await open(remote, slot, (activity) => isCurrent() && useRun.setState({ activity }));
    if (!isCurrent()) return;
    if (opened.combee) void remote.watchRounds(proxy((round: Round) => isCurrent() && showLive(round)));
    // Play may have been pressed meanwhile, and its steps are next in line.
    useRun.setState((run) => ({
      ...opened,
      activity: undefined,
      status: isUnderWay(run) ? run.status : 'paused',
    }));
    showTrace(opened.traces.at(-1)!, true);
    if (!waitsForPlay(useRun.getState())) await evaluateIfDue(isCurrent);
  }, handleError);
}

/** Starts a run from step 0. The one under way stays among the saved runs, and its curves go to Compare. */
export function startAfresh(next: Next): void {
  addRuns(comparedRunOf(useRun.getState()));
  const spec = specOf({ ...useRun.getState(), ...next });
  const slot = { id: newRunId(), name: `${RECIPES[spec.recipe].title}, seed ${spec.settings.seed}` };
  begin(slot, { ...next, adapter: undefined, teacher: undefined, server: servedIn(spec) });
}

export function openSaved(slot: Slot, next: Next): void {
  addRuns(comparedRunOf(useRun.getState()));
  begin(slot, next);
}

/** The run on screen again, from its latest save, in a new worker if need be. */
export function resume(next: Next = {}): void {
  if (shownSlot) begin(shownSlot, { pending: useRun.getState().pending, ...next });
  else useRun.setState(next);
}
