import { useEffect, useState, type ReactNode } from 'react';
import { liveTrainer } from '../state/trainerLink';
import { useView } from '../state/viewStore';
import { advantageColour } from '../ui/advantageColour';
import { signed } from '../ui/format';
import { oneTabStop } from '../ui/oneTabStop';
import type { ShownStep } from '../worker/shownStep';
import type { SessionReport } from '../../credit/reports';
import type { TokenChoice, TokenChoices } from '../../run/tokenChoices';
import { sampledLogprobs, sampledPositions, type Session } from '../../trace/records';
import { messageOf } from '../../trace/refusal';
import '../styles/taught.css';

const DIGITS = 4;
/** A pointer that only crosses a token asks nothing of the worker. */
const SETTLE_MS = 80;

interface Taught {
  session: Session;
  report: SessionReport;
  trace: ShownStep;
}

function useChoices({ session, trace }: Taught, token: number): TokenChoices | undefined {
  const [found, setFound] = useState<Record<number, TokenChoices>>({});
  const isKnown = token in found;
  useEffect(() => {
    if (isKnown) return;
    const timer = setTimeout(() => {
      void Promise.resolve()
        .then(() => liveTrainer().remote.tokenChoices(trace.metrics.step, trace.settings, session, token))
        .catch((error: unknown) => ({ teacher: messageOf(error), student: messageOf(error) }))
        .then((choices) => setFound((earlier) => ({ ...earlier, [token]: choices })));
    }, SETTLE_MS);
    return () => clearTimeout(timer);
  }, [session, trace, token, isKnown]);
  return found[token];
}

function Likeliest({
  side,
  choices,
  sampled,
}: {
  side: string;
  choices?: TokenChoice[] | string;
  sampled: string;
}): ReactNode {
  return (
    <div role="group" aria-label={`${side}’s top choices`}>
      <span className="note">{side}’s top choices</span>
      {typeof choices === 'string' && <p className="note">Not shown: {choices}</p>}
      {Array.isArray(choices) &&
        choices.map(({ piece, probability }, rank) => (
          <div key={rank} className="likely" aria-current={piece === sampled}>
            <i style={{ width: `${100 * probability}%` }} />
            <code>{piece.replaceAll('\n', '↵')}</code>
            <span className="figure">{probability.toFixed(3)}</span>
          </div>
        ))}
    </div>
  );
}

function TokenDetail({ token, ...taught }: Taught & { token: number }): ReactNode {
  const { session, report, trace } = taught;
  const choices = useChoices(taught, token);
  const piece = trace.pieces[session.ids[sampledPositions(session)[token]]];
  const [teacher, student] = [report.teacherLogprobs![token], sampledLogprobs(session)[token]];
  const advantage = report.credit?.tokens?.[token];
  return (
    <div className="token-detail" role="group" aria-label="Token">
      <p>
        <code>{piece}</code>{' '}
        <span className="figure" title="The teacher’s log-probability less the student’s, in nats">
          <span data-testid="teacher-logprob">{signed(teacher, DIGITS)}</span> − (
          <span data-testid="student-logprob">{signed(student, DIGITS)}</span>) ={' '}
          <b data-testid="gap">{signed(teacher - student, DIGITS)}</b>
        </span>
      </p>
      <p className="note">
        {advantage === undefined ? (
          'In this run the teacher does not train this role.'
        ) : (
          <>
            This token’s advantage is <b data-testid="token-advantage">{signed(advantage, DIGITS + 2)}</b>
          </>
        )}
      </p>
      <div className="both-sides">
        <Likeliest side="Teacher" choices={choices?.teacher} sampled={piece} />
        <Likeliest side="Student" choices={choices?.student} sampled={piece} />
      </div>
    </div>
  );
}

/** A taught session's context, with each token that it wrote shaded by teacher minus student. It opens on the widest gap. */
export function TaughtTokens(taught: Taught): ReactNode {
  const { session, report, trace } = taught;
  const gaps = sampledLogprobs(session).map((logprob, token) => report.teacherLogprobs![token] - logprob);
  const [selected, setSelected] = useState(() => gaps.map(Math.abs).indexOf(Math.max(...gaps.map(Math.abs))));
  const [hovered, setHovered] = useState<number>();
  const positions = sampledPositions(session);

  function select(token: number): void {
    setSelected(token);
    useView.setState({ following: false, replayAt: undefined });
  }

  return (
    <>
      <pre
        ref={oneTabStop}
        className="exchange taught"
        role="group"
        aria-label={`The ${session.role}’s tokens`}
      >
        {session.turns.map(({ prompt, tokens }, turn) => (
          <div key={turn}>
            <div
              className={turn ? 'masked' : ''}
              title={turn ? 'Retrieved text is masked: it gets no gradient' : undefined}
            >
              {prompt.trim()}
            </div>
            {tokens!.logprobs.map((_, at) => {
              const token = positions.indexOf(tokens!.start + at);
              return (
                <button
                  key={at}
                  style={advantageColour(Math.abs(gaps[token]) < 0.005 ? 0 : gaps[token])}
                  title={`Teacher − student: ${signed(gaps[token])}`}
                  aria-pressed={token === selected}
                  onClick={() => select(token)}
                  onMouseEnter={() => setHovered(token)}
                  onMouseLeave={() => setHovered(undefined)}
                >
                  {trace.pieces[session.ids[positions[token]]].replaceAll('\n', '↵')}
                </button>
              );
            })}
          </div>
        ))}
      </pre>
      <p className="note">
        Shaded by teacher − student.
        {session.turns.length > 1 && ' Hatched text was retrieved, and is masked from the loss.'}
      </p>
      <TokenDetail {...taught} token={hovered ?? selected} />
    </>
  );
}
