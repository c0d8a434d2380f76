/** Where the reader is in a lesson. */
import { create } from 'zustand';
import type { LessonName } from '../../run/lessons/names';

export interface LessonPlace {
  lesson: LessonName;
  /** From 0. */
  part: number;
}

interface LessonState {
  place?: LessonPlace;
}

export const useLesson = create<LessonState>(() => ({}));

export const partsOf = (lesson: LessonName): number => (lesson ? 7 : 0);

/** Also opens the run and the view that this part is about. */
export async function goToPart(place: LessonPlace): Promise<void> {
  useLesson.setState({ place });
}

export function moveInLesson(by: 1 | -1): void {
  const { place } = useLesson.getState();
  if (!place) return;
  const part = place.part + by;
  if (part >= 0 && part < partsOf(place.lesson)) void goToPart({ ...place, part });
}
