import { readPlaybook } from '../../run/combee/markdown';
import { markUnsaved, save } from './autosave';
import { evaluateIfDue, handleError } from './lifecycle';
import { followNewest } from './following';
import { refreshCombee } from './roundStore';
import { useRun, waitsForPlay } from './runStore';
import { currency, enqueue, liveTrainer } from './trainerLink';

/** A playbook that is refused leaves the run as it is. */
export async function editPlaybook(markdown: string): Promise<void> {
  const isCurrent = currency();
  const written = readPlaybook('the playbook', markdown);
  const { evaluations, changes } = await liveTrainer().remote.editPlaybook(
    useRun.getState().settings,
    written,
  );
  if (!isCurrent()) return;
  useRun.setState(({ traces }) => ({ evaluations, traces: traces.with(-1, { ...traces.at(-1)!, changes }) }));
  markUnsaved();
  await refreshCombee();
  followNewest();
  enqueue(async (isCurrent) => {
    if (!waitsForPlay(useRun.getState())) await evaluateIfDue(isCurrent);
    await save();
  }, handleError);
}
