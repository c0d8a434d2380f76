import { creditOf, type Estimator, type Term } from './estimator';
import { baselineOf, type Baseline } from './standardise';

const shown = (value: number): string => String(Number(value.toPrecision(4)));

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
export const broadcast: Estimator = ({ rollouts }) => {
  // Over rollouts and not over sessions, or a long rollout would pull the baseline towards its own reward.
  const baseline = baselineOf(rollouts.flatMap(({ reward }) => reward ?? []));
  return rollouts.map(({ reward, sessions }) =>
    reward === null ? null : sessions.map(() => creditOf(termsOf(reward, baseline))),
  );
};
