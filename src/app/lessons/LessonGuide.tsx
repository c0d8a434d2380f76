import type { ReactNode } from 'react';

export function LessonGuide(): ReactNode {
  return null;
}
