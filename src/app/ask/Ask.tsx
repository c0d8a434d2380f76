import { useEffect, useRef, useState, type FormEvent, type ReactNode } from 'react';
import { LONGEST_QUESTION, type Answers } from '../../run/ask';
import { methodOf } from '../../run/registry';
import { isOwn } from '../../run/spec';
import { turnsInOrder } from '../../trace/records';
import { PEOPLE } from '../../worlds/atlas';
import { useLibrary } from '../state/libraryStore';
import { viewOf } from '../state/methodViews';
import { useRun } from '../state/runStore';
import { liveTrainer } from '../state/trainerLink';
import { PACES, useView } from '../state/viewStore';
import { Failure } from '../ui/Failure';
import { prefersStillness } from '../ui/prefersStillness';
import { useAction } from '../ui/useAction';
import { Answer } from './Answer';

/** Plays both rollouts back together, a turn at a time. */
function SideBySide({ answers: { task, step, untrained, trained } }: { answers: Answers }): ReactNode {
  const [upTo, setUpTo] = useState(() => (prefersStillness() ? Infinity : 1));
  const pace = useView((view) => PACES[view.speed]);
  const isOver = [untrained, trained].every((rollout) => upTo > turnsInOrder(rollout).length);
  useEffect(() => {
    if (isOver) return;
    const timer = setTimeout(() => setUpTo(upTo + 1), pace);
    return () => clearTimeout(timer);
  }, [upTo, pace, isOver]);
  return (
    <>
      <div className="panel-head asked">
        <h2 className="question">{task.question}</h2>
        <span className="note">
          {task.answer ? (
            <>
              Answer: <b>{task.answer}</b>
            </>
          ) : (
            'Its answer is not known, so nothing is scored.'
          )}
        </span>
      </div>
      <div className="answers" data-over={isOver}>
        <Answer title="Untrained" detail="the base model" rollout={untrained} upTo={upTo} />
        <Answer title="Trained" detail={`at step ${step}`} rollout={trained} upTo={upTo} />
      </div>
    </>
  );
}

function Vocabulary(): ReactNode {
  const run = useRun();
  const lists = Object.entries((!isOwn(run) && viewOf(run).vocabulary?.(run)) || {});
  if (lists.length === 0) return null;
  return (
    <p className="note">
      {lists.map(([heading, words]) => (
        <span key={heading}>
          <b>{heading}:</b> {words.join(', ')}.{' '}
        </span>
      ))}
      {lists.some(([, words]) => words === PEOPLE) &&
        'Their facts are drawn afresh for each question, so two answers need not agree.'}
    </p>
  );
}

function Asking(): ReactNode {
  const example = useRun((run) => run.traces[0]?.groups[0].task.question);
  const isReady = useRun((run) => run.traces.length > 0 && run.status !== 'failed');
  const caveat = useRun((run) => methodOf(run).caveat?.(run, run.steps.length));
  const [typed, setTyped] = useState<string>();
  const [shown, setShown] = useState<{ attempt: number; answers: Answers }>();
  const attempts = useRef(0);
  const action = useAction();
  const question = typed ?? example ?? '';

  function ask(event: FormEvent): void {
    event.preventDefault();
    const attempt = attempts.current++;
    void action.attempt('Asking…', async () =>
      setShown({ attempt, answers: await liveTrainer().remote.ask(question, attempt) }),
    );
  }

  return (
    <main className="stage ask-stage">
      <section className="panel" aria-label="Ask the agent">
        <h2 className="question">
          Ask the agent{' '}
          <span className="note">
            It answers untrained and trained, with the same random numbers, so what differs is the training’s
            doing. Ask again for other numbers.
          </span>
        </h2>
        <form className="form-row" onSubmit={ask}>
          <input
            aria-label="Question"
            maxLength={LONGEST_QUESTION}
            spellCheck={false}
            value={question}
            onChange={({ target }) => setTyped(target.value)}
          />
          <button className="primary" disabled={!isReady || !!action.busy}>
            {action.busy ?? 'Ask both'}
          </button>
        </form>
        <Failure message={action.failure} />
        {caveat && <p>{caveat}</p>}
        <Vocabulary />
      </section>
      {shown ? (
        <SideBySide key={shown.attempt} answers={shown.answers} />
      ) : (
        <p className="invitation note">The untrained and the trained agent will answer here, side by side.</p>
      )}
    </main>
  );
}

/** Another run starts with a clean page. */
export function Ask(): ReactNode {
  return <Asking key={useLibrary((library) => library.openId)} />;
}
