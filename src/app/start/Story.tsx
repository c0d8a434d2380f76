import type { ReactNode } from 'react';
import { creditInWords, learntInWords } from '../../lessons/story';
import { isFinished } from '../state/runState';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { WithTerms } from '../ui/Term';

/** What a finished run learnt. */
export function Learnt(): ReactNode {
  const words = useRun((run) => isFinished(run) && learntInWords(run));
  return words && <p data-testid="learnt">{words}</p>;
}

/** The selected session's credit. */
export function Earned(): ReactNode {
  const words = useView(
    ({ trace, group, selected }) => trace && creditInWords({ trace, group, ...selected }),
  );
  return (
    words && (
      <p data-testid="earned">
        <WithTerms>{words}</WithTerms>
      </p>
    )
  );
}
