/** The credit lab: the shown group under other estimators, and what measuring it has found. */
import { useMemo } from 'react';
import { create } from 'zustand';
import { assignCredit, creditGroupOf } from '../../credit/assignment';
import type { CreditGroup, CreditParameters } from '../../credit/estimator';
import { ESTIMATOR_NAMES, ESTIMATORS, type EstimatorName } from '../../credit/estimators';
import type { Effect } from '../../credit/measure';
import type { GroupReport } from '../../credit/reports';
import { isDistilled } from '../../run/teacher';
import { creditParameters } from '../../run/policyMethod';
import { messageOf } from '../../trace/refusal';
import { BY_METHOD, isGivenColumn, isOurs, type ColumnName, type GivenColumn } from './columnNames';
import { viewOf } from './methodViews';
import type { RunState } from './runState';
import { useRun } from './runStore';
import { currentTrainer, liveTrainer } from './trainerLink';
import { useGroup, useView } from './viewStore';
import { useShownWritten, useWritten, useWrittenNamed } from './writtenStore';
import { useVerdict, type Verdict } from './writtenVerdicts';

export const SAMPLE_COUNTS = [16, 32, 64, 128, 256];
const SAMPLES_A_ROUND = 4;

export interface Measured {
  /** By rollout and path. */
  effects: Record<string, Effect>[];
  /** Continuations from each cut. */
  samples: number;
}

export interface LabState {
  /** Side by side. */
  estimators: EstimatorName[];
  /** The one whose terms the inspector shows. */
  inspected: ColumnName;
  /** Sliders that have been moved. The others follow the shown step's settings. */
  moved: CreditParameters;
  samples: number;
  /** Copied on each change. A group's entry goes when its trace does. */
  measured: { byGroup: WeakMap<GroupReport, Measured> };
  measuring?: { group: GroupReport; done: number; total: number };
  failure?: { group: GroupReport; message: string };
}

type Columns = Pick<LabState, 'estimators' | 'inspected'>;
const PAPERS = ESTIMATOR_NAMES.filter((name) => ESTIMATORS[name].paper);
const COLUMNS: Columns = { estimators: ['broadcast', ...PAPERS, 'gigpo', 'measured'], inspected: PAPERS[0] };

/** Where the run's credit is no estimator's. */
export const ownColumnOf = (run: RunState): GivenColumn | undefined =>
  isDistilled(run) ? BY_METHOD : viewOf(run).credit?.column;

export const useLab = create<LabState>(() => ({
  ...COLUMNS,
  moved: {},
  samples: SAMPLE_COUNTS[1],
  measured: { byGroup: new WeakMap() },
}));

export function toggleEstimator(name: EstimatorName): void {
  const { estimators: old, inspected } = useLab.getState();
  const estimators = ESTIMATOR_NAMES.filter((each) => old.includes(each) !== (each === name));
  if (estimators.length === 0) return;
  useLab.setState({
    estimators,
    inspected: inspected === name && !estimators.includes(name) ? estimators[0] : inspected,
  });
}

useRun.subscribe((run, before) => {
  const own = ownColumnOf(run);
  // These methods have a dozen sessions in a row, so fewer columns fit.
  if (own !== ownColumnOf(before))
    useLab.setState(own ? { estimators: ['measured'], inspected: own } : COLUMNS);
});

// The inspector leaves a written estimator that is removed, renamed or hidden.
useWritten.subscribe(({ all, hidden }) => {
  const { inspected, estimators } = useLab.getState();
  const isShown = all.some(({ name }) => name === inspected) && !hidden.includes(inspected);
  if (!isOurs(inspected) && !isGivenColumn(inspected) && !isShown)
    useLab.setState({ inspected: ownColumnOf(useRun.getState()) ?? estimators[0] });
});

export function useColumns(): ColumnName[] {
  const estimators = useLab((lab) => lab.estimators);
  const own = useRun(ownColumnOf);
  const written = useShownWritten().map(({ name }) => name);
  return [...(own ? [own] : []), ...estimators, ...written];
}

/** Counts measurements. One that has been cancelled or replaced sees that it is stale, and stops. */
let measurementNumber = 0;

export function cancelMeasuring(): void {
  measurementNumber++;
  useLab.setState({ measuring: undefined });
}

export async function measureShownGroup(): Promise<void> {
  const { trace, group: index } = useView.getState();
  const trainer = currentTrainer();
  if (!trace) return;
  const group = trace.groups[index];
  const total = useLab.getState().samples;
  const earlier = useLab.getState().measured.byGroup.get(group)?.samples ?? 0;
  const own = ++measurementNumber;
  const isCurrent = (): boolean => own === measurementNumber && trainer === currentTrainer();
  useView.setState({ following: false, replayAt: undefined });
  useLab.setState({ measuring: { group, done: 0, total }, failure: undefined });
  try {
    await liveTrainer().remote.beginMeasuring(trace.metrics.step, group);
    for (let done = SAMPLES_A_ROUND; done <= total && isCurrent(); done += SAMPLES_A_ROUND) {
      const effects = await liveTrainer().remote.measureMore(SAMPLES_A_ROUND);
      if (!isCurrent()) return;
      const { byGroup } = useLab.getState().measured;
      // An earlier sample stays until this one is as large or is finished, so cancelling loses nothing.
      if (done >= earlier || done === total) byGroup.set(group, { effects, samples: done });
      useLab.setState({ measured: { byGroup }, measuring: { group, done, total } });
    }
  } catch (error) {
    if (isCurrent()) useLab.setState({ failure: { group, message: messageOf(error) } });
  }
  if (own === measurementNumber) useLab.setState({ measuring: undefined });
}

// A measurement belongs to the group on screen, and stops with what it has when that is left.
useView.subscribe(({ trace, group }) => {
  const { measuring } = useLab.getState();
  if (measuring && measuring.group !== trace?.groups[group]) cancelMeasuring();
});

useRun.subscribe(({ status }) => status === 'failed' && cancelMeasuring());

export function useMeasured(): Measured | undefined {
  const group = useGroup();
  return useLab(({ measured }) => group && measured.byGroup.get(group));
}

export function useLabParameters(): CreditParameters | undefined {
  const settings = useView((view) => view.trace?.settings);
  const moved = useLab((lab) => lab.moved);
  return useMemo(() => settings && { ...creditParameters(settings), ...moved }, [settings, moved]);
}

const creditGroups = new WeakMap<GroupReport, CreditGroup>();

/** The shown group as an estimator sees it. It is the same object for all who ask. */
export function useCreditGroup(): CreditGroup | undefined {
  const group = useGroup();
  return group && (creditGroups.get(group) ?? creditGroups.set(group, creditGroupOf(group)).get(group));
}

/** Undefined for a column that the user did not write. */
export const useVerdictOf = (name: ColumnName): Verdict | undefined =>
  useVerdict(useWrittenNamed(name), useCreditGroup());

/**
 * The shown group as an estimator credits it, on the true rewards. Undefined while it lacks the effects or values that it needs,
 * or while a written one has given nothing.
 */
export function useCreditedBy(name: ColumnName): GroupReport | undefined {
  const group = useGroup();
  const measured = useMeasured();
  const parameters = useLabParameters();
  const credits = useVerdictOf(name)?.credits;
  return useMemo(() => {
    if (!group) return undefined;
    const reports = group.reports.map((byPath, rollout) =>
      Object.fromEntries(
        Object.entries(byPath).map(([path, report]) => [
          path,
          { ...report, effect: measured?.effects[rollout][path] ?? report.effect },
        ]),
      ),
    );
    if (isGivenColumn(name)) return { ...group, reports };
    if (!isOurs(name)) return credits && assignCredit({ ...group, reports }, () => credits);
    const { needs } = ESTIMATORS[name];
    const lacks = (finding: 'effect' | 'value'): boolean =>
      reports.every((byPath) => Object.values(byPath).every((report) => report[finding] === undefined));
    if ((needs === 'effect' || needs === 'value') && lacks(needs)) return undefined;
    return assignCredit({ ...group, reports }, ESTIMATORS[name], undefined, parameters);
  }, [name, group, measured, parameters, credits]);
}
