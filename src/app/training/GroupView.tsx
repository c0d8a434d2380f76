import type { ReactNode } from 'react';
import type { GroupReport, SessionReport } from '../../credit/reports';
import { sampledPositions, type Session } from '../../trace/records';
import { mean, sum } from '../../trace/statistics';
import { exportable, type Figure } from '../figures/exportable';
import { groupRows } from '../figures/rows';
import { BY_ROLE } from '../state/columnNames';
import { shownView, useMethodView } from '../state/methodViews';
import { useGroup, useView } from '../state/viewStore';
import { advantageColour, FULL_CRITIC_ADVANTAGE, isGiven } from '../ui/advantageColour';
import { signed } from '../ui/format';
import { oneTabStop } from '../ui/oneTabStop';
import { Outcome } from '../ui/Outcome';
import { Term } from '../ui/Term';
import { captionOf } from './caption';
import { GroupFoot } from './GroupFoot';
import { SessionButton } from './SessionButton';
import { weighted } from './weighted';

/** A row is at least this many tokens wide, so that a short rollout's tiles stay tiles. */
const NARROWEST_ROW = 4;

/** A brief role's tile with less of a row than this has no room for its words. */
const LEGIBLE = 0.04;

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
  const settings = useView((view) => view.trace!.settings);
  const given = isGiven(report?.credit) ? report.credit : undefined;
  const advantage = given?.advantage;
  const lacking = report?.credit ? 'no credit' : session.trained ? 'unscored' : 'frozen';
  const credit =
    advantage === undefined ? lacking : `advantage ${signed(advantage, report?.credit?.tokens ? 4 : 2)}`;
  const share = writtenTokens(session) / rowTokens;
  const [caption, reply] = [captionOf(session), session.turns.at(-1)!.text.trim()];
  // A role's initial says nothing that its path does not.
  const said = caption === reply || caption.length === 1 ? reply : `${caption}. It wrote: ${reply}`;
  const label = `Rollout ${rollout + 1}, ${session.path}, ${credit}: ${said}`;
  return (
    <SessionButton
      place={{ rollout, path: session.path }}
      className={`tile ${session.trained && (given || !report?.credit) ? 'trained' : ''}`}
      data-role={session.role}
      data-type={session.type}
      data-advantage={advantage}
      style={{
        width: `${100 * share}%`,
        ...(given && advantageColour(weighted(given, settings), report!.critic && FULL_CRITIC_ADVANTAGE)),
      }}
      aria-label={label}
      title={label}
    >
      {(!shownView().briefRoles?.includes(session.role) || share > LEGIBLE) && caption}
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
  // Where roles have advantages of different kinds, a row has that of the role that the outcome rewards.
  const isByRole = useMethodView().credit?.column === BY_ROLE;
  const advantages = Object.values(reports)
    .slice(0, isByRole ? 1 : undefined)
    .flatMap(({ credit }) => (isGiven(credit) ? credit.advantage : []));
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
      <b className="figure" title="The rollout’s mean advantage">
        {advantages.length ? signed(mean(advantages)) : '–'}
      </b>
    </li>
  );
}

const LEGEND = 'A tile is a session, as wide as the tokens it wrote. Outlined tiles get no credit.';

/** A row for each rollout and a tile for each session, coloured by its advantage. */
export function GroupView(): ReactNode {
  const group = useGroup();
  const [step, index] = [useView((view) => view.trace?.metrics.step ?? 0), useView((view) => view.group)];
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
  const sessions = group.rollouts.flatMap((rollout) => rollout.sessions);
  const initialled = [
    ...new Set(
      sessions
        .filter((each) => !each.trained && captionOf(each) === each.role[0].toUpperCase())
        .map(({ role }) => role),
    ),
  ];
  const figure: Figure = {
    title: `Group ${index + 1} of step ${step}`,
    key: `Group ${index + 1} of step ${step}. A row is a rollout. ${LEGEND}`,
    size: { width: 68 },
    rows: () => groupRows(step, index, group),
  };
  return (
    <section ref={exportable(figure)} className="panel group" aria-label="Group">
      <div className="panel-head">
        <h2 className="question">{group.task.question}</h2>
        <span className="note">
          {initialled.map((role) => (
            <span key={role} className="initial">
              {role[0].toUpperCase()} <Term name={role} />
            </span>
          ))}
          Answer: <b>{group.task.answer}</b>
        </span>
      </div>
      <ol ref={oneTabStop} className={`rows ${group.task.answer.includes(' ') ? 'long-answers' : ''}`}>
        {group.rollouts.map((_, index) => (
          <Row key={index} group={group} index={index} rowTokens={rowTokens} />
        ))}
      </ol>
      <GroupFoot legend={LEGEND} />
    </section>
  );
}
