/** Refuses what cannot run. None of it needs a device, so it comes before one is opened. */
import { hasWeights, type TextModel } from '../models/model';
import { Refusal } from '../trace/refusal';
import type { McpCall } from '../worlds/mcp/tool';
import type { Sandbox } from '../worlds/sandbox/sandbox';
import type { World } from '../worlds/world';
import { checkCritic } from './criticChecks';
import { checkLevel } from './levelChecks';
import { checkProblem, environmentWorld, ownWorld } from './own/problem';
import { lineupFor } from './recipes';
import { methodOf, METHODS, RECIPES, trainsWeights } from './registry';
import { checkRemote } from './remote';
import { everyRoleOf, isAllOnServer, servableRoles } from './roles';
import { hasEnvironment, isOwn, pluginHas, type RunSpec } from './spec';
import { checkWarmUp } from './warmUp/checks';
import { checkWritten, whyPromptsAreFixed } from './writtenChecks';

/** Refuses settings that are each valid and cannot go together. */
export function checkSpec(spec: RunSpec): void {
  const { recipe, settings, adapter, server } = spec;
  checkRemote(spec);
  checkWritten(spec);
  checkCritic(spec);
  if (adapter && settings['train.mode'] !== 'lora')
    throw new Refusal('a run that starts from an adapter trains that adapter, so train.mode must be lora.');
  for (const method of METHODS) (method === methodOf(spec) ? method.check : method.checkOthers)?.(spec);
  const servable = servableRoles(spec);
  const stray = server?.roles.find((role) => !servable.includes(role));
  if (stray !== undefined)
    throw new Refusal(`a server cannot play "${stray}" in ${recipe}. It can play: ${servable.join(', ')}.`);
  if (settings['credit.shuffleRewards'] && settings['credit.estimator'] === 'measured') {
    throw new Refusal(
      "measured scores fresh continuations and not the group's rewards, so shuffling those would control for nothing.",
    );
  }
  if (settings['credit.shuffleRewards'] && settings['credit.estimator'] === 'probe')
    throw new Refusal(
      'probe scores the right answer itself, so shuffling rewards would control for nothing.',
    );
}

/** For the `check` of a method that uses no estimator, or more than one. */
export function refusePluginEstimator(spec: RunSpec): void {
  if (pluginHas(spec, 'estimator'))
    throw new Refusal(`${spec.recipe} gives credit in its own way, so it cannot take a plug-in's estimator.`);
  if (spec.writtenEstimator)
    throw new Refusal(`${spec.recipe} gives credit in its own way, so it cannot train with your estimator.`);
}

/** Refuses a way of replying that this model does not have. */
export function checkManner(spec: RunSpec, { path, isPocket, tokenizer }: TextModel): void {
  const { settings, server } = spec;
  const whyFixed = spec.prompts && whyPromptsAreFixed(spec, isPocket);
  if (whyFixed) throw new Refusal(whyFixed);
  if (isAllOnServer(spec)) return;
  const roles = everyRoleOf(spec);
  if (isPocket && roles?.some((role) => server?.roles.includes(role)))
    throw new Refusal(
      `Pocket shares no wording with other models, so a server must play all of ${roles.join(', ')} or none.`,
    );
  if (isPocket && settings['rollout.constrained'])
    throw new Refusal('rollout.constrained is for pretrained models. Pocket was taught forms of its own.');
  if (settings['rollout.thinking'] && tokenizer.thoughtEnd === undefined)
    throw new Refusal(
      `${path} cannot think: that needs a </think> token and a chat template that reads enable_thinking, as in Qwen3, ` +
        `or opens the thought itself, as in R1.`,
    );
}

/** Refuses a spec that this model cannot run. */
export function worldFor(spec: RunSpec, model: TextModel, sandbox?: Sandbox, mcp?: McpCall): World {
  const { recipe, settings } = spec;
  checkProblem(spec);
  checkSpec(spec);
  checkManner(spec, model);
  if (
    settings['train.mode'] === 'full' &&
    trainsWeights(spec) &&
    hasWeights(model) &&
    (model.isQuantised || model.config.deltaNet)
  )
    throw new Refusal(
      `${model.path} ${model.isQuantised ? 'is quantised' : 'has DeltaNet layers'}, so only an adapter on it can train. Set train.mode to lora.`,
    );
  const { pocket } = lineupFor(recipe, settings);
  if (model.pocket && model.pocket !== pocket)
    throw new Refusal(`${model.path} is ${model.pocket}, and these roles were taught to ${pocket} alone.`);
  checkLevel(spec, model.isPocket);
  methodOf(spec).checkModel?.(spec, model);
  const world = hasEnvironment(spec)
    ? environmentWorld(spec, model)
    : isOwn(spec)
      ? ownWorld(spec, model, sandbox, mcp)
      : RECIPES[recipe].world(spec);
  checkWarmUp(spec, world);
  return world;
}
