import type { ComponentType, ReactNode } from 'react';
import {
  sessionAt,
  turnsInOrder,
  type Session,
  type Task,
  type Trajectory,
  type Turn,
} from '../../trace/records';
import { capitalised } from '../../trace/units';
import { useGroup, useView } from '../state/viewStore';
import { signed } from '../ui/format';
import { oneTabStop } from '../ui/oneTabStop';
import { Outcome } from '../ui/Outcome';
import { Term } from '../ui/Term';
import { ReplayButton } from './ReplayButton';
import { SessionButton } from './SessionButton';

function Said({ turn: { text, toolCall } }: { turn: Turn }): ReactNode {
  return (
    <span className="said" title={toolCall && `${text.trim()} → ${toolCall.result}`}>
      {text.trim() || '(nothing)'}
      {toolCall && (
        <span className="note"> → {toolCall.failed ? `error: ${toolCall.result}` : toolCall.result}</span>
      )}
    </span>
  );
}

/** The context when a turn's reply ended: what it had read, and then that reply. */
function ContextBar({
  turn: { tokens },
  scale,
  budget,
}: {
  turn: Turn;
  scale: number;
  budget?: number;
}): ReactNode {
  const { start, logprobs } = tokens!;
  const width = (count: number): string => `${(100 * count) / scale}%`;
  const told = `${start} tokens read and ${logprobs.length} written${budget ? `, of a budget of ${budget}` : ''}`;
  return (
    <span className="context" title={told} role="img" aria-label={told}>
      <i style={{ width: width(start) }} />
      <i className="written" style={{ width: width(logprobs.length) }} />
      {budget && <i className="budget" style={{ left: width(budget) }} />}
    </span>
  );
}

export interface SummaryProps {
  task: Task;
  rollout: Trajectory;
  session: Session;
}

interface TreeProps {
  /** Of a context, in tokens. */
  budget?: number;
  Summary?: ComponentType<SummaryProps>;
  replyHead?: string;
}

/** The selected rollout turn by turn: subagents hang from the turn that forked, and a summary from the context it replaces. */
export function SessionTree({ budget, Summary, replyHead = 'Reply → result' }: TreeProps): ReactNode {
  const group = useGroup();
  const index = useView((view) => view.selected.rollout);
  const replayAt = useView((view) => view.replayAt);

  if (!group) return null;

  const rollout = group.rollouts[index];
  const scale = Math.max(
    budget ?? 0,
    ...group.rollouts.flatMap(({ sessions }) => sessions.map(({ ids }) => ids.length)),
  );
  const places = turnsInOrder(rollout);
  const unplayed = places.findIndex(
    ({ path }) =>
      replayAt !== undefined && rollout.sessions.findIndex((each) => each.path === path) > replayAt,
  );
  return (
    <section className="panel tree" aria-label="Sessions">
      <div className="panel-head">
        <h2>
          Sessions <span className="note">of rollout {index + 1}</span>
        </h2>
        <Outcome rollout={rollout} />
        <ReplayButton />
      </div>
      <div className="turn-row column-heads">
        <span>
          <Term name="session">Session</Term>
        </span>
        <span>
          <Term name="context">Context</Term>
          {budget && ` of ${budget}`}
        </span>
        <span>{replyHead}</span>
        <span>
          <Term name="gain">Gain</Term>
        </span>
      </div>
      <div ref={oneTabStop} className="scroll">
        {places.slice(0, unplayed < 0 ? undefined : unplayed).map(({ path, turn }, row) => {
          const session = sessionAt(rollout, path)!;
          const opens = places[row - 1]?.path !== path;
          const gain = turn === 0 ? group.reports[index][path]?.gain : undefined;
          return (
            <SessionButton
              key={`${path} ${turn}`}
              place={{ rollout: index, path }}
              className={`turn-row ${opens ? 'opens' : ''}`}
              data-role={session.role}
              data-type={session.type}
            >
              <span className="branch">{opens && capitalised(session.role)}</span>
              <ContextBar turn={session.turns[turn]} scale={scale} budget={budget} />
              {Summary && session.type === 'compaction' ? (
                <Summary task={group.task} rollout={rollout} session={session} />
              ) : (
                <Said turn={session.turns[turn]} />
              )}
              <span className="figure">{gain && signed(gain.after - gain.before)}</span>
            </SessionButton>
          );
        })}
      </div>
    </section>
  );
}
