import type { ReactNode } from 'react';
import type { Credit } from '../../credit/estimator';
import type { GroupReport } from '../../methods/report';
import { advantageColour } from '../advantageColour';
import { signed } from '../format';
import { useRun } from '../state/runStore';

const DIGITS = 4;

/** A session's advantage, as the sum of the estimator's own terms. */
export function AdvantageSum({
  credit,
  group,
  rollout,
}: {
  credit: Credit;
  group: GroupReport;
  rollout: number;
}): ReactNode {
  const shuffled = useRun((run) => run.settings['credit.shuffleRewards']);
  return (
    <>
      <table className="sum">
        <tbody>
          {credit.terms.map(({ label, working, value }) => (
            <tr key={label}>
              <td>{label}</td>
              <td className="note figure">{working}</td>
              <td className="figure" data-testid="term">
                {signed(value, DIGITS)}
              </td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td colSpan={2}>Advantage</td>
            <td className="figure">
              <b data-testid="advantage" style={advantageColour(credit.advantage)}>
                {signed(credit.advantage, DIGITS)}
              </b>
            </td>
          </tr>
        </tfoot>
      </table>
      <p className="note">
        The group’s rewards are{' '}
        <span className="rewards">
          {group.rollouts.map(({ reward }, index) => (
            <span key={index} aria-current={index === rollout}>
              {reward?.value ?? '–'}
            </span>
          ))}
        </span>
        {group.hasSignal
          ? ' and the spread is their standard deviation.'
          : ' so none is better than another.'}
        {shuffled && ' They were shuffled before credit was given.'}
      </p>
    </>
  );
}
