import type { ReactNode } from 'react';
import { castFor } from '../run/recipes';
import { Compare } from './compare/Compare';
import { CreditLab } from './lab/CreditLab';
import { MeasurePanel } from './lab/MeasurePanel';
import { WhatIfDialog } from './lab/WhatIfDialog';
import { BatchView } from './panels/BatchView';
import { ChoiceGridPanel } from './panels/ChoiceGridPanel';
import { Curves } from './panels/Curves';
import { GroupView } from './panels/GroupView';
import { Header } from './panels/Header';
import { Inspector } from './panels/Inspector';
import { Lesson } from './panels/Lesson';
import { MemoryBoard } from './panels/MemoryBoard';
import { SessionTree } from './panels/SessionTree';
import { SettingsPanel } from './panels/SettingsPanel';
import { SummaryPanel } from './panels/SummaryPanel';
import { Timeline } from './panels/Timeline';
import { useRun } from './state/runStore';
import { PAGES, useView, type Page } from './state/viewStore';

function Training(): ReactNode {
  const roles = useRun(({ recipe, settings }) => castFor(recipe, settings).workflow.roles);
  const Board = roles.includes('planner')
    ? MemoryBoard
    : roles.includes('answerer')
      ? BatchView
      : SessionTree;
  return (
    <main className="stage">
      <Curves />
      {roles.includes('summariser') ? <SummaryPanel /> : <ChoiceGridPanel />}
      <div className="rollouts">
        <GroupView />
        <Board />
      </div>
      <Inspector />
      <Timeline />
    </main>
  );
}

function Lab(): ReactNode {
  return (
    <main className="stage lab-stage">
      <div className="rollouts">
        <CreditLab />
        <MeasurePanel />
      </div>
      <Inspector />
      <Timeline />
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

const STAGES: Record<Page, () => ReactNode> = { Training, 'Credit lab': Lab, Compare: Comparing };

export function App(): ReactNode {
  const page = useView((view) => view.page);
  const Stage = STAGES[page];
  return (
    <div className="app">
      <Header />
      <aside className="sidebar">
        <nav className="segments pages" aria-label="Pages">
          {PAGES.map((each) => (
            <button key={each} aria-pressed={each === page} onClick={() => useView.setState({ page: each })}>
              {each}
            </button>
          ))}
        </nav>
        <Lesson />
        <SettingsPanel />
      </aside>
      <Stage />
      <WhatIfDialog />
    </div>
  );
}
