/** How a run stands, in a sentence or two. */
import { stagesOf } from '../../run/recipes';
import { isAllOnServer } from '../../run/roles';
import { stageAt } from '../../run/stage';
import { capitalised, counted } from '../../trace/units';
import { viewOf } from '../state/methodViews';
import { editedIn, isFinished, showsRealRecording, waitsForPlay, type RunState } from '../state/runState';
import { percent } from '../ui/format';

/** `isBrief` leaves out the controls of the Training page. */
export function progressOf(run: RunState, isBrief = false): string {
  const [first, last] = [run.evaluations[0], run.evaluations.at(-1)];
  if (run.status === 'failed') return 'The run has stopped.';
  if (run.status === 'loading' || run.activity) return run.activity ?? 'Starting…';
  if (!first || !last)
    return waitsForPlay(run) && run.status === 'paused'
      ? `${isAllOnServer(run) || run.engine ? 'The server has answered one task' : 'The plan is below'}. Press Play.`
      : 'Measuring the untrained model…';
  const edited = editedIn(run);
  if (run.steps.length === 0)
    return `${edited ? `With your ${edited}` : 'Untrained'}, it solves ${percent(first.success)} of held-out tasks. Press Play.`;
  const own = viewOf(run).progress?.(run);
  if (own) return own;
  const warmUp = run.settings['warmup.steps'];
  if (run.steps.length < warmUp && !isFinished(run))
    return (
      `Warm-up, step ${run.steps.length} of ${warmUp}: every role imitates demonstrations, and rewards come after. ` +
      `At step ${last.step} it solved ${percent(last.success)} of held-out tasks.`
    );
  if (last.step === 0) return `Untrained, it solved ${percent(first.success)} of held-out tasks.`;
  const [from, to] = [first, last].map(({ success }) => percent(success));
  const change = `Held-out success ${from === to ? 'is still' : `went from ${from} to`} ${to} after ${counted(last.step, 'step')}.`;
  if (isFinished(run) && isBrief) return change;
  if (isFinished(run))
    return `${change} Drag the timeline to look back${showsRealRecording(run) ? '' : ', or raise Steps to go on'}.`;
  const { name, about } = stageAt(stagesOf(run), run.steps.length + 1);
  return about ? `${capitalised(name)} stage: ${about}. ${change}` : change;
}
