import type { ReactNode } from 'react';
import { play } from '../../../app/state/controller';
import { waitsForPlay } from '../../../app/state/runState';
import { useRun } from '../../../app/state/runStore';
import { useStudies } from '../../../app/state/studyStore';
import { ChoiceTable } from '../../../app/training/ChoiceTable';
import { StudyButton } from '../../../app/training/StudyButton';
import { Failure } from '../../../app/ui/Failure';
import { percent } from '../../../app/ui/format';
import type { Evaluation } from '../../../run/evaluation';
import { sum } from '../../../trace/statistics';
import { counted } from '../../../trace/units';
import type { ChoiceGrid } from '../../../worlds/world';
import { RIVAL_TITLE } from '../agent';
import { isHard } from '../manyRelations';
import { notebookIn } from './focusNames';

interface SideProps {
  title: string;
  grid: ChoiceGrid;
  evaluation?: Evaluation;
  rollouts?: number;
  children: ReactNode;
}

function Side({ title, grid, evaluation, rollouts, children }: SideProps): ReactNode {
  return (
    <figure className="side-learnt choices" aria-label={title}>
      <ChoiceTable grid={grid} choices={evaluation?.choices} />
      <figcaption>
        <b>{title}</b>
        <div className="reading tone-right">
          <b>{evaluation ? <data value={evaluation.success}>{percent(evaluation.success)}</data> : '–'}</b>
        </div>
        {evaluation && (
          <p className="note">
            Held out, after {counted(evaluation.step, 'step')} and {rollouts?.toLocaleString('en')} training
            rollouts.
          </p>
        )}
        <p className="note">{children}</p>
      </figcaption>
    </figure>
  );
}

/** One secret, learnt into weights and into words. */
export function RivalPanel(): ReactNode {
  const { rival, failure } = useStudies();
  const run = useRun();
  const { grid, steps } = run;
  const lines = notebookIn(run)?.lines;
  // The rival's Pocket knows only the easy level's relations.
  if (!grid || isHard(run.settings)) return null;
  const evaluation = run.evaluations.at(-1);
  const rollouts = sum(steps.slice(0, evaluation?.step).map((metrics) => metrics.combee?.batch ?? 0));
  const playsToo = steps.length === 0 && !waitsForPlay(run);
  return (
    <section className="panel rival" aria-label="Weights or words">
      <div className="panel-head">
        <h2 className="question">
          Weights or words{' '}
          <span className="note">The same secret and held-out tasks, learnt in two ways.</span>
        </h2>
        <StudyButton kind="rival" onStart={playsToo ? play : undefined}>
          {playsToo ? 'Learn both' : 'Train the weights'}
        </StudyButton>
      </div>
      <Failure message={failure?.kind === 'rival' ? failure.message : undefined} />
      <div className="sides">
        <Side title={`Weights, by ${RIVAL_TITLE}`} grid={grid} {...rival}>
          {rival
            ? `It is spread over ${rival.trained.toLocaleString('en')} of Pocket’s numbers.`
            : 'Pocket’s planner trains, with no playbook.'}
        </Side>
        <Side title="Playbook, by this run" grid={grid} evaluation={evaluation} rollouts={rollouts}>
          {lines?.length ? (
            <code>{lines.map(({ text }) => text).join(' · ')}</code>
          ) : (
            'The playbook is empty.'
          )}
        </Side>
      </div>
    </section>
  );
}
