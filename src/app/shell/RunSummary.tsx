import type { ReactNode } from 'react';
import { adviceFor } from '../../run/advice';
import { RECIPES, trainsWeights } from '../../run/registry';
import { isAllOnServer } from '../../run/roles';
import { isOwn } from '../../run/spec';
import { teacherSource } from '../../run/teacher';
import { counted } from '../../trace/units';
import { HeldOutAnswers } from '../answers/HeldOutAnswers';
import { problemInWords } from '../own/problemInWords';
import { Credit } from '../real/Credit';
import { Returning } from '../start/Returning';
import { Earned, Learnt } from '../start/Story';
import { chooseBuiltInTasks } from '../state/controller';
import { useMethodView, viewOf } from '../state/methodViews';
import { isFinished, showsRealRecording, type RunState } from '../state/runState';
import { useRun } from '../state/runStore';
import { percent, shortName } from '../ui/format';
import { WithTerms } from '../ui/Term';
import { withLabels } from '../ui/withLabels';
import { Notices } from './Notices';
import { progressOf } from './progress';
import { isDistilled } from '../../run/teacher';

const REAL_RUN =
  'SmolLM2-135M learns to search Wikipedia paragraphs for questions that take two or more steps. ' +
  'It imitates demonstrations first, in the shaded steps, and then its planner learns from rewards.';

/** What the settings have made of the recipe, where its summary no longer says it all. */
function variationOf(run: RunState): string {
  const { settings } = run;
  const notes = [
    settings['world.level'] === 'hard' && 'This is the hard level.',
    settings['world.misfiled'] > 0 &&
      `${percent(settings['world.misfiled'])} of the facts are not in their usual source, but in another.`,
    settings['world.unreliable'] > 0 &&
      `${percent(settings['world.unreliable'])} of look-ups in the right source find nothing, and must be tried again.`,
    ...(viewOf(run).variations?.(run) ?? []),
    settings['train.method'] === 'frozen' && 'The weights are frozen, so the credit shown trains nothing.',
    isDistilled(run) && 'The taught roles take their credit from a teacher, token by token.',
    settings['train.method'] === 'supervised' &&
      'The rollouts and their credit are a teacher’s. Held-out success is that of the student who imitates them.',
  ];
  return notes.filter(Boolean).join(' ');
}

function castInWords(run: RunState): string {
  const { model, server, adapter, teacher } = run;
  if (isAllOnServer(run)) return `Every role is played by ${server!.model}, on a server.`;
  const player = model
    ? `${shortName(model.name)} runs ${run.engine ? 'on the remote engine' : 'in this tab'}${adapter ? ', starting from an imported adapter' : ''}.`
    : `${server ? 'The tab runs' : 'Every role is played by'} Pocket, a tiny Qwen3 model. It knows the wording of these tasks and nothing else.`;
  const notes = [
    player,

    server && `On a server, ${server.model} is the ${server.roles.join(', ')}.`,
    teacher && teacherSource(run) === 'model' && `The teacher is ${shortName(teacher.name)}.`,
  ];
  return notes.filter(Boolean).join(' ');
}

/** A run that has ended all right needs no advice on how to find more signal. */
const adviceOn = (run: RunState): string | undefined =>
  isFinished(run) &&
  run.steps.slice(-3).every(({ success, unscored, skipped }) => success! >= 0.9 && !unscored && !skipped) &&
  trainsWeights(run)
    ? undefined
    : adviceFor(run, run.steps);

/** `isBrief` is for the views that only use the run. */
export function RunSummary({ isBrief }: { isBrief: boolean }): ReactNode {
  const { title, paper, summary } = RECIPES[useRun((run) => run.recipe)];
  const isRecorded = useRun(showsRealRecording);
  const own = useRun((run) => (isRecorded ? REAL_RUN : isOwn(run) && problemInWords(run)));
  const variation = useRun(variationOf);
  const cast = useRun(castInWords);
  const error = useRun((run) => run.error);
  const progress = useRun((run) => progressOf(run, isBrief));
  const advice = useRun((run) => !isRecorded && adviceOn(run));
  const { Status } = useMethodView();
  const unscored = useRun((run) => run.evaluations.at(-1)?.unscored ?? 0);
  const hasEnded = useRun(
    (run) =>
      isFinished(run) &&
      run.status === 'paused' &&
      run.steps.length > 0 &&
      trainsWeights(run) &&
      !viewOf(run).credit,
  );
  return (
    <section className="run-summary">
      <h2>
        {title}
        {paper && <span className="note"> · {paper}</span>}
      </h2>
      {!isBrief && (
        <p>
          <WithTerms>{own || summary}</WithTerms>
        </p>
      )}
      {own && (
        <button className="small" onClick={chooseBuiltInTasks}>
          Back to the built-in tasks
        </button>
      )}
      {variation && <p>{variation}</p>}
      {isRecorded ? <Credit /> : !isBrief && <p className="note">{cast}</p>}
      {!error && (
        <div className="callout">
          <p data-testid="progress">
            <WithTerms>{progress}</WithTerms>
          </p>
          {!isBrief && <Learnt />}
        </div>
      )}
      {!isBrief && hasEnded && <Earned />}
      {!isBrief && <Returning />}
      {unscored > 0 && (
        <p className="note">
          {counted(unscored, 'held-out task')} could not be scored, and {unscored > 1 ? 'are' : 'is'} left
          out.
        </p>
      )}
      <HeldOutAnswers />
      {Status && <Status />}
      <Notices />
      {advice && (
        <p className="callout advice" role="status">
          {withLabels(advice)}
        </p>
      )}
    </section>
  );
}
