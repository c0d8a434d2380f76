import { ArrowRight } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { RECIPES } from '../../run/recipes';
import type { MemoryEntry } from '../../trace/records';
import { capitalised } from '../format';
import { useRun } from '../state/runStore';
import { useGroup, useView } from '../state/viewStore';
import { Outcome } from './Outcome';
import { ReplayButton } from './ReplayButton';
import { SessionButton } from './SessionButton';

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

/** The selected rollout's memory, filled as far as its replay has got. */
export function MemoryBoard(): ReactNode {
  const { workflow } = RECIPES[useRun((run) => run.recipe)];
  const { rollout: index, path } = useView((view) => view.selected);
  const replayAt = useView((view) => view.replayAt);
  const rollout = useGroup()?.rollouts[index];
  if (!rollout) return null;

  const spoken = rollout.sessions.slice(0, replayAt === undefined ? undefined : replayAt + 1);
  const hasSpoken = (writer?: string): writer is string => spoken.some((session) => session.path === writer);
  const active = replayAt === undefined ? spoken.find((session) => session.path === path) : spoken.at(-1);
  const last = rollout.sessions.at(-1);
  return (
    <section className="panel board" aria-label="Memory board">
      <div className="panel-head">
        <h2>
          Memory <span className="note">of rollout {index + 1}</span>
        </h2>
        <div className="roles">
          {workflow.roles.map((role, order) => (
            <Fragment key={role}>
              {order > 0 && <ArrowRight size={12} />}
              <span data-role={role} aria-current={role === active?.role}>
                {capitalised(role)}
              </span>
            </Fragment>
          ))}
        </div>
        <ReplayButton />
      </div>
      <div className="scroll">
        <table>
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
                    const writer = entry.writers[role];
                    return (
                      <td key={title}>
                        {hasSpoken(writer) && (
                          <SessionButton
                            place={{ rollout: index, path: writer }}
                            data-role={role}
                            title={read(entry)}
                          >
                            {read(entry) || '–'}
                          </SessionButton>
                        )}
                      </td>
                    );
                  })}
                </tr>
              ))}
            {last && hasSpoken(last.path) && (
              <tr>
                <td className="note">Answer</td>
                <td>
                  <SessionButton place={{ rollout: index, path: last.path }} data-role={last.role}>
                    <Outcome rollout={rollout} />
                  </SessionButton>
                </td>
              </tr>
            )}
          </tbody>
        </table>
      </div>
    </section>
  );
}
