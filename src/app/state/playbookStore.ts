/** What a person does with a playbook: edit it, and measure beside it. */
import { create } from 'zustand';
import { readPlaybook } from '../../run/combee/markdown';
import { messageOf } from '../../trace/refusal';
import type { Findings, Study } from '../worker/studies';
import { markUnsaved, save } from './autosave';
import { evaluateIfDue, handleError } from './lifecycle';
import { followNewest } from './following';
import { refreshCombee } from './roundStore';
import { useRun, waitsForPlay, type RunState } from './runStore';
import { currency, currentTrainer, enqueue } from './trainerLink';

interface StudyState extends Findings {
  running?: Study;
  failure?: { kind: Study['kind']; message: string };
}

export const useStudies = create<StudyState>(() => ({}));

const lineIds = ({ combee }: RunState): string | undefined =>
  combee?.notebook.lines.map(({ id }) => id).join();

// Findings belong to one run, and a line's worth to one playbook.
useRun.subscribe((run, earlier) => {
  if (!run.combee && earlier.combee) useStudies.setState({}, true);
  if (lineIds(run) === lineIds(earlier)) return;
  if (useStudies.getState().running?.kind === 'worth') stopStudy();
  useStudies.setState({ worth: undefined });
});

/** A playbook that is refused leaves the run as it is. */
export async function editPlaybook(markdown: string): Promise<void> {
  const isCurrent = currency();
  const written = readPlaybook('the playbook', markdown);
  const { evaluations, changes } = await currentTrainer()!.remote.editPlaybook(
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

export function stopStudy(): void {
  useStudies.setState({ running: undefined });
  void currentTrainer()?.remote.beginStudy();
}

/** One runs at a time, in turns with the run's own steps. */
export async function runStudy(study: Study): Promise<void> {
  const { remote } = currentTrainer()!;
  const isWanted = (): boolean => useStudies.getState().running === study;
  const earlier = useStudies.getState().worth;
  useStudies.setState({ running: study, failure: undefined });
  try {
    await remote.beginStudy(useRun.getState().settings, study);
    while (isWanted()) {
      const found = await remote.studyMore();
      if (!found || !isWanted()) break;
      useStudies.setState(found.worth ? { worth: { ...earlier, ...found.worth } } : found);
    }
  } catch (error) {
    if (isWanted()) useStudies.setState({ failure: { kind: study.kind, message: messageOf(error) } });
  }
  if (isWanted()) useStudies.setState({ running: undefined });
  await refreshCombee();
  await save();
}
