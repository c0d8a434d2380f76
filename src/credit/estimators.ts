import { broadcast } from './broadcast';
import type { Estimator } from './estimator';

export const ESTIMATORS = { broadcast } satisfies Record<string, Estimator>;

export type EstimatorName = keyof typeof ESTIMATORS;
