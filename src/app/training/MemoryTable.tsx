import { ArrowRight } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import type { MemoryEntry, Trajectory } from '../../trace/records';
import { capitalised } from '../../trace/units';
import { Outcome } from '../ui/Outcome';
import { Term } from '../ui/Term';

/** Each column of the memory, with the role that writes it. */
const COLUMNS: {
  title: string;
  role: keyof MemoryEntry['writers'];
  read(entry: MemoryEntry): string | undefined;
}[] = [
  { title: 'Sub-goal', role: 'planner', read: ({ subGoal }) => subGoal },
  { title: 'Tool', role: 'planner', read: ({ tool }) => tool },
  { title: 'Command', role: 'executor', read: ({ call }) => call.command },
  {
    title: 'Result',
    role: 'executor',
    read: ({ call }) => (call.failed ? `error: ${call.result}` : call.result),
  },
  { title: 'Verdict', role: 'verifier', read: ({ verdict }) => verdict },
];

/** A result of more characters than this gets the widest column. */
const PASSAGE = 60;

const ROLES = [...new Set(COLUMNS.map(({ role }) => role)), 'generator'];

export function Roles({ active }: { active?: string }): ReactNode {
  return (
    <div className="roles">
      {ROLES.map((role, order) => (
        <Fragment key={role}>
          {order > 0 && <ArrowRight size={12} />}
          <span data-role={role} aria-current={role === active}>
            <Term name={role}>{capitalised(role)}</Term>
          </span>
        </Fragment>
      ))}
    </div>
  );
}

interface MemoryTableProps {
  rollout: Trajectory;
  /** How many of its sessions have spoken. */
  spoken: number;
  /** Wraps what a session wrote. */
  cell(writer: { path: string; role: string; title?: string }, content: ReactNode): ReactNode;
  /** With no buttons in its cells, it takes the focus itself, to be scrolled. */
  isPlain?: boolean;
}

export function MemoryTable({ rollout, spoken, cell, isPlain }: MemoryTableProps): ReactNode {
  const hasSpoken = (writer?: string): writer is string =>
    rollout.sessions.slice(0, spoken).some(({ path }) => path === writer);
  const last = rollout.sessions.at(-1);
  return (
    <div className="scroll" tabIndex={isPlain ? 0 : undefined}>
      <table
        className={rollout.memory.some(({ call }) => call.result.length > PASSAGE) ? 'passages' : undefined}
      >
        <thead>
          <tr>
            <th>Turn</th>
            {COLUMNS.map(({ title, role }) => (
              <th key={title} data-role={role}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rollout.memory
            .filter(({ writers }) => hasSpoken(writers.planner))
            .map((entry, turn) => (
              <tr key={turn}>
                <td className="note figure">{turn + 1}</td>
                {COLUMNS.map(({ title, role, read }) => {
                  const path = entry.writers[role];
                  return (
                    <td key={title}>
                      {hasSpoken(path) && cell({ path, role, title: read(entry) }, read(entry) || '–')}
                    </td>
                  );
                })}
              </tr>
            ))}
          {last && hasSpoken(last.path) && (
            <tr>
              <td className="note">Answer</td>
              <td>{cell({ path: last.path, role: last.role }, <Outcome rollout={rollout} />)}</td>
            </tr>
          )}
        </tbody>
      </table>
    </div>
  );
}
