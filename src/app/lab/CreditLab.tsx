import type { ReactNode } from 'react';
import { ESTIMATOR_NAMES, ESTIMATORS } from '../../credit/estimators';
import { GroupFoot } from '../panels/GroupFoot';
import { Outcome } from '../panels/Outcome';
import { toggleEstimator, useLab } from '../state/labStore';
import { useGroup, useView } from '../state/viewStore';
import { EstimatorColumn } from './EstimatorColumn';
import { Sliders } from './Sliders';

/** One group under several estimators, side by side. */
export function CreditLab(): ReactNode {
  const group = useGroup();
  const estimators = useLab((lab) => lab.estimators);
  const selected = useView((view) => view.selected.rollout);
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
      <Sliders />
      {group && (
        <div
          className="side-by-side"
          style={{ gridTemplateRows: `auto repeat(${group.rollouts.length}, minmax(1.45rem, 2.8rem))` }}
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
          {estimators.map((name) => (
            <EstimatorColumn key={name} name={name} />
          ))}
        </div>
      )}
      <GroupFoot legend="A tile is a trained session. A dot marks one on which a guard of Mosaic fired." />
    </section>
  );
}
