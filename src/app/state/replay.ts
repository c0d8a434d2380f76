/** A step's rollouts end in a fraction of a second, so the memory board plays one back from its trace at a reader's pace. */
import { FULL_SPEED, PACES, useView } from './viewStore';

let latest = 0;

/** Map, reduce and merge. */
const ROUND_PARTS = 3;

async function wait(beats: number, own: number): Promise<'go on' | 'stop'> {
  await new Promise((resolve) => setTimeout(resolve, beats * PACES[useView.getState().speed]));
  return own === latest && useView.getState().replayAt !== undefined ? 'go on' : 'stop';
}

/** At full speed a round has been seen live already. */
async function replayRound(own: number): Promise<void> {
  if (useView.getState().speed === FULL_SPEED) return;
  for (let replayAt = 0; replayAt < ROUND_PARTS; replayAt++) {
    useView.setState({ replayAt });
    if ((await wait(3, own)) === 'stop') return;
  }
  useView.setState({ replayAt: undefined });
}

/** Resolves when the selected rollout has played to its end, or something else has been chosen. */
export async function replay(): Promise<void> {
  const own = ++latest;
  const { trace, group, selected } = useView.getState();
  if (trace?.round) return replayRound(own);
  const { sessions = [] } = trace?.groups[group].rollouts[selected.rollout] ?? {};
  for (const [replayAt, { trained, path }] of sessions.entries()) {
    useView.setState(trained ? { replayAt, selected: { ...selected, path } } : { replayAt });
    // The answer stays a little longer, to be read.
    const beats = replayAt === sessions.length - 1 ? 3 : 1;
    if ((await wait(beats, own)) === 'stop') return;
  }
  useView.setState({ replayAt: undefined });
}
