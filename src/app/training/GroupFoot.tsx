import type { ReactNode } from 'react';
import { WARM_UP } from '../../learning/warmUp';
import { GLOSSARY } from '../../lessons/glossary';
import { BY_CRITIC } from '../state/columnNames';
import { useMethodView } from '../state/methodViews';
import { showTrace, useView } from '../state/viewStore';
import { FULL_ADVANTAGE, FULL_CRITIC_ADVANTAGE } from '../ui/advantageColour';
import { AdvantageLegend } from '../ui/AdvantageLegend';
import { Explained } from '../ui/Term';

/** The step's groups to choose from, and the colour scale. */
export function GroupFoot({ legend }: { legend: string }): ReactNode {
  const trace = useView((view) => view.trace);
  const shown = useView((view) => view.group);
  const hasCritic = useMethodView().credit?.column === BY_CRITIC;
  const isCritics = useView(({ page }) => page === 'Training') && hasCritic;
  const isWatched = trace?.stage === WARM_UP && !hasCritic;
  return (
    <div className="group-foot">
      <span className="note">
        <Explained
          name="Groups"
          meaning={`${GLOSSARY.group} Each button is one of this step’s, with how many of its rollouts were right.`}
        />
      </span>
      <div className="segments group-tabs" role="group" aria-label="The step's groups">
        {trace?.groups.map(({ task, rollouts, hasSignal }, index) => {
          const rewards = rollouts.flatMap(({ reward }) => reward ?? []);
          const score = `${rewards.filter(({ success }) => success).length}/${rewards.length}`;
          return (
            <button
              key={index}
              className={hasSignal ? 'signal' : ''}
              aria-pressed={index === shown}
              title={`${task.question} ${score} right, ${hasSignal ? 'with' : 'no'} signal`}
              onClick={() => showTrace(trace, false, index)}
            >
              {score}
            </button>
          );
        })}
      </div>
      {isWatched && <span className="note">In the warm-up these advantages train nothing.</span>}
      <AdvantageLegend help={legend} full={isCritics ? FULL_CRITIC_ADVANTAGE : FULL_ADVANTAGE} />
    </div>
  );
}
