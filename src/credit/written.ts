/** An estimator that a user wrote. It gives bare numbers, which are checked before anything trains on them. */
import { Refusal } from '../trace/refusal';
import { creditOf, defineEstimator, type CreditGroup, type CreditSession, type Estimator } from './estimator';

export interface SeenRollout {
  reward: number;
  sessions: Pick<CreditSession, 'type' | 'state'>[];
}

/** A copy of the scored rollouts, with only what the plug-in API promises. */
export const seenIn = ({ rollouts }: CreditGroup): SeenRollout[] =>
  rollouts.flatMap(({ reward, sessions }) =>
    reward === null ? [] : { reward, sessions: sessions.map(({ type, state }) => ({ type, state })) },
  );

/** The sandbox hands NaN and Infinity over as text. */
function described(value: unknown, isInner = false): string {
  if (Array.isArray(value) && !isInner) return `[${value.map((each) => described(each, true)).join(', ')}]`;
  if (typeof value === 'string' && !/^(NaN|-?Infinity)$/.test(value)) return `the text "${value}"`;
  return value instanceof Object ? (Array.isArray(value) ? 'a list' : 'an object') : String(value);
}

export function writtenEstimator(name: string, estimate: (rollouts: SeenRollout[]) => unknown): Estimator {
  return defineEstimator({ summary: 'Your own.' }, (rollouts) => {
    if (rollouts.length === 0) return [];
    const given = estimate(seenIn({ rollouts }));
    if (!Array.isArray(given) || given.length !== rollouts.length)
      throw new Refusal(
        `the estimator ${name} must return a list with an entry for each of the ${rollouts.length} rollouts.`,
      );
    return rollouts.map(({ sessions }, at) => {
      const row: unknown[] = Array.isArray(given[at]) ? [...given[at]] : sessions.map(() => given[at]);
      if (row.length !== sessions.length || !row.every(Number.isFinite))
        throw new Refusal(
          `the estimator ${name} gave ${described(given[at]).slice(0, 60)} for rollout ${at + 1}. ` +
            `It must give a finite number, or one for each of its ${sessions.length} sessions.`,
        );
      return row.map((value) =>
        creditOf([{ label: name, working: 'your function', value: value as number }]),
      );
    });
  });
}
