import type { ReactNode } from 'react';
import { sampledPositions, type Session } from '../../trace/records';
import { sum } from '../../trace/statistics';
import { capitalised } from '../../trace/units';
import { useView } from '../state/viewStore';
import { WithTerms } from '../ui/Term';

const tokensIn = (sessions: Session[]): number => sum(sessions.map(({ ids }) => ids.length));
const sessionsBy = (field: 'role' | 'path', sessions: Session[]): [string, Session[]][] =>
  [...new Set(sessions.map((each) => each[field]))].map((name) => [
    name,
    sessions.filter((each) => each[field] === name),
  ]);

function Share({ name, sessions, total }: { name: string; sessions: Session[]; total: number }): ReactNode {
  const all = tokensIn(sessions);
  const written = sum(sessions.map((each) => sampledPositions(each).length));
  const told = `${all - written} read and ${written} written`;
  return (
    <span className="spent">
      <span>{name}</span>
      <span className="context" role="img" aria-label={told} title={told}>
        <i style={{ width: `${(100 * (all - written)) / total}%` }} />
        <i className="written" style={{ width: `${(100 * written) / total}%` }} />
      </span>
      <data className="figure" value={all}>
        {all.toLocaleString('en')}
      </data>
    </span>
  );
}

/** Where the shown step's tokens went: by role, and within a role by session. */
export function Spending(): ReactNode {
  const trace = useView((view) => view.trace);
  const sessions = trace?.groups.flatMap(({ rollouts }) => rollouts.flatMap((each) => each.sessions)) ?? [];
  const total = tokensIn(sessions);
  if (!total) return null;
  return (
    <section className="spending" aria-label="Tokens by role">
      <h2>Where step {trace!.metrics.step}’s tokens went</h2>
      {sessionsBy('role', sessions).map(([role, own]) => (
        <details key={role} data-role={role}>
          <summary>
            <Share name={capitalised(role)} sessions={own} total={total} />
          </summary>
          {sessionsBy('path', own).map(([path, each]) => (
            <Share key={path} name={path} sessions={each} total={total} />
          ))}
        </details>
      ))}
      <p className="note">
        <WithTerms>
          In its rollouts. Pale is read and solid is written. Open a role to see each of its sessions.
        </WithTerms>
      </p>
    </section>
  );
}
