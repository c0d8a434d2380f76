import { creditOf, defineEstimator, shown } from './estimator';
import { baselineOf } from './standardise';

/** REINFORCE leave-one-out (arXiv 2402.14740). A rollout is no part of its own baseline. A lone one gets 0. */
export const rloo = defineEstimator(
  { summary: 'The reward less the mean of the other rollouts.' },
  (rollouts) => {
    const baseline = baselineOf(rollouts.map(({ reward }) => reward));
    const others = rollouts.length - 1;
    return rollouts.map(({ reward, sessions }) => {
      const centre = baseline ? (baseline.mean * rollouts.length - reward) / others : reward;
      const credit = creditOf([
        { label: 'Reward', working: shown(reward), value: reward },
        {
          label: '− Mean of the others',
          working: others ? `of ${others} rollouts` : 'there are none',
          value: -centre,
        },
      ]);
      return sessions.map(() => credit);
    });
  },
);
