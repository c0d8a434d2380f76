/** From a recipe's name and the user's choices to its settings, its lineup and its stages. */
import { WARM_UP } from '../learning/warmUp';
import { Refusal } from '../trace/refusal';
import { MOST_STEPS } from './coreSettings';
import type { Lineup } from './recipe';
import { methodOf, RECIPES } from './registry';
import { defaultSettings, nearest } from './settings';
import {
  hasEnvironment,
  hasTools,
  pluginHas,
  type Course,
  type Problem,
  type RecipeName,
  type Settings,
} from './spec';
import type { Stage } from './stage';

/** A pretrained model is hundreds of times Pocket's size, so it trains an adapter on smaller batches. */
const PRETRAINED: Partial<Settings> = {
  'rollout.tasks': 4,
  'rollout.maxTokens': 24,
  'rollout.constrained': true,
  'train.mode': 'lora',
  'train.learningRate': 1e-4,
  'eval.every': 20,
  'eval.tasks': 32,
};

export function recipeName(name: string): RecipeName {
  if (Object.hasOwn(RECIPES, name)) return name;
  const names = Object.keys(RECIPES);
  throw new Refusal(
    `there is no recipe "${name}". Did you mean ${nearest(name, names)}? Recipes: ${names.join(', ')}.`,
  );
}

export function settingsFor(
  name: RecipeName,
  isPocket: boolean,
  overrides: Partial<Settings> = {},
): Settings {
  const { settings, pretrained, levels, follow } = RECIPES[name];
  const hard = { ...levels?.hard, ...(isPocket && levels?.hardForPocket) };
  const usual = {
    ...defaultSettings(),
    ...(isPocket ? settings : { ...PRETRAINED, ...pretrained }),
    ...(overrides['world.level'] === 'hard' && hard),
  };
  const suited = { ...usual, ...follow?.({ ...usual, ...overrides }, usual) };
  const steps = Math.min(suited.steps + (overrides['warmup.steps'] ?? 0), MOST_STEPS);
  return { ...suited, steps, ...overrides };
}

/** For a run in which a server plays every role, whatever model is in the tab. */
export function servedSettingsFor(name: RecipeName, overrides: Partial<Settings> = {}): Settings {
  return settingsFor(name, false, { ...RECIPES[name].served, ...overrides });
}

export function lineupFor(name: RecipeName, settings: Partial<Settings>): Lineup {
  return { ...RECIPES[name], ...RECIPES[name].variant?.(settings) };
}

export function stagesOf(course: Course): Stage[] {
  const { 'warmup.steps': end, 'train.method': name } = course.settings;
  const warmUp = { name: WARM_UP, end, shade: 'The warm-up: every role imitates demonstrations' };
  return [...(end > 0 ? [warmUp] : []), ...(methodOf(course).stages?.(course) ?? [{ name, end: Infinity }])];
}

export function recipesFor(problem: Problem): RecipeName[] {
  const kind = pluginHas(problem, 'workflow')
    ? 'a workflow'
    : hasEnvironment(problem)
      ? 'an environment'
      : hasTools(problem)
        ? 'tasks with tools'
        : 'tasks';
  const kinds = [kind, kind === 'tasks with tools' && problem.documents && 'tasks with documents'];
  return Object.keys(RECIPES).filter((name) => RECIPES[name].takes?.some((each) => kinds.includes(each)));
}
