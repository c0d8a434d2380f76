import { creditOf, defineEstimator } from './estimator';

/** Ours. `methods/measure.ts` finds each effect, by sampling fresh continuations on both sides of the session. */
export const measured = defineEstimator(
  {
    summary: 'The change in the chance of success across the session, from fresh continuations.',
    needs: 'effect',
  },
  (rollouts) =>
    rollouts.map(({ sessions }) =>
      sessions.map(({ effect }) => {
        const working = effect === undefined ? 'not measured' : 'chance after − before';
        return creditOf([{ label: 'Measured effect', working, value: effect ?? 0 }]);
      }),
    ),
);
