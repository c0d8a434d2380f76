import { Refusal } from '../trace/refusal';
import { appliesTo, levelsOf } from './applicable';
import { RECIPES } from './registry';
import { SETTINGS, settingKeys } from './settings';
import type { RunSpec } from './spec';

/** Refuses a world that cannot be made, and one that would be silently left as it is. */
export function checkLevel(spec: RunSpec, isPocket: boolean): void {
  const { recipe, settings } = spec;
  const levels = levelsOf(spec);
  const idle = settingKeys().find(
    (key) =>
      key.startsWith('world.') && settings[key] !== SETTINGS[key].default && !appliesTo(key, spec, isPocket),
  );
  if (idle) {
    const names = Object.keys(RECIPES).filter((name) => RECIPES[name].levels);
    throw new Refusal(
      levels
        ? `the world of ${recipe} has no ${idle}.`
        : `${idle} is for the built-in tasks of ${names.join(', ')}.`,
    );
  }
  const most = levels?.mostParts[isPocket ? 'pocket' : 'world'] ?? 0;
  if (settings['world.parts'] > most)
    throw new Refusal(
      `world.parts can be ${most} at most, since ${isPocket ? 'this Pocket was taught no longer questions' : 'the world has no longer questions'}.`,
    );
}
