import { useState, type DragEvent, type ReactNode } from 'react';
import { MOST_LOG_FILES } from '../../run/imported/rollouts';
import { droppedFiles, hasFiles } from '../droppedFiles';
import { Inspector } from '../panels/Inspector';
import { Timeline } from '../panels/Timeline';
import { openLog, useLog } from '../state/logStore';
import { CreditLab } from './CreditLab';
import { EstimatorEditor } from './EstimatorEditor';
import { GroupList } from './GroupList';
import { LabBar } from './LabBar';
import { LoggedGroupPanel } from './LoggedGroupPanel';
import { LoggedInspector } from './LoggedInspector';
import { LogSummary } from './LogSummary';
import { MeasurePanel } from './MeasurePanel';

/** The credit lab's stage. It shows the run, or rollouts that were opened or dropped on it. */
export function Lab(): ReactNode {
  const showsLog = useLog((log) => log.isShown);
  const [isDropping, setDropping] = useState(false);

  /** Keeps a drag of files from the rest of the page, which would take them for tasks. */
  function claims(event: DragEvent): boolean {
    if (!hasFiles(event.dataTransfer)) return false;
    event.preventDefault();
    event.stopPropagation();
    return true;
  }

  return (
    <main
      className={`stage lab-stage ${showsLog ? 'log-stage' : ''}`}
      data-dropping={isDropping}
      onDragOver={(event) => setDropping(claims(event))}
      onDragLeave={() => setDropping(false)}
      onDrop={(event) => {
        setDropping(false);
        if (claims(event)) void openLog(droppedFiles(event.dataTransfer, MOST_LOG_FILES));
      }}
    >
      <div className="rollouts">
        <LabBar />
        {showsLog ? <LoggedGroupPanel /> : <CreditLab />}
        {showsLog ? (
          <div className="log-panels">
            <GroupList />
            <LogSummary />
          </div>
        ) : (
          <MeasurePanel />
        )}
      </div>
      {showsLog ? <LoggedInspector /> : <Inspector />}
      {!showsLog && <Timeline />}
      <EstimatorEditor />
    </main>
  );
}
