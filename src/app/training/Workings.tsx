import type { ReactNode } from 'react';
import type { ScoredRollout } from '../../credit/estimator';
import { ESTIMATORS } from '../../credit/estimators';
import { outcomeIngredients } from '../../credit/standardise';
import { trainedSessions } from '../../trace/records';
import { isOurs } from '../state/columnNames';
import { useCreditGroup, useLabParameters } from '../state/labStore';
import { useGroup, useView } from '../state/viewStore';
import { signed } from '../ui/format';
import { Explained } from '../ui/Term';

/** The quantities inside the terms of the selected session's advantage. */
export function Workings({ estimator }: { estimator: string }): ReactNode {
  const [group, seen, parameters] = [useGroup(), useCreditGroup(), useLabParameters()];
  const { rollout, path } = useView((view) => view.selected);
  if (!group || !seen || !parameters || !isOurs(estimator) || estimator === 'measured') return null;
  const scored = seen.rollouts.filter((each): each is ScoredRollout => each.reward !== null);
  const index = scored.indexOf(seen.rollouts[rollout] as ScoredRollout);
  const session = trainedSessions(group.rollouts[rollout]).findIndex((each) => each.path === path);
  const { ingredients = outcomeIngredients } = ESTIMATORS[estimator];
  return (
    <details className="workings">
      <summary>Where these numbers come from</summary>
      <dl>
        {ingredients(scored, index, session, parameters).map(({ label, meaning, working, value }) => (
          <div key={label}>
            <dt>
              <Explained name={label} meaning={meaning} />
            </dt>
            <dd className="note">{working}</dd>
            <dd className="figure">{signed(value, 4)}</dd>
          </div>
        ))}
      </dl>
    </details>
  );
}
