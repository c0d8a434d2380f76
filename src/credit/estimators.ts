import { broadcast } from './broadcast';
import { drGrpo } from './drGrpo';
import type { Estimator } from './estimator';
import { g2po } from './g2po';
import { gigpo } from './gigpo';
import { hgpo } from './hgpo';
import { measured } from './measured';
import { probe } from './probe';
import { rloo } from './rloo';
import { turnGae } from './turnGae';

export const BASELINES = { 'dr-grpo': drGrpo, rloo, gigpo, hgpo, g2po, 'turn-gae': turnGae, probe, measured };

/** A method's own are added to both when it is registered. */
export const ESTIMATORS: Record<EstimatorName, Estimator> = { broadcast, ...BASELINES };
export const ESTIMATOR_NAMES = Object.keys(ESTIMATORS);

export type EstimatorName = string;
