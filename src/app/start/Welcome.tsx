import { BookOpenText, FolderOpen, Play } from 'lucide-react';
import type { ReactNode } from 'react';
import { REAL_RECORDING } from '../../lessons/names';
import { RECIPES } from '../../run/registry';
import { UpdateNotice } from '../offline/UpdateNotice';
import { Notices } from '../shell/Notices';
import { progressOf } from '../shell/progress';
import { play, reset } from '../state/controller';
import { openRecording } from '../state/recordings';
import { isFinished, isUnderWay } from '../state/runState';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { ChoiceGridPanel } from '../training/ChoiceGridPanel';
import { GroupView } from '../training/GroupView';
import { Success } from '../training/usualCurves';
import { Failure } from '../ui/Failure';
import { WithTerms } from '../ui/Term';
import { useAction } from '../ui/useAction';
import { showTellingSession } from './ending';
import { chooseFirstView } from './firstView';
import { Returning } from './Returning';
import { Earned, Learnt } from './Story';

function watch(): void {
  if (isFinished(useRun.getState())) reset();
  play();
  document.querySelector('.story')!.scrollIntoView({ block: 'nearest' });
}

function WaysIn(): ReactNode {
  const isBusy = useRun(isUnderWay);
  const { busy, failure, attempt } = useAction();
  return (
    <>
      <div className="ways">
        <button className="leading" disabled={isBusy} onClick={watch}>
          <Play size={18} fill="currentColor" />
          <b>Watch a toy agent learn</b>
          <span>It trains here and now, in under a minute.</span>
        </button>
        <button
          disabled={!!busy}
          onClick={() => attempt('Opening…', () => openRecording(REAL_RECORDING).then(showTellingSession))}
        >
          <BookOpenText size={18} />
          <b>See a real model on real questions</b>
          <span>{busy ?? 'A recorded run that searches Wikipedia.'}</span>
        </button>
        <button onClick={() => useView.setState({ page: 'Your tasks' })}>
          <FolderOpen size={18} />
          <b>Bring your own tasks or logs</b>
          <span>A sheet of questions, or another trainer’s files.</span>
        </button>
      </div>
      <Failure message={failure} />
    </>
  );
}

function Story(): ReactNode {
  const summary = useRun((run) => RECIPES[run.recipe].summary);
  const progress = useRun((run) => progressOf(run, true));
  const hasEnded = useRun((run) => isFinished(run) && !isUnderWay(run));
  return (
    <section className="panel story" aria-label="The story so far">
      <h2>{hasEnded ? 'What it learnt' : 'The toy task'}</h2>
      {!hasEnded && (
        <p>
          <WithTerms>{summary}</WithTerms>
        </p>
      )}
      <p className="lead" data-testid="progress">
        <WithTerms>{progress}</WithTerms>
      </p>
      <Learnt />
    </section>
  );
}

function Reading(): ReactNode {
  const isResting = useRun((run) => run.status === 'paused');
  const hasEnded = useRun(isFinished);
  const isFollowing = useView((view) => view.following);
  return (
    <section className="panel story" aria-label="Where the credit went">
      <h2>Where the credit went</h2>
      {isFollowing && !isResting ? null : <Earned />}
      <p className="note">
        <WithTerms>
          Each row is a rollout: one attempt at the question. Each tile is a session: one call of the model.
          Training makes blue ones more likely and orange ones less. Choose any tile.
        </WithTerms>
      </p>
      <div className="form-row">
        {hasEnded && isFollowing && <button onClick={showTellingSession}>Show a step that taught it</button>}
        <button onClick={() => chooseFirstView(false)}>See its prompt and the sums</button>
      </div>
    </section>
  );
}

export function Welcome(): ReactNode {
  return (
    <main className="first-view">
      <h2 className="purpose">
        Tessera trains a language-model agent in your browser, and shows which of its decisions get the
        credit.
      </h2>
      <Returning />
      <WaysIn />
      <Notices />
      <UpdateNotice />
      <div className="first-row">
        <Story />
        <section className="panel curves" aria-label="Curves">
          <Success />
        </section>
        <ChoiceGridPanel isLatest />
      </div>
      <div className="first-row">
        <Reading />
        <GroupView />
      </div>
    </main>
  );
}
