import type { ReactNode } from 'react';
import { isCombee } from '../run/combee/course';
import { isMulti2 } from '../run/multi2/course';
import { isOwn } from '../run/own/problem';
import { castFor, RECIPES } from '../run/recipes';
import { Ask } from './ask/Ask';
import { Ancestry } from './combee/Ancestry';
import { FlowPanel } from './combee/FlowPanel';
import { OverloadPanel } from './combee/OverloadPanel';
import { PlaybookPanel } from './combee/PlaybookPanel';
import { RivalPanel } from './combee/RivalPanel';
import { RoundInspector } from './combee/RoundInspector';
import { Compare } from './compare/Compare';
import { CraftBoard } from './craft/CraftBoard';
import { LengthPanel } from './craft/LengthPanel';
import { Lab } from './lab/Lab';
import { WhatIfDialog } from './lab/WhatIfDialog';
import { LessonGuide } from './lessons/LessonGuide';
import { Lessons } from './lessons/Lessons';
import { useLesson } from './lessons/lessonStore';
import { ModelDialog } from './models/ModelDialog';
import { UpdateNotice } from './offline/UpdateNotice';
import { DryRunPanel } from './own/DryRunPanel';
import { YourTasks } from './own/YourTasks';
import { BatchView } from './panels/BatchView';
import { ChoiceGridPanel } from './panels/ChoiceGridPanel';
import { Curves } from './panels/Curves';
import { GroupView } from './panels/GroupView';
import { Header } from './panels/Header';
import { Inspector } from './panels/Inspector';
import { MemoryBoard } from './panels/MemoryBoard';
import { PlanPanel } from './panels/PlanPanel';
import { RunSummary } from './panels/RunSummary';
import { SessionTree } from './panels/SessionTree';
import { SettingsPanel } from './panels/SettingsPanel';
import { SummaryPanel } from './panels/SummaryPanel';
import { Timeline } from './panels/Timeline';
import { RunsDialog } from './runs/RunsDialog';
import { BenchmarkPanel } from './speed/BenchmarkPanel';
import { ProfilePanel } from './speed/ProfilePanel';
import { useRun } from './state/runStore';
import { pagesFor, useView, type Page } from './state/viewStore';
import { TeamBoard } from './team/TeamBoard';

function Training(): ReactNode {
  const roles = useRun(({ recipe, settings }) => castFor(recipe, settings).workflow.roles);
  const isSingleTurn = useRun(({ recipe }) => RECIPES[recipe].isSingleTurn);
  const isCrafting = useRun(isMulti2);
  const BuiltIn = isCrafting ? LengthPanel : roles.includes('summariser') ? SummaryPanel : ChoiceGridPanel;
  const Learnt = useRun(isOwn) ? DryRunPanel : BuiltIn;
  const Sessions = isCrafting ? CraftBoard : roles.includes('searcher') ? TeamBoard : SessionTree;
  const Board = roles.includes('planner') ? MemoryBoard : isSingleTurn ? BatchView : Sessions;
  return (
    <main className="stage">
      <Curves />
      <Learnt />
      <div className="rollouts">
        <GroupView />
        <Board />
      </div>
      <Inspector />
      <Timeline />
    </main>
  );
}

function PromptLearning(): ReactNode {
  const hasCandidates = useRun(({ recipe }) => recipe === 'combee-gepa');
  const Learnt = useRun(isOwn) ? DryRunPanel : ChoiceGridPanel;
  return (
    <main className="stage">
      <Curves />
      <Learnt />
      <div className="rollouts">
        <FlowPanel />
        <div className="notebook">
          <PlaybookPanel />
          {hasCandidates && <Ancestry />}
        </div>
      </div>
      <RoundInspector />
      <Timeline />
    </main>
  );
}

function Experiments(): ReactNode {
  return (
    <main className="stage experiments-stage">
      <OverloadPanel />
      <RivalPanel />
    </main>
  );
}

function Comparing(): ReactNode {
  return (
    <main className="stage compare-stage">
      <Compare />
    </main>
  );
}

function Performance(): ReactNode {
  return (
    <main className="stage speed-stage">
      <ProfilePanel />
      <BenchmarkPanel />
    </main>
  );
}

const STAGES: Record<Page, () => ReactNode> = {
  Training,
  Lessons,
  'Credit lab': Lab,
  Experiments,
  'Your tasks': YourTasks,
  Ask,
  Compare: Comparing,
  Performance,
};

export function App(): ReactNode {
  const hasPlaybook = useRun(isCombee);
  const pages = pagesFor(hasPlaybook);
  const page = useView((view) => (pages.includes(view.page) ? view.page : 'Training'));
  const isInLesson = useLesson(({ place }) => !!place);
  const dialog = useView((view) => view.dialog);
  const Stage = page === 'Training' && hasPlaybook ? PromptLearning : STAGES[page];
  return (
    <div className="app">
      <Header />
      <aside className="sidebar">
        <nav className="segments pages" aria-label="Pages">
          {pages.map((each) => (
            <button key={each} aria-pressed={each === page} onClick={() => useView.setState({ page: each })}>
              {each}
            </button>
          ))}
        </nav>
        <UpdateNotice />
        {isInLesson ? (
          <LessonGuide />
        ) : (
          <>
            <RunSummary />
            <PlanPanel />
            <SettingsPanel />
          </>
        )}
      </aside>
      <Stage />
      <WhatIfDialog />
      {dialog === 'model' && <ModelDialog />}
      {dialog === 'runs' && <RunsDialog />}
    </div>
  );
}
