/** Drives the trainer: play, pause, step and reset. */
import type { BackendChoice } from '../../run/backends';
import { settingsFor, type RecipeName } from '../../run/recipes';
import type { SettingKey, Settings } from '../../run/settings';
import { messageOf } from '../../trace/refusal';
import { openTrainer, type Bridge } from '../worker/bridge';
import type { ShownStep, Trainer } from '../worker/trainer.worker';
import { follow, followNewest, keepPace } from './following';
import { isFinished, useRun } from './runStore';
import { showTrace, useView } from './viewStore';

/** Older traces are dropped past this many tokens, so that hours of steps keep memory flat. Curves are kept whole. */
const KEPT_TOKENS = 2_000_000;

let trainer: Bridge<Trainer> | undefined;
/** Counts runs. Work that was begun for an earlier one sees that it is stale, and stops. */
let runNumber = 0;
/** The trainer takes one call at a time, so each activity waits for the one before. */
let activity: Promise<void> = Promise.resolve();

function fail(error: string): void {
  trainer?.close();
  trainer = undefined;
  runNumber++;
  activity = Promise.resolve();
  useRun.setState({ status: 'failed', error, device: undefined });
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

/** Starts the run again from step 0, with any pending settings. */
export function reset(): void {
  runNumber++;
  useView.setState({ replayAt: undefined });
  useRun.setState(({ settings, pending }) => {
    return {
      status: 'loading',
      error: undefined,
      settings: { ...settings, ...pending },
      pending: {},
      steps: [],
      evaluations: [],
      traces: [],
    };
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

export function chooseRecipe(recipe: RecipeName): void {
  const { seed } = useRun.getState().settings;
  useRun.setState({
    recipe,
    settings: settingsFor(recipe, true, { seed }),
    pending: {},
    grid: undefined,
  });
  useView.setState({ trace: undefined });
  reset();
}

export function chooseBackend(backendChoice: BackendChoice): void {
  trainer?.close();
  trainer = undefined;
  activity = Promise.resolve();
  useRun.setState({ backendChoice, device: undefined });
  reset();
}

/** The last step can move at any time. Anything else needs a restart, which is automatic only while there is nothing to lose. */
export function changeSettings(change: Partial<Settings>): void {
  const { settings, pending, steps, status } = useRun.getState();
  const { steps: lastStep = settings.steps, ...wanted } = { ...pending, ...change };
  const differing = Object.entries(wanted).filter(([key, value]) => value !== settings[key as SettingKey]);
  useRun.setState({ settings: { ...settings, steps: lastStep }, pending: Object.fromEntries(differing) });
  if (differing.length > 0 && steps.length === 0 && status !== 'playing' && status !== 'working') reset();
}

function keep(traces: ShownStep[], trace: ShownStep): ShownStep[] {
  let tokens = 0;
  return [...traces, trace]
    .reverse()
    .filter(({ metrics }, age) => (tokens += metrics.tokens) <= KEPT_TOKENS || age === 0)
    .reverse();
}

async function takeStep(isCurrent: () => boolean): Promise<void> {
  const trace = await trainer!.remote.train();
  if (!isCurrent()) return;
  useRun.setState(({ steps, traces }) => ({ steps: [...steps, trace.metrics], traces: keep(traces, trace) }));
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
    if (isCurrent()) useRun.setState({ status: 'paused' });
  });
}

export const play = (): void => work('playing');
export const step = (): void => work('working');
export const pause = (): void => useRun.setState({ status: 'working' });
