import type { ReactNode } from 'react';
import { shown, type Credit } from '../../credit/estimator';
import type { GroupReport } from '../../credit/reports';
import { advantageColour, isGiven } from '../ui/advantageColour';
import { signed } from '../ui/format';
import { Term, WithTerms } from '../ui/Term';

/** A session's advantage, as the sum of the estimator's own terms. */
export function TermTable({ credit, fullAt }: { credit: Credit; fullAt?: number }): ReactNode {
  // A teacher's advantages are about a hundredth of the others.
  const digits = credit.tokens ? 6 : 4;
  return (
    <table className="sum">
      <tbody>
        {credit.terms.map(({ label, working, value }) => (
          <tr key={label}>
            <td className="worked">
              {label} <span className="note figure">{working}</span>
            </td>
            <td className="figure" data-testid="term">
              {signed(value, digits)}
            </td>
          </tr>
        ))}
      </tbody>
      <tfoot>
        <tr>
          <td>
            <Term name="advantage">{credit.tokens ? 'Mean advantage' : 'Advantage'}</Term>
          </td>
          <td className="figure">
            <b data-testid="advantage" style={advantageColour(credit.advantage, fullAt)}>
              {signed(credit.advantage, digits)}
            </b>
          </td>
        </tr>
      </tfoot>
    </table>
  );
}

/** The sum, with any guard that fired and the rewards that it came from. */
export function AdvantageSum({
  credit,
  group,
  rollout,
  isShuffled,
  isOfGroup,
  fullAt,
}: {
  credit: Credit;
  group: GroupReport;
  rollout: number;
  isShuffled: boolean;
  /** Whether the credit comes from the group's rewards. */
  isOfGroup: boolean;
  /** The advantage that has the fullest colour. */
  fullAt?: number;
}): ReactNode {
  if (!isGiven(credit)) return <p className="note">None. {(credit as Credit).guard}</p>;
  return (
    <>
      <TermTable credit={credit} fullAt={fullAt} />
      {credit.guard && (
        <p className="callout advice" data-testid="guard">
          <b>A guard fired.</b> {credit.guard}
        </p>
      )}
      {isOfGroup && (
        <p className="note">
          <WithTerms>The group’s rewards are</WithTerms>{' '}
          <span className="rewards">
            {group.rollouts.map(({ reward }, index) => (
              <span key={index} aria-current={index === rollout}>
                {reward ? shown(reward.value) : '–'}
              </span>
            ))}
          </span>
          {!group.hasSignal && ' and it carries no signal.'}
          {isShuffled && ' They were shuffled before credit was given.'}
        </p>
      )}
    </>
  );
}
