import { useState, type ReactNode } from 'react';
import type { SessionType } from '../../trace/records';
import { percent } from '../format';
import { useBatchCurve } from '../state/batches';
import { useRun } from '../state/runStore';
import { Chart, type Series } from './Chart';

const SESSION_TYPES: SessionType[] = ['normal', 'compaction', 'subagent'];

const tenths = (value: number): string => value.toFixed(1);
const thousandths = (value: number): string => value.toFixed(3);

/** A curve for each type of session that the run has had. */
function useSessionsByType(): Series[] {
  const curve = useBatchCurve();
  return SESSION_TYPES.map((type) => ({
    label: type,
    tone: `tone-${type}`,
    points: curve(({ allocation }) => allocation?.[type]),
  })).filter(({ label, points }) => label === 'normal' || points.some(([, count]) => count > 0));
}

function Learning(): ReactNode {
  const evaluations = useRun((run) => run.evaluations);
  const curve = useBatchCurve();
  return (
    <>
      <Chart
        title="Held-out success"
        help="The share of held-out tasks solved. The faint line is success in each training batch."
        series={[{ points: evaluations.map(({ step, success }) => [step, success]), tone: 'tone-right' }]}
        behind={curve(({ success }) => success)}
        isShare
        format={percent}
      />
      <Chart
        title="Sessions a trajectory"
        help="The mean number of sessions, of all roles, on the held-out tasks. The faint line is each training batch."
        series={[{ points: evaluations.map(({ step, sessions }) => [step, sessions]) }]}
        behind={curve(({ sessions }) => sessions)}
        format={tenths}
      />
      <Chart
        title="Groups with signal"
        help="The share of a step's groups in which some advantage is not 0. Only those teach anything."
        series={[{ points: curve(({ signal }) => signal) }]}
        isShare
        format={percent}
      />
    </>
  );
}

function Sessions(): ReactNode {
  const curve = useBatchCurve();
  return (
    <>
      <Chart
        title="Sessions by type"
        help="The mean number of each type in a trajectory of the training batch."
        series={useSessionsByType()}
        format={tenths}
      />
      <Chart
        title="Sessions by outcome"
        help="The mean number of sessions in the batch's trajectories that succeeded, and in those that failed."
        series={[
          { label: 'right', tone: 'tone-right', points: curve(({ allocation }) => allocation?.succeeded) },
          { label: 'wrong', tone: 'tone-muted', points: curve(({ allocation }) => allocation?.failed) },
        ]}
        format={tenths}
      />
      <Chart
        title="Sessions with a gain"
        help="The share of sessions after which the right answer was more likely than before. A session that answers is not counted."
        series={[{ points: curve(({ positiveGainShare }) => positiveGainShare) }]}
        isShare
        format={percent}
      />
    </>
  );
}

function Diagnostics(): ReactNode {
  const curve = useBatchCurve();
  return (
    <>
      <Chart
        title="KL to the base"
        help="How far the trained role has moved from the untrained model, in nats a token."
        series={[{ points: curve(({ kl }) => kl) }]}
        format={thousandths}
      />
      <Chart
        title="Entropy"
        help="How undecided the trained role is, in nats a token."
        series={[{ points: curve(({ entropy }) => entropy) }]}
        format={thousandths}
      />
      <Chart
        title="Tool errors"
        help="The share of tool calls that were malformed. A source that has no record is not an error."
        series={[{ points: curve(({ toolErrors }) => toolErrors) }]}
        isShare
        format={percent}
      />
    </>
  );
}

const TABS = { Learning, Sessions, Diagnostics };

export function Curves(): ReactNode {
  const [tab, setTab] = useState<keyof typeof TABS>('Learning');
  const Charts = TABS[tab];
  return (
    <section className="panel curves" aria-label="Curves">
      <div className="segments upright" role="group" aria-label="Which curves">
        {(Object.keys(TABS) as (keyof typeof TABS)[]).map((each) => (
          <button key={each} aria-pressed={each === tab} onClick={() => setTab(each)}>
            {each}
          </button>
        ))}
      </div>
      <Charts />
    </section>
  );
}
