/** Back and Forward move between the views and the parts of a lesson. They leave the run as it is. */
import { goToPart, leaveLesson, startLesson, useLesson, type LessonPlace } from '../lessons/lessonStore';
import { useView, type Page } from '../state/viewStore';

interface Entry {
  /** Each link that is opened begins another visit. An entry of an earlier one is opened as a link again. */
  visit: string;
  page: Page;
  lesson?: LessonPlace;
}

const presentEntry = (): Entry | undefined => (history.state as Entry | null) ?? undefined;
const newVisit = (): string => String(performance.timeOrigin + performance.now());

let visit = presentEntry()?.visit ?? newVisit();

export const isOwnEntry = (): boolean => presentEntry()?.visit === visit;

export function beginVisit(): void {
  visit = newVisit();
}

const placeOf = ({ page, lesson }: Omit<Entry, 'visit'>): string =>
  lesson ? `${lesson.lesson} ${lesson.part}` : page;
const shownEntry = (): Entry => ({
  visit,
  page: useView.getState().page,
  lesson: useLesson.getState().place,
});

export const hasMoved = (): boolean => isOwnEntry() && placeOf(presentEntry()!) !== placeOf(shownEntry());

/** With no address, the present one stays. */
export function writeHistory(address = location.href): void {
  if (hasMoved()) history.pushState(shownEntry(), '', address);
  else if (!isOwnEntry() || new URL(address, location.href).href !== location.href)
    history.replaceState(shownEntry(), '', address);
}

export function returnToEntry(): void {
  if (!hasMoved()) return;
  const [{ page, lesson }, { place }] = [presentEntry()!, useLesson.getState()];
  if (lesson) return void (place?.lesson === lesson.lesson ? goToPart(lesson) : startLesson(lesson));
  if (place) leaveLesson();
  useView.setState({ page, dialog: undefined, editing: false });
}
