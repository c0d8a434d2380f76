import { sum } from '../trace/statistics';
import type { Loss, Sequence } from './scorer';

/** The mean negative log-probability over all targets of all these sequences. */
export function crossEntropy(sequences: readonly Sequence[]): Loss {
  const weight = -1 / sum(sequences.map(({ targets }) => targets.length));
  return (logprobs) => ({ value: weight * sum(logprobs), gradient: logprobs.map(() => weight) });
}
