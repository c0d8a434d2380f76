import type { ReactNode } from 'react';
import { AboutLog } from '../lab/AboutLog';
import { useLesson } from '../lessons/lessonStore';
import { UpdateNotice } from '../offline/UpdateNotice';
import { useShowsLog } from '../state/logStore';
import { useView, type Page } from '../state/viewStore';
import { Spending } from '../training/Spending';
import { WithTerms } from '../ui/Term';
import { Notices } from './Notices';
import { LessonGuide, usePages } from './pages';
import { PlanPanel } from './PlanPanel';
import { RunSummary } from './RunSummary';
import { Field, SettingsPanel } from './SettingsPanel';

const ABOUT: Record<Exclude<Page, 'Training'>, string> = {
  Lessons:
    'Each lesson explains one method on a recorded run. You predict what the run will do, watch it, and then break it. Its settings end with it.',
  'Credit lab':
    'Estimators give the same rollouts different credit. Measure finds the effect that each session really had, which shows who was right.',
  Experiments: 'Longer trials of the open run’s method. They take turns with its training.',
  'Your tasks':
    'Open a file of questions, say how an answer earns its reward, and choose a model. Nothing trains on them until you have started them, under Run.',
  Ask: 'Put a question of your own to the agent of the open run, and see what training has changed.',
  Compare: 'Set the curves of several runs side by side. New ones are trained with the settings below.',
  Performance: 'Where the time of a step goes, and how fast this device is.',
};

function OfPage({ page }: { page: Page }): ReactNode {
  if (page === 'Training')
    return (
      <>
        <RunSummary isBrief={false} />
        <PlanPanel />
        <Spending />
        <SettingsPanel />
      </>
    );
  const usesRun = page !== 'Lessons' && page !== 'Your tasks';
  return (
    <>
      <section className="run-summary">
        <h2>{page}</h2>
        <p>
          <WithTerms>{ABOUT[page]}</WithTerms>
        </p>
        {!usesRun && <Notices />}
        {page === 'Your tasks' && (
          <>
            <p className="note">Logs from verl or TRL open in the credit lab.</p>
            <button className="small" onClick={() => useView.setState({ page: 'Credit lab' })}>
              Take logs to the lab
            </button>
            <div>
              <Field name="seed" />
              <Field name="train.memoryGB" />
            </div>
          </>
        )}
      </section>
      {usesRun && <RunSummary isBrief />}
      {usesRun && <PlanPanel />}
      {usesRun && <SettingsPanel />}
    </>
  );
}

/** It speaks of the view that is open. */
export function Sidebar(): ReactNode {
  const { page } = usePages();
  const isInLesson = useLesson(({ place }) => !!place);
  const showsLog = useShowsLog();
  return (
    <aside className="sidebar">
      <UpdateNotice />
      {isInLesson ? <LessonGuide /> : showsLog ? <AboutLog /> : <OfPage page={page} />}
    </aside>
  );
}
