import type { ReactNode } from 'react';
import { ESTIMATOR_NAMES, ESTIMATORS } from '../../credit/estimators';
import { lineupFor } from '../../run/recipes';
import { trainedSessions } from '../../trace/records';
import { toggleEstimator, useColumns, useLab } from '../state/labStore';
import { useRun } from '../state/runStore';
import { useGroup, useView } from '../state/viewStore';
import { GroupFoot } from '../training/GroupFoot';
import { oneTabStop } from '../ui/oneTabStop';
import { Outcome } from '../ui/Outcome';
import { EstimatorColumn } from './EstimatorColumn';
import { Sliders } from './Sliders';

const TILE_PIXELS = 28;

/** One group under several estimators, side by side. */
export function CreditLab(): ReactNode {
  const group = useGroup();
  const estimators = useLab((lab) => lab.estimators);
  const columns = useColumns();
  const selected = useView((view) => view.selected.rollout);
  const hasProbes = useRun(
    ({ recipe, settings }) => lineupFor(recipe, settings).workflow.evidence !== undefined,
  );
  // The page probes every step, and the command line only those whose estimator asks.
  const lacksGains = useView(
    ({ trace }) => hasProbes && trace?.seconds === 0 && trace.metrics.positiveGain === undefined,
  );
  return (
    <section className="panel lab" aria-label="Credit lab">
      <div className="panel-head">
        <h2 className="question" title={group?.task.question}>
          {group?.task.question ?? 'Sampling the first group…'}
        </h2>
        <div className="segments" role="group" aria-label="Estimators">
          {ESTIMATOR_NAMES.map((name) => (
            <button
              key={name}
              aria-pressed={estimators.includes(name)}
              title={ESTIMATORS[name].summary}
              onClick={() => toggleEstimator(name)}
            >
              {name}
            </button>
          ))}
        </div>
      </div>
      {lacksGains && <p className="note">This step was saved with no gains, so any gain term is 0 here.</p>}
      {group && (
        <div
          ref={oneTabStop}
          className="side-by-side"
          style={{
            gridTemplateRows: `max-content repeat(${group.rollouts.length}, 1.9rem)`,
            // Columns that would be too narrow for their figures scroll sideways.
            gridAutoColumns: `minmax(max(7rem, ${TILE_PIXELS * Math.max(...group.rollouts.map((each) => trainedSessions(each).length)) + 12}px), 1fr)`,
          }}
        >
          <div className="column outcomes">
            <span className="note">
              Answer: <b>{group.task.answer}</b>
            </span>
            {group.rollouts.map((rollout, index) => (
              <div key={index} className={index === selected ? 'current' : ''}>
                <span className="note figure">{index + 1}</span> <Outcome rollout={rollout} />
              </div>
            ))}
          </div>
          {columns.map((name) => (
            <EstimatorColumn key={name} name={name} />
          ))}
        </div>
      )}
      <GroupFoot legend="A tile is a trained session. A dot marks one on which an estimator’s guard fired." />
      {ESTIMATOR_NAMES.map((name) => (
        <Sliders key={name} estimator={ESTIMATORS[name]} />
      ))}
    </section>
  );
}
