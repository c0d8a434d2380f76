import type { ReactNode } from 'react';
import { RewardPanel } from './RewardPanel';
import { StartPanel } from './StartPanel';
import { TasksPanel } from './TasksPanel';
import { ToolsPanel } from './ToolsPanel';

export function YourTasks(): ReactNode {
  return (
    <main className="stage own-stage">
      <TasksPanel />
      <div className="own-steps scroll">
        <RewardPanel />
        <ToolsPanel />
        <StartPanel />
      </div>
    </main>
  );
}
