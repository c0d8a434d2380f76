import type { ReactNode } from 'react';
import { lineupFor } from '../../run/recipes';
import { waitsForPlay } from '../state/runState';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { ChoiceTable } from './ChoiceTable';

const ROWS_THAT_FIT = 16;

/** What was learnt: how often each choice was made on the held-out tasks, beside the right one. */
export function ChoiceGridPanel({ isLatest = false }: { isLatest?: boolean }): ReactNode {
  const grid = useRun((run) => run.grid);
  const roles = useRun(({ recipe, settings }) => lineupFor(recipe, settings).workflow.trainedRoles);
  const upTo = useView((view) => (view.following || isLatest ? Infinity : (view.trace?.metrics.step ?? 0)));
  const evaluation = useRun((run) => run.evaluations.findLast(({ step }) => step <= upTo));
  const isStageOne = useView((view) => view.trace?.stage === 'teacher');
  const teacher = isStageOne ? evaluation?.teacher : undefined;
  const role = teacher ? 'teacher' : roles.length === 1 ? roles[0] : 'agent';
  const isIdle = useRun((run) => waitsForPlay(run) && run.status === 'paused');
  const table = grid && <ChoiceTable grid={grid} choices={(teacher ?? evaluation)?.choices} />;
  return (
    <section className="panel choices" aria-label="Choices">
      <div className="panel-head">
        <h2>What the {role} chooses</h2>
        <span className="note">
          {evaluation ? `held out, step ${evaluation.step}` : isIdle ? 'measured at Play' : 'measuring…'}
        </span>
      </div>
      {grid && grid.rows.length > ROWS_THAT_FIT ? (
        <div className="scroll long" tabIndex={0} role="group" aria-label={`Every ${grid.rowKind}`}>
          {table}
        </div>
      ) : (
        table
      )}
    </section>
  );
}
