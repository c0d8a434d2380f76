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

export function Lesson(): ReactNode {
  const { title, summary } = RECIPES[useRun((run) => run.recipe)];
  const error = useRun((run) => run.error);
  const progress = useRun(progressOf);
  const advice = useRun((run) => adviceFor(run.steps));
  return (
    <section className="lesson">
      <h2>{title}</h2>
      <p>{summary}</p>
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
