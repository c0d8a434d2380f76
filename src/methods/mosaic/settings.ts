/** The estimator's weights, which are shared since any recipe can use it, and Gazette's gossip. */
import { readsParameter, real, whole, type ValuesOf } from '../../run/setting';
import { WEIGHTS } from './estimator';
import { USUAL_GOSSIP } from './gazette';

// prettier-ignore
export const MOSAIC_SETTINGS = {
  'credit.rho': real('Usage weight ρ', { default: WEIGHTS.rho, min: 0, max: 1, isShared: true },
    'Mosaic, in a mixed group: favours short successes, and blames short failures more.',
    readsParameter('rho')),
  'credit.lambda': real('Gain weight λ', { default: WEIGHTS.lambda, min: 0, max: 2, isShared: true },
    "Mosaic: how much a session's own gain counts.",
    readsParameter('lambda')),
  'credit.beta0': real('All-failed weight β₀', { default: WEIGHTS.beta0, min: 0, max: 2, isShared: true },
    'Mosaic, when every rollout failed: blames those with the fewest sessions.',
    readsParameter('beta0')),
  'credit.beta1': real('All-right weight β₁', { default: WEIGHTS.beta1, min: 0, max: 2, isShared: true },
    'Mosaic, when every rollout succeeded: favours those with the fewest sessions.',
    readsParameter('beta1')),
  'credit.threshold': real('Success threshold', { default: WEIGHTS.threshold, min: -1e6, max: 1e6, isShared: true },
    'Mosaic counts a reward of this or more as a success.',
    readsParameter('threshold')),
  'world.distractors': whole('Distractors', { default: USUAL_GOSSIP, min: 0, max: 8, isFixed: true },
    'The strangers whose ages come with each look-up.',
    ({ levels, recipe }): boolean => !!levels && recipe === 'mosaic-compact'),
};

declare module '../../run/spec' {
  interface Settings extends ValuesOf<typeof MOSAIC_SETTINGS> {}
}
