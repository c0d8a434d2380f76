/** Where the reader is in a lesson, and putting that part's run and selection on screen. */
import { create } from 'zustand';
import { hasEnded, overridesOf, settingsOf, type Part } from '../../lessons/lesson';
import { recordingOf, type LessonName } from '../../lessons/names';
import { LESSONS } from '../../methods/lessons';
import type { Evaluation } from '../../run/evaluation';
import { hasInputs } from '../../run/registry';
import type { SettingKey } from '../../run/spec';
import { messageOf, Refusal } from '../../trace/refusal';
import { goLive, startRecipe } from '../state/controller';
import { measureShownGroup, useLab } from '../state/labStore';
import { hasRun } from '../state/lifecycle';
import { windOnTo } from '../state/playhead';
import { forgetRequestedRecording, openRecording } from '../state/recordings';
import type { RunState } from '../state/runState';
import { useRun } from '../state/runStore';
import { useServer } from '../state/serverStore';
import { select, showTrace, useView } from '../state/viewStore';
import type { ShownStep } from '../worker/shownStep';

export interface LessonPlace {
  lesson: LessonName;
  /** From 0. */
  part: number;
}

interface LessonState {
  place?: LessonPlace;
  /** The seed to train on. With none, the lesson plays its recordings. */
  liveSeed?: number;
  /** The option chosen in each part. */
  predictions: Record<number, number>;
  /** Where held-out success ended in the lesson's unbroken run. */
  unbroken?: { lesson: LessonName; seed: number; end: Evaluation };
  isOpening: boolean;
  failure?: string;
}

export const useLesson = create<LessonState>(() => ({ predictions: {}, isOpening: false }));

export const partsOf = (lesson: LessonName): number => LESSONS[lesson].parts.length;

export const partAt = ({ lesson, part }: LessonPlace): Part => LESSONS[lesson].parts[part];

/** A part's words may be shown beside no other run. */
export function isRunOf(run: RunState, lesson: LessonName, isBroken = false): boolean {
  if (run.recording) return run.recording === recordingOf(lesson, isBroken);
  const wanted = settingsOf(LESSONS[lesson], isBroken, run.settings.seed);
  return (
    run.recipe === LESSONS[lesson].recipe &&
    ![run.model, run.server, run.startingAdapter, run.adapter, hasInputs(run)].some(Boolean) &&
    !run.traces.at(-1)?.changes.length &&
    (Object.keys(wanted) as SettingKey[]).every((key) => run.settings[key] === wanted[key])
  );
}

/** Whether the run has got far enough for the part to be read. */
export const canRead = (run: RunState, part: Part): boolean =>
  run.traces.length > 0 && run.evaluations.length > 0 && (!part.isAfterwards || hasEnded(run));

/** The part whose selection is still to be made, once its run has got that far. */
let awaited: LessonPlace | undefined;

function arriveIfReady(): void {
  const run = useRun.getState();
  if (!awaited || awaited !== useLesson.getState().place || !useView.getState().trace) return;
  const part = partAt(awaited);
  if (!isRunOf(run, awaited.lesson, part.isBroken) || !canRead(run, part)) return;
  awaited = undefined;
  const spot = part.spotIn?.(run);
  if (!spot) return;
  showTrace(spot.trace as ShownStep, false, spot.group);
  select({ rollout: spot.rollout, path: spot.path });
  if (!part.measures) return;
  useView.setState({ page: 'Credit lab' });
  useLab.setState({ inspected: run.settings['credit.estimator'] });
  if (!useLab.getState().measured.byGroup.has(spot.trace.groups[spot.group])) void measureShownGroup();
}

useView.subscribe(arriveIfReady);
useRun.subscribe(arriveIfReady);

// A link or the badge may have changed between live and recorded, and the next part keeps to that.
useRun.subscribe((run, before) => {
  const { place, isOpening } = useLesson.getState();
  if (!place || isOpening || run.evaluations === before.evaluations || !run.evaluations.length) return;
  const { lesson } = place;
  const { seed } = run.settings;
  if (isRunOf(run, lesson, partAt(place).isBroken))
    useLesson.setState({ liveSeed: run.recording ? undefined : seed });
  if (isRunOf(run, lesson) && hasEnded(run))
    useLesson.setState({ unbroken: { lesson, seed, end: run.evaluations.at(-1)! } });
});

async function openRunOf({ lesson }: LessonPlace, { isBroken = false }: Part): Promise<void> {
  const [run, { liveSeed }] = [useRun.getState(), useLesson.getState()];
  forgetRequestedRecording();
  if (liveSeed === undefined) {
    if (run.recording !== recordingOf(lesson, isBroken))
      await openRecording(recordingOf(lesson, isBroken), false);
    return;
  }
  if (hasRun() && run.settings.seed === liveSeed && isRunOf(run, lesson, isBroken)) return;
  if (useServer.getState().choice)
    throw new Refusal(
      'a live lesson runs on Pocket alone. Disconnect the server under Model, or use the recording.',
    );
  startRecipe(LESSONS[lesson].recipe, overridesOf(LESSONS[lesson], isBroken, liveSeed));
}

/** Also opens the run and the view that this part is about. */
export async function goToPart(wanted: LessonPlace): Promise<void> {
  const place = { ...wanted };
  const part = partAt(place);
  const isWanted = (): boolean => useLesson.getState().place === place;
  awaited = undefined;
  useLesson.setState({ place, isOpening: true, failure: undefined });
  useView.setState({ page: 'Training', editing: false });
  try {
    await openRunOf(place, part);
  } catch (error) {
    if (isWanted()) useLesson.setState({ failure: messageOf(error) });
  }
  if (!isWanted()) return;
  useLesson.setState({ isOpening: false });
  const run = useRun.getState();
  awaited = place;
  if (part.isAfterwards && isRunOf(run, place.lesson, part.isBroken)) windOnTo(run.settings.steps);
  arriveIfReady();
}

export function moveInLesson(by: 1 | -1): void {
  const { place } = useLesson.getState();
  if (!place) return;
  const part = place.part + by;
  if (part >= 0 && part < partsOf(place.lesson)) void goToPart({ ...place, part });
}

/** With no seed it plays the recordings. */
export function startLesson(place: LessonPlace, liveSeed?: number): Promise<void> {
  useLesson.setState({ liveSeed, predictions: {} });
  return goToPart(place);
}

/** The run that follows has the recipe's own settings, since a lesson's may be broken on purpose. */
function endLesson(): void {
  const [run, { place }] = [useRun.getState(), useLesson.getState()];
  forgetRequestedRecording();
  useLesson.setState({ place: undefined, isOpening: false });
  const isLessons = place && (isRunOf(run, place.lesson) || isRunOf(run, place.lesson, true));
  if (isLessons || run.recording) startRecipe(run.recipe, {});
  else if (!hasRun()) goLive();
}

export function leaveLesson(): void {
  if (useLesson.getState().place) endLesson();
  useView.setState({ page: 'Lessons' });
}

// These views start runs of their own from the settings.
useView.subscribe(({ page }, before) => {
  const { place } = useLesson.getState();
  if (place && page !== before.page && (page === 'Compare' || page === 'Your tasks')) endLesson();
});
