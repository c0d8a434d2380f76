import { creditOf, defineEstimator, shown, type Term } from './estimator';
import { baselineOf, type Baseline } from './standardise';

function termsOf(reward: number, baseline: Baseline | undefined): Term[] {
  if (!baseline)
    return [{ label: 'No signal', working: `every scored rollout got ${shown(reward)}`, value: 0 }];
  const { mean, spread } = baseline;
  return [
    { label: 'Reward / spread', working: `${shown(reward)} / ${shown(spread)}`, value: reward / spread },
    {
      label: '− Group mean / spread',
      working: `−(${shown(mean)} / ${shown(spread)})`,
      value: -mean / spread,
    },
  ];
}

/** Flow-GRPO's credit: z(reward) among the group's rollouts, given to every session of that rollout. */
export const broadcast = defineEstimator(
  { summary: "The reward's z-score in its group, the same for every session." },
  (rollouts) => {
    // Over rollouts and not over sessions, or a long rollout would pull the baseline towards its own reward.
    const baseline = baselineOf(rollouts.map(({ reward }) => reward));
    return rollouts.map(({ reward, sessions }) => sessions.map(() => creditOf(termsOf(reward, baseline))));
  },
);
