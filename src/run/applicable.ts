import { estimatorFor } from './policyMethod';
import type { Levels } from './recipe';
import { lineupFor } from './recipes';
import { isForeign, methodOf, RECIPES } from './registry';
import { isIdleRemotely } from './remote';
import { isAllOnServer } from './roles';
import type { Situation } from './setting';
import { SETTINGS } from './settings';
import { hasEnvironment, isOwn, type Course, type RunSpec, type SettingKey } from './spec';

/** Undefined where the run's world has only one level. */
export const levelsOf = (spec: RunSpec): Levels | undefined =>
  isOwn(spec) || hasEnvironment(spec) ? undefined : RECIPES[spec.recipe].levels;

function situationOf(spec: RunSpec, isPocket: boolean): Situation {
  const { recipe, settings } = spec;
  return {
    ...spec,
    isPocket,
    levels: levelsOf(spec),
    isSingleTurn: !!RECIPES[recipe].isSingleTurn,
    isAllOnServer: isAllOnServer(spec),
    workflow: lineupFor(recipe, settings).workflow,
    estimator: estimatorFor(spec),
  };
}

/** Whether a method never reads a setting, whatever its tasks and model. */
export const isUnread = (key: SettingKey, course: Course): boolean =>
  isForeign(key, course) || methodOf(course).reads?.(key, situationOf(course, true)) === false;

/** Whether a run reads a setting at all. The page shows only those that it does. */
export function appliesTo(key: SettingKey, spec: RunSpec, isPocket = true): boolean {
  if (isForeign(key, spec) || (spec.engine && isIdleRemotely(key))) return false;
  const situation = situationOf(spec, isPocket);
  return methodOf(spec).reads?.(key, situation) ?? SETTINGS[key].applies?.(situation) ?? true;
}
