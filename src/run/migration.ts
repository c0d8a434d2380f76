/** From the settings that a file holds to today's. A default can change, so none stands in for a setting that the run reads. */
import { Refusal } from '../trace/refusal';
import { isForeign, isOutsiders } from './registry';
import { checkSettings, defaultSettings, pickSettings, settingKeys, SETTINGS } from './settings';
import type { Course, RecipeName, Settings } from './spec';

/** Each setting that release 7c2c913 did not have, with the value under which a run trains as it did there. */
export const ADDED_SETTINGS: Partial<Settings> = {
  'world.level': 'easy',
  'world.parts': 0,
  'world.unreliable': 0,
  'world.misfiled': 0,
  'world.distractors': 2,
  'rollout.spans': false,
  'warmup.steps': 0,
  'warmup.source': 'passages',
  'warmup.tasks': 8,
  'warmup.learningRate': 8e-4,
  'warmup.slips': 0.15,
  'warmup.strategy': true,
  'reward.evidence': 0,
  'credit.gaeLambda': 0.9,
  'credit.probeLambda': 0.5,
  'tools.search': 'passages',
  'train.roles': 'usual',
  'eval.finalTasks': 0,
  'eval.greedy': false,
  'multi2.centred': false,
};

/** A setting of another method does nothing in this run, so a file may lack it. */
export function settingsOfSaved(recipe: RecipeName, saved: object): Settings {
  const known = { ...ADDED_SETTINGS, ...checkSettings(saved) };
  const missing = settingKeys().find(
    (key) => known[key] === undefined && !isForeign(key, { recipe }) && !isOutsiders(key, { recipe }),
  );
  if (missing) throw new Refusal(`the setting ${missing} is missing.`);
  return { ...defaultSettings(), ...known };
}

/** A run that does not use an outside method opens in a build that lacks it. */
export const settingsToSave = (course: Course): Partial<Settings> =>
  pickSettings(
    course.settings,
    settingKeys().filter(
      (key) => !isOutsiders(key, course) || course.settings[key] !== SETTINGS[key].default,
    ),
  );
