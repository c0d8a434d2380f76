import { agentFlow } from '../agents/agentFlow';
import { singleTurn } from '../agents/singleTurn';
import type { Workflow } from '../agents/workflow';
import { Refusal } from '../trace/refusal';
import { atlas } from '../worlds/atlas';
import { largest } from '../worlds/largest';
import type { World } from '../worlds/world';
import { nearest, type Settings } from './settings';

/** A workflow in a world, with the settings that suit it. */
export interface Recipe {
  title: string;
  summary: string;
  workflow: Workflow;
  world(seed: number): World;
  /** Whether the workflow calls tools over several turns. If not, a file of questions can stand in for its world. */
  usesTools: boolean;
  /** What differs from the defaults, on Pocket. */
  settings: Partial<Settings>;
}

export const RECIPES = {
  grpo: {
    title: 'GRPO',
    summary:
      'Pocket replies with one of the digits at random. Replies to the same question are compared, ' +
      'and those that beat their group become more likely.',
    workflow: singleTurn,
    world: largest,
    usesTools: false,
    settings: { 'rollout.tasks': 16, 'train.learningRate': 6e-4, 'eval.every': 2 },
  },
  'flow-grpo': {
    title: 'AgentFlow',
    summary:
      'An agent answers by asking three sources. Each knows two of the six relations, ' +
      'and the planner has only the final reward to find out which.',
    workflow: agentFlow,
    world: atlas,
    usesTools: true,
    settings: {},
  },
} satisfies Record<string, Recipe>;

export type RecipeName = keyof typeof RECIPES;

const DEFAULTS: Settings = {
  seed: 1,
  steps: 60,
  'rollout.tasks': 8,
  'rollout.groupSize': 8,
  'rollout.temperature': 1,
  'rollout.maxTurns': 4,
  'rollout.maxTokens': 8,
  'credit.estimator': 'broadcast',
  'credit.shuffleRewards': false,
  'train.learningRate': 1e-3,
  'train.mode': 'full',
  'train.loraRank': 16,
  'train.loraAlpha': 32,
  'train.updates': 1,
  'train.clipLow': 0.2,
  'train.clipHigh': 0.2,
  'train.kl': 0.001,
  'train.maxGradientNorm': 1,
  'train.weightDecay': 0,
  'eval.every': 5,
  'eval.tasks': 240,
};

/** A pretrained model is hundreds of times Pocket's size, so it trains an adapter on smaller batches. */
const PRETRAINED: Partial<Settings> = {
  'rollout.tasks': 4,
  'rollout.maxTokens': 24,
  'train.mode': 'lora',
  'train.learningRate': 1e-4,
  'eval.every': 20,
  'eval.tasks': 32,
};

export function recipeName(name: string): RecipeName {
  if (Object.hasOwn(RECIPES, name)) return name as RecipeName;
  const names = Object.keys(RECIPES);
  throw new Refusal(
    `there is no recipe "${name}". Did you mean ${nearest(name, names)}? Recipes: ${names.join(', ')}.`,
  );
}

export function settingsFor(
  recipe: RecipeName,
  isPocket: boolean,
  overrides: Partial<Settings> = {},
): Settings {
  return { ...DEFAULTS, ...(isPocket ? RECIPES[recipe].settings : PRETRAINED), ...overrides };
}
