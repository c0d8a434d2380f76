import type { ReactNode } from 'react';
import { RECIPES } from '../run/recipes';
import { BatchView } from './panels/BatchView';
import { ChoiceGridPanel } from './panels/ChoiceGridPanel';
import { Curves } from './panels/Curves';
import { GroupView } from './panels/GroupView';
import { Header } from './panels/Header';
import { Inspector } from './panels/Inspector';
import { Lesson } from './panels/Lesson';
import { MemoryBoard } from './panels/MemoryBoard';
import { SettingsPanel } from './panels/SettingsPanel';
import { Timeline } from './panels/Timeline';
import { useRun } from './state/runStore';

export function App(): ReactNode {
  const hasMemory = useRun((run) => RECIPES[run.recipe].usesTools);
  return (
    <div className="app">
      <Header />
      <aside className="sidebar">
        <Lesson />
        <SettingsPanel />
      </aside>
      <main className="stage">
        <Curves />
        <ChoiceGridPanel />
        <div className="rollouts">
          <GroupView />
          {hasMemory ? <MemoryBoard /> : <BatchView />}
        </div>
        <Inspector />
        <Timeline />
      </main>
    </div>
  );
}
