/** Drives the trainer: play, pause, step and reset. */
import type { BackendChoice } from '../../run/backends';
import { settingsFor, type RecipeName } from '../../run/recipes';
import { FIXED_IN_A_RUN, type SettingKey, type Settings } from '../../run/settings';
import { checkSpec } from '../../run/spec';
import { messageOf } from '../../trace/refusal';
import { openTrainer, type Bridge } from '../worker/bridge';
import type { Trainer } from '../worker/trainer.worker';
import { addRuns, comparedRunOf } from './compareStore';
import { follow, followNewest, keepPace } from './following';
import { isFinished, useRun, type RunState } from './runStore';
import { showTrace, useView } from './viewStore';

let trainer: Bridge<Trainer> | undefined;
/** Counts runs. Work that was begun for an earlier one sees that it is stale, and stops. */
let runNumber = 0;
/** Each activity waits for the one before. */
let activity: Promise<void> = Promise.resolve();

export const currentTrainer = (): Bridge<Trainer> | undefined => trainer;

function fail(error: string): void {
  trainer?.close();
  trainer = undefined;
  runNumber++;
  activity = Promise.resolve();
  useRun.setState({ status: 'failed', error, device: undefined });
  useView.setState({ editing: false });
}

function enqueue(work: (isCurrent: () => boolean) => Promise<void>): void {
  const own = runNumber;
  const isCurrent = (): boolean => own === runNumber;
  activity = activity
    .then(() => (isCurrent() ? work(isCurrent) : undefined))
    .catch((error) => fail(messageOf(error)));
}

async function evaluateIfDue(isCurrent: () => boolean): Promise<void> {
  const evaluation = await trainer!.remote.evaluateIfDue(useRun.getState().settings.steps);
  if (evaluation && isCurrent())
    useRun.setState(({ evaluations }) => ({ evaluations: [...evaluations, evaluation] }));
}

/** Starts a run from step 0. The curves of the one under way go to Compare. */
function start(next: Pick<RunState, 'recipe' | 'settings'>): void {
  runNumber++;
  addRuns(comparedRunOf(useRun.getState()));
  // The old trace goes too, since its weights do and nothing in it could be measured.
  useView.setState({ trace: undefined, replayAt: undefined, editing: false });
  useRun.setState({
    ...next,
    status: 'loading',
    error: undefined,
    pending: {},
    steps: [],
    evaluations: [],
    traces: [],
    pins: [],
    sweep: undefined,
  });
  enqueue(async (isCurrent) => {
    if (!trainer) {
      trainer = openTrainer(fail);
      useRun.setState({
        device: await trainer.remote.load(document.baseURI, useRun.getState().backendChoice),
      });
    }
    const { recipe, settings } = useRun.getState();
    const { grid, preview } = await trainer.remote.start({ recipe, settings });
    if (!isCurrent()) return;
    // Play may have been pressed meanwhile, and its steps are next in line.
    useRun.setState(({ status }) => ({
      status: status === 'loading' ? 'paused' : status,
      grid,
      traces: [preview],
    }));
    showTrace(preview, true);
    await evaluateIfDue(isCurrent);
  });
}

/** Starts the run again, with any pending settings. */
export function reset(): void {
  const { recipe, settings, pending } = useRun.getState();
  const next = { ...settings, ...pending, seed: firstSeedOf(useRun.getState()) };
  // Another context suits another length of reply, unless the user has chosen one.
  const [was, now] = [settings, next].map(
    (each) => settingsFor(recipe, true, { 'rollout.context': each['rollout.context'] })['rollout.maxTokens'],
  );
  start({
    recipe,
    settings: next['rollout.maxTokens'] === was ? { ...next, 'rollout.maxTokens': now } : next,
  });
}

export function chooseRecipe(recipe: RecipeName): void {
  const seed = firstSeedOf(useRun.getState());
  start({ recipe, settings: settingsFor(recipe, true, { seed }) });
  useRun.setState({ grid: undefined });
}

export function chooseBackend(backendChoice: BackendChoice): void {
  trainer?.close();
  trainer = undefined;
  activity = Promise.resolve();
  useRun.setState({ backendChoice, device: undefined });
  reset();
}

/** Most settings take effect at the next step. The rest need a restart, which is automatic while there is nothing to lose. */
export function changeSettings(change: Partial<Settings>): void {
  if (change.seed !== undefined) useRun.setState({ sweep: undefined });
  const { recipe, settings, pending, steps, status } = useRun.getState();
  const wanted = { ...settings, ...pending, ...change };
  checkSpec({ recipe, settings: wanted });
  const differing = (Object.keys(wanted) as SettingKey[]).filter((key) => wanted[key] !== settings[key]);
  const only = (keys: SettingKey[]): Partial<Settings> =>
    Object.fromEntries(keys.map((key) => [key, wanted[key]]));
  useRun.setState({
    settings: { ...settings, ...only(differing.filter((key) => !FIXED_IN_A_RUN.includes(key))) },
    pending: only(differing.filter((key) => FIXED_IN_A_RUN.includes(key))),
  });
  const isUntouched = steps.length === 0 && status !== 'playing' && status !== 'working';
  if (isUntouched && differing.some((key) => key !== 'steps')) reset();
}

export async function pinStep(step: number, pinned: boolean): Promise<void> {
  const own = runNumber;
  await trainer?.remote.pin(step, pinned);
  if (own !== runNumber) return;
  useRun.setState(({ pins }) => ({
    pins: [...pins.filter((each) => each !== step), ...(pinned ? [step] : [])],
  }));
}

async function takeStep(isCurrent: () => boolean): Promise<void> {
  const trace = await trainer!.remote.train(useRun.getState().settings);
  if (!isCurrent()) return;
  useRun.setState(({ steps, traces }) => ({
    steps: [...steps, trace.metrics],
    traces: [...traces, trace].filter(({ metrics }) => trace.kept.includes(metrics.step)),
  }));
  void follow();
  await evaluateIfDue(isCurrent);
  await keepPace(trace, isCurrent);
}

/** Takes one step, and then more for as long as the status is `playing`. */
function work(status: 'playing' | 'working'): void {
  const underWay = ['playing', 'working'].includes(useRun.getState().status);
  useRun.setState({ status });
  followNewest();
  if (underWay) return;
  enqueue(async (isCurrent) => {
    const loop = async (): Promise<void> => {
      do await takeStep(isCurrent);
      while (isCurrent() && useRun.getState().status === 'playing' && !isFinished(useRun.getState()));
    };
    // Chrome does not freeze a hidden tab that holds a lock.
    await (navigator.locks?.request('tessera-training', { mode: 'shared' }, loop) ?? loop());
    if (!isCurrent()) return;
    const { status, recipe, settings, pending, sweep } = useRun.getState();
    if (status !== 'playing' || !sweep?.seedsLeft)
      return useRun.setState({ status: 'paused', sweep: sweep && { ...sweep, seedsLeft: 0 } });
    start({ recipe, settings: { ...settings, seed: (settings.seed + 1) % 2 ** 32 } });
    useRun.setState({ pending, sweep: { ...sweep, seedsLeft: sweep.seedsLeft - 1 } });
    work('playing');
  });
}

/** The seed of the next restart. After a sweep it is that sweep's first, so that the next run can be set beside it. */
export function firstSeedOf({ pending, sweep, settings }: RunState): number {
  return pending.seed ?? sweep?.firstSeed ?? settings.seed;
}

/** Plays the run from step 0 on `count` seeds in a row. */
export function playSeeds(count: number): void {
  reset();
  useRun.setState(({ settings }) => ({ sweep: { firstSeed: settings.seed, seedsLeft: count - 1 } }));
  work('playing');
}

export const play = (): void => work('playing');
export const step = (): void => work('working');
export const pause = (): void => useRun.setState({ status: 'working' });
