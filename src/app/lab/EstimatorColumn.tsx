import type { ReactNode } from 'react';
import { ESTIMATORS, type EstimatorName } from '../../credit/estimators';
import { trainedSessions } from '../../trace/records';
import { advantageColour } from '../advantageColour';
import { captionOf } from '../caption';
import { signed } from '../format';
import { SessionButton } from '../panels/SessionButton';
import { useCreditedBy, useLab } from '../state/labStore';
import { useGroup } from '../state/viewStore';

/** A row is at least this many tiles wide, so that one session does not fill it. */
const FEWEST_TILES = 2;

/** The shown group's trained sessions, with the advantages that one estimator gives them. */
export function EstimatorColumn({ name }: { name: EstimatorName }): ReactNode {
  const { rollouts } = useGroup()!;
  const credited = useCreditedBy(name);
  const isInspected = useLab((lab) => lab.inspected === name);
  const inspect = (): void => useLab.setState({ inspected: name });
  const rows = rollouts.map(trainedSessions);
  const tiles = Math.max(FEWEST_TILES, ...rows.map(({ length }) => length));
  return (
    <div
      className={`column ${isInspected ? 'inspected' : ''}`}
      role="group"
      aria-label={name}
      onClickCapture={inspect}
    >
      <h3 title={ESTIMATORS[name].summary}>
        {name} {!credited && <span className="note">press Measure</span>}
      </h3>
      {rows.map((sessions, rollout) => (
        <div
          key={rollout}
          className="tiles"
          style={{ gridTemplateColumns: `repeat(${tiles}, minmax(0, 1fr))` }}
        >
          {sessions.map((session) => {
            const credit = credited?.reports[rollout][session.path].credit;
            const told = credit
              ? `advantage ${signed(credit.advantage)}${credit.guard ? ', guarded' : ''}`
              : 'no credit';
            const label = `Rollout ${rollout + 1}, ${session.path}, ${told}: ${captionOf(session)}`;
            return (
              <SessionButton
                key={session.path}
                place={{ rollout, path: session.path }}
                className={`tile ${credit ? 'trained' : ''}`}
                data-role={session.role}
                data-type={session.type}
                data-advantage={credit?.advantage}
                data-guarded={Boolean(credit?.guard)}
                style={credit ? advantageColour(credit.advantage) : undefined}
                aria-label={label}
                title={label}
              >
                {credit && (
                  <>
                    <span className="wide">{signed(credit.advantage)}</span>
                    <span className="narrow">
                      {signed(credit.advantage, 1).replace(/^\+|0(?=\.[1-9])/g, '')}
                    </span>
                  </>
                )}
              </SessionButton>
            );
          })}
        </div>
      ))}
    </div>
  );
}
