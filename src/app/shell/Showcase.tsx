import type { ReactNode } from 'react';
import { useLesson } from '../lessons/lessonStore';
import type { PanelName } from '../state/viewStore';
import { ChosenPanels } from '../training/ChosenPanels';
import { Announcer } from './Announcer';
import { Errors, Notices } from './Notices';
import { LessonGuide, Stage, usePages } from './pages';

interface ShowcaseProps {
  className: string;
  panels: readonly PanelName[];
  /** The contents of the bar at the top. */
  children: ReactNode;
}

/** The page without its settings, for an audience: in presenter mode, or embedded in another page. */
export function Showcase({ className, panels, children }: ShowcaseProps): ReactNode {
  const { page } = usePages();
  const hasLesson = useLesson(({ place }) => !!place) && panels.includes('lesson');
  return (
    <div className={`showcase ${className}`}>
      <header className="bar">{children}</header>
      <aside className="news" aria-label="Notices">
        <Announcer />
        <Errors />
        {!hasLesson && <Notices />}
      </aside>
      {hasLesson && (
        <aside className="sidebar" aria-label="Lesson text">
          <LessonGuide />
        </aside>
      )}
      {page === 'Training' ? (
        <ChosenPanels names={panels} />
      ) : (
        <div className="whole-page">
          <Stage />
        </div>
      )}
    </div>
  );
}
