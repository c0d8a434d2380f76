import type { ReactNode } from 'react';
import { followNewest, showStep } from '../state/following';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';

/** Drags back through the steps whose traces are kept. */
export function Timeline(): ReactNode {
  const oldest = useRun((run) => run.traces[0]?.metrics.step ?? 0);
  const newest = useRun((run) => run.traces.at(-1)?.metrics.step ?? 0);
  const shown = useView((view) => view.trace?.metrics.step ?? 0);
  const following = useView((view) => view.following);
  return (
    <div className="timeline">
      <span className="note">
        Showing step <b data-testid="shown-step">{shown}</b>
      </span>
      <input
        type="range"
        aria-label="Timeline"
        min={oldest}
        max={newest}
        value={shown}
        disabled={oldest === newest}
        onChange={(event) => showStep(event.target.valueAsNumber)}
      />
      <button onClick={followNewest} disabled={following}>
        {following ? 'Following the run' : 'Follow the run'}
      </button>
    </div>
  );
}
