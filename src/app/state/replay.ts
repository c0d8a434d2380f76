/** A step's rollouts end in a fraction of a second, so the memory board plays one back from its trace at a reader's pace. */
import { PACES, useView } from './viewStore';

let latest = 0;

/** Resolves when the selected rollout has played to its end, or something else has been chosen. */
export async function replay(): Promise<void> {
  const own = ++latest;
  const { trace, group, selected } = useView.getState();
  const { sessions = [] } = trace?.groups[group].rollouts[selected.rollout] ?? {};
  for (const [replayAt, { trained, path }] of sessions.entries()) {
    useView.setState(trained ? { replayAt, selected: { ...selected, path } } : { replayAt });
    // The answer stays a little longer, to be read.
    const beats = replayAt === sessions.length - 1 ? 3 : 1;
    await new Promise((resolve) => setTimeout(resolve, beats * PACES[useView.getState().speed]));
    if (own !== latest || useView.getState().replayAt === undefined) return;
  }
  useView.setState({ replayAt: undefined });
}
