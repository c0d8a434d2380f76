import type { ReactNode } from 'react';
import type { Turn } from '../../trace/records';
import { capitalised } from '../format';
import { useGroup, useView } from '../state/viewStore';
import { AdvantageSum } from './AdvantageSum';
import { TokenTable } from './TokenTable';

function Exchange({ turn: { prompt, text, stopReason, toolCall } }: { turn: Turn }): ReactNode {
  return (
    <>
      <pre className="exchange">
        {prompt}
        <mark>{text}</mark>
      </pre>
      {stopReason === 'length' && <p className="note">The reply was cut off at the limit on tokens.</p>}
      {toolCall && (
        <p className="note">
          {toolCall.failed ? 'The call failed: ' : 'The tool returned '}
          <code>{toolCall.result}</code>
        </p>
      )}
    </>
  );
}

/** Everything about the selected session. */
export function Inspector(): ReactNode {
  const group = useGroup();
  const trace = useView((view) => view.trace);
  const { rollout, path } = useView((view) => view.selected);
  const session = group?.rollouts[rollout].sessions.find((each) => each.path === path);
  if (!group || !trace || !session) return <section className="panel inspector" aria-label="Inspector" />;

  const report = group.reports[rollout][path];
  return (
    <section className="panel inspector" aria-label="Inspector" data-role={session.role}>
      <div className="panel-head">
        <h2>
          <i className="swatch" /> {capitalised(session.role)}
        </h2>
        <span className="note">
          step {trace.metrics.step} · rollout {rollout + 1} · {path}
        </span>
      </div>
      <div className="scroll" tabIndex={0}>
        <h3>Prompt and reply</h3>
        {session.turns.map((turn, index) => (
          <Exchange key={index} turn={turn} />
        ))}

        <h3>Credit</h3>
        {report?.credit ? (
          <AdvantageSum credit={report.credit} group={group} rollout={rollout} />
        ) : (
          <p className="note">
            {session.trained
              ? `This rollout could not be scored, so it is left out: ${group.rollouts[rollout].failure}`
              : 'None. This role is frozen: it runs greedily on the untrained model.'}
          </p>
        )}

        <h3>Token probabilities</h3>
        <TokenTable session={session} pieces={trace.pieces} logprobsAfter={report?.logprobsAfter} />
        {session.trained && (
          <p className="note">
            {report?.logprobsAfter
              ? 'Before and after this step’s update. That serves the whole batch and carries momentum, so one token can move against its own advantage.'
              : 'Step 0 makes no update. Take a step to see these move.'}
          </p>
        )}
      </div>
    </section>
  );
}
