import type { ReactNode } from 'react';
import { GLOSSARY } from '../../lessons/glossary';
import { advantageColour, FULL_ADVANTAGE } from './advantageColour';
import { signed } from './format';
import { Explained } from './Term';

/** `full` is the advantage that has the fullest colour. */
export function AdvantageLegend({ help, full = FULL_ADVANTAGE }: { help: string; full?: number }): ReactNode {
  const digits = Number.isInteger(full) ? 0 : 1;
  return (
    <span className="note legend">
      <Explained name="advantage" meaning={`${GLOSSARY.advantage} ${help}`} />
      &nbsp;{signed(-full, digits)}
      {[-1, -0.5, 0, 0.5, 1].map((share) => (
        <i key={share} aria-hidden style={advantageColour(share * FULL_ADVANTAGE)} />
      ))}
      {signed(full, digits)}
      <span className="unseen">{help}</span>
    </span>
  );
}
