import { ESTIMATORS } from '../credit/estimators';
import { lineupFor } from './recipes';
import { isForeign, methodOf, RECIPES } from './registry';
import { isIdleRemotely } from './remote';
import { isAllOnServer } from './roles';
import { SETTINGS } from './settings';
import type { RunSpec, SettingKey } from './spec';

/** Whether a run reads a setting at all. The page shows only those that it does. */
export function appliesTo(key: SettingKey, spec: RunSpec, isPocket = true): boolean {
  if (isForeign(key, spec) || (spec.engine && isIdleRemotely(key))) return false;
  const { recipe, settings } = spec;
  const situation = {
    ...spec,
    isPocket,
    isSingleTurn: !!RECIPES[recipe].isSingleTurn,
    isAllOnServer: isAllOnServer(spec),
    workflow: lineupFor(recipe, settings).workflow,
    estimator: ESTIMATORS[settings['credit.estimator']],
  };
  return methodOf(spec).reads?.(key, situation) ?? SETTINGS[key].applies?.(situation) ?? true;
}
