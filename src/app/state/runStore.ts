/** The run's store. Anything may read it, and only the functions here write it. */
import { create } from 'zustand';
import type { MemoryPlan } from '../../engine/memoryPlan';
import type { RecordingName } from '../../lessons/names';
import { FIRST_RECIPE } from '../../methods';
import type { Curves } from '../../run/curves';
import type { Evaluation } from '../../run/evaluation';
import { settingsFor } from '../../run/recipes';
import { inputsOf } from '../../run/registry';
import { problemOf, type RunSpec } from '../../run/spec';
import type { Learnt, ShownStep } from '../worker/shownStep';
import type { OpenedRun } from '../worker/messages';
import type { Device } from '../worker/workbench';
import { isUnderWay, type RunState } from './runState';

const store = create<RunState>(() => ({
  status: 'loading',
  recipe: FIRST_RECIPE,
  backendChoice: 'auto',
  losses: 0,
  settings: settingsFor(FIRST_RECIPE, true),
  pending: {},
  steps: [],
  evaluations: [],
  traces: [],
  pins: [],
}));
const write = store.setState;

type Reader = { (): RunState; <T>(select: (run: RunState) => T): T };
export const useRun: Reader & Pick<typeof store, 'getState' | 'getInitialState' | 'subscribe'> = store;

/** What the user has chosen to run. */
export type RunChoice = Partial<
  Pick<
    RunState,
    | keyof RunSpec
    | 'model'
    | 'startingAdapter'
    | 'teacherModel'
    | 'backendChoice'
    | 'pending'
    | 'grid'
    | 'notice'
  >
>;

/** Spread this to drop all that the user has given a run, besides its model. */
export const nothingGiven = (): RunChoice => ({
  ...problemOf({}),
  ...inputsOf({}),
  ...{ startingAdapter: undefined, teacherModel: undefined, grid: undefined },
});

const BLANK: Partial<RunState> = {
  ...{ methodState: undefined, paidTokens: undefined, memory: undefined, stepSeconds: undefined },
  ...{ error: undefined, notice: undefined, activity: undefined, sweep: undefined, recording: undefined },
  ...{ pending: {}, steps: [], evaluations: [], traces: [], pins: [] },
};

/** For a choice that needs no new run. */
export const setChoice = (choice: RunChoice): void => write(choice);

export const clearRun = (choice: RunChoice, isReopened: boolean): void =>
  write({ ...BLANK, ...choice, isReopened, status: 'loading' });

/** Play may have been pressed meanwhile, and its steps are next in line. */
export function showOpened({ notes, ...opened }: OpenedRun): void {
  write((run) => ({
    ...opened,
    notice: [...new Set([run.notice, ...notes])].filter(Boolean).join(' ') || undefined,
    activity: undefined,
    status: isUnderWay(run) ? run.status : 'paused',
  }));
}

export function addStep(trace: ShownStep, memory?: MemoryPlan): void {
  write(({ steps, traces }) => ({
    memory,
    steps: [...steps, trace.metrics],
    traces: [...traces, trace].filter(({ metrics }) => trace.kept.includes(metrics.step)),
  }));
}

export const addEvaluation = (evaluation: Evaluation): void =>
  write(({ evaluations }) => ({ evaluations: [...evaluations, evaluation] }));

export const setLearnt = (learnt: Learnt): void => write(learnt);

export const markEdit = ({ evaluations, changes }: Omit<Curves, 'steps'>): void =>
  write(({ traces }) => ({ evaluations, traces: traces.with(-1, { ...traces.at(-1)!, changes }) }));

export const setPinned = (step: number, isPinned: boolean): void =>
  write(({ pins }) => ({ pins: [...pins.filter((each) => each !== step), ...(isPinned ? [step] : [])] }));

/** Going on clears the last error. */
export const setStatus = (status: 'paused' | 'working' | 'playing'): void =>
  write({ status, ...(status !== 'paused' && { error: undefined }) });

export const pauseWith = (error: string): void => write({ status: 'paused', error, sweep: undefined });
export const failWith = (error: string): void => write({ status: 'failed', error, activity: undefined });

export const setSweep = (sweep: RunState['sweep']): void => write({ sweep });
export const setActivity = (activity?: string): void => write({ activity });
export const setDevice = (device?: Device): void => write({ device });
export const countLoss = (): void => write(({ losses }) => ({ losses: losses + 1 }));

export type Played = Pick<RunState, 'steps' | 'evaluations' | 'traces' | 'methodState'>;

export function showRecorded(recording: RecordingName, choice: RunChoice, played: Played): void {
  const none = {
    model: undefined,
    server: undefined,
    engine: undefined,
    adapter: undefined,
    teacher: undefined,
  };
  write({ ...nothingGiven(), ...none, ...choice, ...played, recording, status: 'paused' });
}

export const showPlayed = (played: Played): void => write(played);
