import type { ReactNode } from 'react';
import type { GroupReport, SessionReport } from '../../methods/report';
import { sampledPositions, type Session } from '../../trace/records';
import { mean, sum } from '../../trace/statistics';
import { advantageColour } from '../advantageColour';
import { captionOf } from '../caption';
import { signed } from '../format';
import { useGroup, useView } from '../state/viewStore';
import { GroupFoot } from './GroupFoot';
import { Outcome } from './Outcome';
import { SessionButton } from './SessionButton';

/** A row is at least this many tokens wide, so that a short rollout's tiles stay tiles. */
const NARROWEST_ROW = 4;

/** A server's reply has no ids, so its words and its end stand in for them. */
const writtenTokens = (session: Session): number =>
  sampledPositions(session).length || 1 + session.turns[0].text.split(/\s+/).length;

interface TileProps {
  session: Session;
  rollout: number;
  report?: SessionReport;
  rowTokens: number;
}

function Tile({ session, rollout, report, rowTokens }: TileProps): ReactNode {
  const advantage = report?.credit?.advantage;
  const credit =
    advantage === undefined ? (session.trained ? 'unscored' : 'frozen') : `advantage ${signed(advantage)}`;
  const label = `Rollout ${rollout + 1}, ${session.path}, ${credit}: ${session.turns.at(-1)!.text.trim()}`;
  return (
    <SessionButton
      place={{ rollout, path: session.path }}
      className={`tile ${session.trained ? 'trained' : ''}`}
      data-role={session.role}
      data-type={session.type}
      data-advantage={advantage}
      style={{
        width: `${(100 * writtenTokens(session)) / rowTokens}%`,
        ...(advantage !== undefined && advantageColour(advantage)),
      }}
      aria-label={label}
      title={label}
    >
      {captionOf(session)}
    </SessionButton>
  );
}

function Row({
  group,
  index,
  rowTokens,
}: {
  group: GroupReport;
  index: number;
  rowTokens: number;
}): ReactNode {
  const current = useView((view) => view.selected.rollout === index);
  const rollout = group.rollouts[index];
  const reports = group.reports[index];
  const advantages = Object.values(reports).flatMap(({ credit }) => credit?.advantage ?? []);
  return (
    <li className={current ? 'current' : ''}>
      <span className="note figure">{index + 1}</span>
      <div className="tiles">
        {rollout.sessions.map((session) => (
          <Tile
            key={session.path}
            session={session}
            rollout={index}
            report={reports[session.path]}
            rowTokens={rowTokens}
          />
        ))}
      </div>
      <Outcome rollout={rollout} />
      <b className="figure">{advantages.length ? signed(mean(advantages)) : '–'}</b>
    </li>
  );
}

/** A row for each rollout and a tile for each session, coloured by its advantage. */
export function GroupView(): ReactNode {
  const group = useGroup();
  if (!group) {
    return (
      <section className="panel group" aria-label="Group">
        <p className="note">Sampling the first group…</p>
      </section>
    );
  }
  const rowTokens = Math.max(
    NARROWEST_ROW,
    ...group.rollouts.map(({ sessions }) => sum(sessions.map(writtenTokens))),
  );
  return (
    <section className="panel group" aria-label="Group">
      <div className="panel-head">
        <h2 className="question">{group.task.question}</h2>
        <span className="note">
          Answer: <b>{group.task.answer}</b>
        </span>
      </div>
      <ol className={`rows ${group.task.answer.includes(' ') ? 'long-answers' : ''}`}>
        {group.rollouts.map((_, index) => (
          <Row key={index} group={group} index={index} rowTokens={rowTokens} />
        ))}
      </ol>
      <GroupFoot legend="A tile is a session, as wide as the tokens it wrote. Outlined tiles are frozen roles." />
    </section>
  );
}
