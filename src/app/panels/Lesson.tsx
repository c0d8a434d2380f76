import type { ReactNode } from 'react';
import { adviceFor } from '../../run/advice';
import { RECIPES } from '../../run/recipes';
import { percent } from '../format';
import { isFinished, useRun, type RunState } from '../state/runStore';

function progressOf(run: RunState): string | undefined {
  const [first, last] = [run.evaluations[0], run.evaluations.at(-1)];
  if (!first || !last) return undefined;
  if (run.steps.length === 0)
    return `Untrained, it solves ${percent(first.success)} of held-out tasks. Press Play.`;
  if (last.step === 0) return `Untrained, it solved ${percent(first.success)} of held-out tasks.`;
  const change = `Held-out success went from ${percent(first.success)} to ${percent(last.success)} in ${last.step} steps.`;
  return isFinished(run) ? `${change} Drag the timeline to look back, or raise Steps to go on.` : change;
}

/** What the settings have made of the recipe, where that is no longer the paper's method. */
function variationOf({ recipe, settings }: RunState): string {
  const notes = [
    settings['rollout.context'] === 'monolithic' && 'One context now does the work of all four roles.',
    recipe === 'flow-grpo' &&
      settings['credit.estimator'] === 'mosaic' &&
      'Mosaic on AgentFlow is our extension of the paper.',
    settings['train.method'] === 'frozen' && 'The weights are frozen, so the credit shown trains nothing.',
    settings['train.method'] === 'supervised' &&
      'The rollouts and their credit are a teacher’s. Held-out success is that of the student who imitates them.',
  ];
  return notes.filter(Boolean).join(' ');
}

export function Lesson(): ReactNode {
  const { title, summary } = RECIPES[useRun((run) => run.recipe)];
  const variation = useRun(variationOf);
  const error = useRun((run) => run.error);
  const progress = useRun(progressOf);
  const advice = useRun((run) => adviceFor(run.steps));
  return (
    <section className="lesson">
      <h2>{title}</h2>
      <p>{summary}</p>
      {variation && <p>{variation}</p>}
      <p className="note">
        Every role is played by Pocket, a tiny Qwen3 model. It knows the wording of these tasks and nothing
        else.
      </p>
      {error ? (
        <p className="callout error" role="alert">
          The run stopped: {error} Reset starts it again.
        </p>
      ) : (
        <p className="callout" data-testid="progress">
          {progress ?? 'Measuring the untrained model…'}
        </p>
      )}
      {advice && (
        <p className="callout advice" role="status">
          {advice}
        </p>
      )}
    </section>
  );
}
