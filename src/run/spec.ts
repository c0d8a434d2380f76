import type { Model } from '../models/model';
import { Refusal } from '../trace/refusal';
import { questionWorld, type Question } from '../worlds/questions';
import type { World } from '../worlds/world';
import { castFor, RECIPES, type RecipeName } from './recipes';
import type { Settings } from './settings';

/** With a model and a device, this decides everything that a run does. */
export interface RunSpec {
  recipe: RecipeName;
  settings: Settings;
  /** The user's own, in place of the recipe's world. */
  questions?: Question[];
}

/** Refuses settings that are each valid and cannot go together. */
export function checkSpec({ recipe, settings }: RunSpec): void {
  if (settings['credit.shuffleRewards'] && settings['credit.estimator'] === 'measured') {
    throw new Refusal(
      "measured scores fresh continuations and not the group's rewards, so shuffling those would control for nothing.",
    );
  }
  if (settings['rollout.context'] === 'monolithic' && recipe !== 'flow-grpo')
    throw new Refusal(`a monolithic context replaces AgentFlow's four roles, which ${recipe} does not have.`);
}

/** Refuses a spec that this model cannot run. It needs no device, so it can come before one is opened. */
export function worldFor(spec: RunSpec, model: Model): World {
  const { recipe, settings, questions } = spec;
  checkSpec(spec);
  const { pocket } = castFor(recipe, settings);
  if (model.pocket && model.pocket !== pocket)
    throw new Refusal(`${model.path} is ${model.pocket}, and these roles were taught to ${pocket} alone.`);
  if (!questions) return RECIPES[recipe].world(settings.seed);
  if (RECIPES[recipe].usesTools)
    throw new Refusal(`${recipe} needs its own world's tools. Use the recipe grpo.`);
  if (model.isPocket)
    throw new Refusal("Pocket knows only the built-in worlds' wording. Choose a pretrained model.");
  return questionWorld(settings.seed, questions);
}
