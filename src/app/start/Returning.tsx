import type { ReactNode } from 'react';
import { allRuns, useLibrary } from '../state/libraryStore';
import { hasWork, isUnderWay } from '../state/runState';
import { useRun } from '../state/runStore';
import { openRun } from '../state/savedRuns';
import { Failure } from '../ui/Failure';
import { useAction } from '../ui/useAction';

const VISIT_BEGAN = Date.now();

/** Offers the latest run of an earlier visit, until this one has a run of its own. */
export function Returning(): ReactNode {
  const latest = useLibrary((library) => allRuns(library).at(0));
  const isFresh = useRun((run) => !hasWork(run) && !isUnderWay(run) && !run.isReopened && !run.recording);
  const { busy, failure, attempt } = useAction();
  if (!latest || latest.savedAt > VISIT_BEGAN || !isFresh) return null;
  return (
    <div className="callout returning">
      <p>
        Your last run, <b>{latest.name}</b>, is saved at step {latest.step}.
      </p>
      <button className="small" disabled={!!busy} onClick={() => attempt('Opening…', () => openRun(latest))}>
        {busy ?? 'Go back to it'}
      </button>
      <Failure message={failure} />
    </div>
  );
}
