/** What the header and the settings do: play, pause, step, reset, and the choices that start another run. */
import { FIRST_RECIPE } from '../../methods';
import type { BackendChoice } from '../../run/backends';
import { checkSpec } from '../../run/checks';
import { defaultsFor } from '../../run/own/defaults';
import { checkProblem } from '../../run/own/problem';
import { recipesFor, servedSettingsFor, settingsFor } from '../../run/recipes';
import { inputsOf, RECIPES, specOf, trainsWeights } from '../../run/registry';
import { remoteSettingsFor } from '../../run/remote';
import { isAllOnServer } from '../../run/roles';
import { fixedKeys, pickSettings, settingKeys, SETTINGS } from '../../run/settings';
import {
  isOwn,
  problemOf,
  type Problem,
  type RecipeName,
  type SettingKey,
  type Settings,
} from '../../run/spec';
import { settingsWithoutTeacher, settingsWithTeacher, teacherSource } from '../../run/teacher';
import { Refusal } from '../../trace/refusal';
import type { ShownStep } from '../worker/shownStep';
import type { FolderFiles } from '../worker/source';
import { markUnsaved, save, saveIfDue } from './autosave';
import { follow, followNewest, keepPace } from './following';
import { showProgress } from './learnt';
import { advanceRun, handleError, hasRun, resume, startAfresh } from './lifecycle';
import { playRecording, rewindRecording } from './recordings';
import { passesVetting } from './replacing';
import { hasWork, isFinished, isUnderWay, showsRealRecording, type RunState } from './runState';
import { setChoice, setPinned, setStatus, setSweep, useRun, type RunChoice } from './runStore';
import { servedIn, setServer, type ServerChoice } from './serverStore';
import { currency, currentTrainer, enqueue } from './trainerLink';
import { useView } from './viewStore';

/** Starts the run again, with any pending settings. */
export const reset = (): void => (useRun.getState().recording ? rewindRecording() : restart({}));

/** Starts the run of which a recording is shown. */
export function goLive(): void {
  if (showsRealRecording(useRun.getState())) useView.setState({ page: 'Your tasks' });
  else restart({});
}

export function restart(change: RunChoice): void {
  const state = useRun.getState();
  if (showsRealRecording(state)) return chooseBuiltInTasks();
  const { recipe, settings, pending, model } = state;
  const next = { ...settings, ...pending, seed: firstSeedOf(state) };
  // The defaults of some settings depend on those that need a restart. They follow, unless the user has chosen a value.
  const leading = fixedKeys().filter((key) => !(key in (RECIPES[recipe].levels?.hard ?? {})));
  const [was, now] = [settings, next].map((each) => {
    const fixed = pickSettings(each, leading);
    return settingsFor(recipe, !model, { ...defaultsFor(problemOf(state), recipe, fixed), ...fixed });
  });
  const following = settingKeys().filter((key) => !leading.includes(key) && next[key] === was[key]);
  startAfresh({ ...change, settings: { ...next, ...pickSettings(now, following) } });
}

type Choice = Partial<Pick<RunState, 'recipe' | 'model' | 'startingAdapter'>>;

/**
 * With the settings that suit it. The seed and the memory budget are the user's own, and stay.
 * So do the user's tasks, if this recipe and model can play them.
 */
function suited(change: Choice, wanted: Problem): RunChoice {
  const state = useRun.getState();
  const { recipe, model, startingAdapter } = { ...state, ...change };
  const isServed = isAllOnServer({
    recipe,
    server: servedIn({ recipe, settings: settingsFor(recipe, !model) }),
  });
  const engine = model?.servedAs ? { model: model.servedAs } : undefined;
  const canRead = !!model || isServed;
  const problem = problemOf(canRead && recipesFor(wanted).includes(recipe) ? wanted : {});
  const own: Partial<Settings> = {
    ...defaultsFor(problem, recipe),
    seed: firstSeedOf(state),
    'train.memoryGB': state.settings['train.memoryGB'],
    ...(isOwn(problem) && { 'tasks.heldOutShare': heldOutShareOf(state) }),
    ...(startingAdapter && { 'train.mode': 'lora' }),
    ...(engine && remoteSettingsFor(recipe)),
  };
  const settings = isServed ? servedSettingsFor(recipe, own) : settingsFor(recipe, !model, own);
  const notice =
    isOwn(wanted) && !canRead
      ? 'Pocket cannot read the wording of your tasks, so this run has the built-in ones.'
      : undefined;
  const unsuited = { grid: undefined, teacherModel: undefined, ...inputsOf({}) };
  return { ...change, ...unsuited, ...problem, engine, settings, notice };
}

const startSuited = (change: Choice): void => startAfresh(suited(change, useRun.getState()));

/** Whether the run that `next` describes may take the place of this one. Refuses a folder that does not suit it. */
function mayStart(next: RunChoice): Promise<boolean> {
  const run = { ...useRun.getState(), adapter: undefined, teacher: undefined, ...next };
  const spec = { ...specOf(run), server: servedIn(run) };
  return passesVetting({ spec, model: run.model, adapter: run.startingAdapter, teacher: run.teacherModel });
}

async function startVetted(change: Choice): Promise<void> {
  if (await mayStart(suited(change, useRun.getState()))) startSuited(change);
}

/** Refuses what could not start, and then leaves the run as it is. False if the user backs out. */
export async function chooseProblem(
  problem: Problem,
  recipe: RecipeName,
  model?: FolderFiles,
): Promise<boolean> {
  const next = suited({ recipe, model, startingAdapter: undefined }, problem);
  if (!isOwn(next))
    throw new Refusal('Pocket cannot read the wording of your tasks. Choose a pretrained model.');
  const spec = specOf({ ...useRun.getState(), ...next });
  checkProblem({ ...spec, server: servedIn(spec) });
  if (!(await mayStart(next))) return false;
  startAfresh(next);
  return true;
}

/** On Pocket and the built-in tasks, with the recipe's settings but for `overrides`. Refuses those that do not suit it. */
export function startRecipe(recipe: RecipeName, overrides: Partial<Settings>): void {
  const settings = settingsFor(recipe, true, overrides);
  checkSpec({ recipe, settings });
  startAfresh({ ...suited({ recipe, model: undefined, startingAdapter: undefined }, {}), settings });
}

export const chooseBuiltInTasks = (): void => startAfresh(suited({}, {}));

export const chooseRecipe = (recipe: RecipeName): void =>
  startSuited({ recipe, ...(!trainsWeights({ recipe }) && { startingAdapter: undefined }) });

/** `recommended` takes the place only of the recipe that the page opened on. */
export function chooseModel(model?: FolderFiles, recommended?: RecipeName): Promise<void> {
  const state = useRun.getState();
  const isUnchosen = state.recipe === FIRST_RECIPE && !state.model && !state.server && !isOwn(state);
  return startVetted({
    model,
    startingAdapter: undefined,
    recipe: (isUnchosen && recommended) || state.recipe,
  });
}

export const chooseAdapter = (startingAdapter?: FolderFiles): Promise<void> =>
  startVetted({ startingAdapter });

/** With none, the run does as its recipe would. A saved run that opened without its teacher goes on with it. */
export async function chooseTeacher(teacherModel?: FolderFiles): Promise<void> {
  const state = useRun.getState();
  const isLacking = !state.teacherModel || state.status === 'failed';
  const isAwaited = state.isReopened && teacherSource(state) === 'model' && isLacking;
  const settings = { ...state.settings, ...state.pending };
  const change = teacherModel ? settingsWithTeacher(state) : settingsWithoutTeacher({ ...state, settings });
  if (teacherModel) {
    const next = isAwaited
      ? { teacher: state.teacher, adapter: state.adapter }
      : { settings: { ...settings, ...change } };
    if (!(await mayStart({ ...next, teacherModel }))) return;
    if (isAwaited) return resume({ teacherModel });
  }
  setChoice({ pending: { ...useRun.getState().pending, ...change } });
  restart({ teacherModel });
}

/** The run goes on there from its latest step. */
export const chooseBackend = (backendChoice: BackendChoice): void => resume({ backendChoice });

/** The same model in the same roles is the same run, wherever it is served. Anything else starts another. */
export function chooseServer(choice?: ServerChoice): void {
  setServer(choice);
  const state = useRun.getState();
  const server = servedIn(state);
  if (isAllOnServer({ ...state, server }) !== isAllOnServer(state)) startSuited({});
  else if (JSON.stringify(server) !== JSON.stringify(state.server)) restart({});
  else if (state.status === 'failed') resume();
  else if (choice) void currentTrainer()?.remote.reconnect(choice.connection);
}

/** Most settings take effect at the next step. The rest need a restart, which is automatic while there is nothing to lose. */
export function changeSettings(change: Partial<Settings>): void {
  if (change.seed !== undefined) setSweep(undefined);
  const state = useRun.getState();
  if (!state.recording && change.steps! < state.steps.length)
    throw new Refusal(`the run is already at step ${state.steps.length}. Press Reset to start again.`);
  const { settings, pending } = state;
  const wanted = { ...settings, ...pending, ...change };
  checkSpec({ ...specOf(state), settings: wanted, server: undefined });
  const wantsModel = (each: Settings): boolean => teacherSource({ ...state, settings: each }) === 'model';
  if (wantsModel(wanted) && !wantsModel({ ...settings, ...pending }) && !state.teacherModel)
    throw new Refusal('choose that model first, under Model and then Teacher.');
  const differing = (Object.keys(wanted) as SettingKey[]).filter((key) => wanted[key] !== settings[key]);
  const only = (isFixed: boolean): Partial<Settings> =>
    pickSettings(
      wanted,
      differing.filter((key) => !!SETTINGS[key].isFixed === isFixed),
    );
  setChoice({ settings: { ...settings, ...only(false) }, pending: only(true) });
  const isUntouched = !hasWork(state) && !isUnderWay(state) && !state.isReopened;
  if (state.recording ? differing.length : isUntouched && differing.some((key) => key !== 'steps'))
    restart({});
}

export async function pinStep(step: number, pinned: boolean): Promise<void> {
  const isCurrent = currency();
  await currentTrainer()?.remote.pin(step, pinned);
  if (!isCurrent()) return;
  setPinned(step, pinned);
  if (useRun.getState().steps.length > 0) markUnsaved();
  await save();
}

/** One step, and more for as long as the status is `playing`, each with any evaluation that is due. */
async function playOn(isCurrent: () => boolean): Promise<void> {
  const isPlaying = (): boolean => useRun.getState().status === 'playing';
  let latest: ShownStep | undefined;
  for (let next; isCurrent() && (next = await advanceRun(isCurrent, !latest || isPlaying()));) {
    if ('taken' in next) {
      latest = next.taken.trace;
      showProgress();
      void follow();
    }
    // An evaluation can take long. A step on a server has been paid for, and one who pauses may be about to leave.
    await (next.learnt.paidTokens || !isPlaying() ? save() : saveIfDue());
    if (latest && !next.isEvaluationDue) await keepPace(latest, isCurrent);
  }
  if (isCurrent()) await save();
}

function work(status: 'playing' | 'working'): void {
  if (useRun.getState().recording) return void playRecording(status);
  if (!hasRun()) return;
  const underWay = isUnderWay(useRun.getState());
  setStatus(status);
  followNewest();
  if (underWay) return;
  enqueue(
    async (isCurrent) => {
      await whileAwake(() => playOn(isCurrent));
      if (!isCurrent()) return;
      const { status, settings, pending, sweep } = useRun.getState();
      // Play was pressed again while the run was being saved.
      if (status === 'playing' && !isFinished(useRun.getState())) {
        setStatus('paused');
        return work('playing');
      }
      if (status !== 'playing' || !sweep?.seedsLeft) {
        setSweep(sweep && { ...sweep, seedsLeft: 0 });
        return setStatus('paused');
      }
      startAfresh({ settings: { ...settings, seed: (settings.seed + 1) % 2 ** 32 } });
      setChoice({ pending });
      setSweep({ ...sweep, seedsLeft: sweep.seedsLeft - 1 });
      work('playing');
    },
    (error) => {
      const wasPlaying = useRun.getState().status === 'playing';
      return handleError(error, () => work(wasPlaying ? 'playing' : 'working'));
    },
  );
}

/** Chrome does not freeze a hidden tab that holds a lock. Where storage is denied, so are locks. */
async function whileAwake(job: () => Promise<void>): Promise<void> {
  let release = (): void => undefined;
  const held = new Promise<void>((resolve) => (release = resolve));
  navigator.locks?.request('tessera-training', { mode: 'shared' }, () => held).catch(() => undefined);
  await job().finally(release);
}

/** The seed of the next restart. After a sweep it is that sweep's first, so that the next run can be set beside it. */
export function firstSeedOf({ pending, sweep, settings }: RunState): number {
  return pending.seed ?? sweep?.firstSeed ?? settings.seed;
}

export const heldOutShareOf = ({ pending, settings }: RunState): number =>
  pending['tasks.heldOutShare'] ?? settings['tasks.heldOutShare'];

/** Plays the run from step 0 on `count` seeds in a row. */
export function playSeeds(count: number): void {
  restart({});
  setSweep({ firstSeed: useRun.getState().settings.seed, seedsLeft: count - 1 });
  work('playing');
}

export const play = (): void => work('playing');
export const step = (): void => work('working');
export const pause = (): void => setStatus('working');
