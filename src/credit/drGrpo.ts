import { creditOf, defineEstimator, shown } from './estimator';
import { baselineOf } from './standardise';

/** Dr. GRPO (arXiv 2503.20783) drops both of GRPO's divisions: by the group's spread, and by a reply's length. */
export const drGrpo = defineEstimator(
  {
    summary: "The reward less the group's mean, with no division by spread or length.",
    constantDivisor: true,
  },
  (rollouts) => {
    const baseline = baselineOf(rollouts.map(({ reward }) => reward));
    return rollouts.map(({ reward, sessions }) => {
      const centre = baseline?.mean ?? reward;
      const credit = creditOf([
        { label: 'Reward', working: shown(reward), value: reward },
        { label: '− Group mean', working: `of ${rollouts.length} rollouts`, value: -centre },
      ]);
      return sessions.map(() => credit);
    });
  },
);
