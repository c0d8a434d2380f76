import { useState, type ReactNode } from 'react';
import type { StepMetrics } from '../../methods/report';
import { percent } from '../format';
import { useRun } from '../state/runStore';
import { Chart, type Point } from './Chart';

const TABS = ['Learning', 'Diagnostics'] as const;

export function Curves(): ReactNode {
  const [tab, setTab] = useState<(typeof TABS)[number]>('Learning');
  const steps = useRun((run) => run.steps);
  const evaluations = useRun((run) => run.evaluations);
  const preview = useRun((run) => run.traces[0]?.metrics);
  const batches = preview?.step === 0 ? [preview, ...steps] : steps;
  const ofBatches = (read: (metrics: StepMetrics) => number): Point[] =>
    batches.map((each) => [each.step, read(each)]);

  return (
    <section className="panel curves" aria-label="Curves">
      <div className="segments upright" role="group" aria-label="Which curves">
        {TABS.map((each) => (
          <button key={each} aria-pressed={each === tab} onClick={() => setTab(each)}>
            {each}
          </button>
        ))}
      </div>
      {tab === 'Learning' ? (
        <>
          <Chart
            title="Held-out success"
            help="The share of held-out tasks solved. The faint line is success in each training batch."
            points={evaluations.map(({ step, success }) => [step, success])}
            behind={ofBatches(({ success }) => success)}
            top={1}
            format={percent}
            tone="success"
          />
          <Chart
            title="Sessions a trajectory"
            help="The mean number of sessions, of all roles, on the held-out tasks. A wasted turn adds to it."
            points={evaluations.map(({ step, sessions }) => [step, sessions])}
            format={(value) => value.toFixed(1)}
          />
          <Chart
            title="Groups with signal"
            help="The share of a step's groups whose rewards differ. Only those teach anything."
            points={ofBatches(({ signal }) => signal)}
            top={1}
            format={percent}
          />
        </>
      ) : (
        <>
          <Chart
            title="KL to the base"
            help="How far the trained role has moved from the untrained model, in nats a token."
            points={ofBatches(({ kl }) => kl)}
            format={(value) => value.toFixed(3)}
          />
          <Chart
            title="Entropy"
            help="How undecided the trained role is, in nats a token."
            points={ofBatches(({ entropy }) => entropy)}
            format={(value) => value.toFixed(3)}
          />
          <Chart
            title="Tool errors"
            help="The share of tool calls that were malformed. A source that has no record is not an error."
            points={ofBatches(({ toolErrors }) => toolErrors)}
            top={1}
            format={percent}
          />
        </>
      )}
    </section>
  );
}
