/** AgentFlow (arXiv 2510.05592). Its Flow-GRPO is the core's policy-gradient step, which gives every turn its rollout's advantage. */
import { overSessions } from '../../learning/objective';
import type { Method } from '../../run/method';
import type { RunSpec, Settings } from '../../run/spec';
import { Refusal } from '../../trace/refusal';
import { atlas, RELATIONS } from '../../worlds/atlas';
import { enquiries } from './enquiries';
import { monolith } from './monolith';
import { AGENT_FLOW_SETTINGS, FLOW_GRPO } from './settings';
import { toolChoice } from './toolChoice';
import { tutor } from './tutor';
import { agentFlow } from './workflow';

const isMonolithic = (settings: Partial<Settings>): boolean => settings['rollout.context'] === 'monolithic';

function checkContext({ recipe, settings }: RunSpec): void {
  if (isMonolithic(settings) && recipe !== FLOW_GRPO)
    throw new Refusal(`a monolithic context replaces AgentFlow's four roles, which ${recipe} does not have.`);
}

export default {
  name: 'agentFlow',
  settings: AGENT_FLOW_SETTINGS,
  pockets: ['pocket', 'pocket-monolith'],
  check: checkContext,
  checkOthers: checkContext,
  recipes: {
    'tool-choice': {
      title: 'Tool choice',
      summary:
        'The model names one of three sources, and what that source says is its answer. Each knows two of the six ' +
        'relations, and nothing in the prompt says which.',
      workflow: toolChoice,
      pocket: 'pocket',
      averaging: overSessions,
      world: ({ settings }) => enquiries(settings.seed),
      usesTools: true,
      isSingleTurn: true,
      settings: { steps: 30, 'eval.every': 2 },
      // A model has a favourite among the names. Without the heat and the pull, it settles on one before it reads the question.
      pretrained: {
        'rollout.tasks': 8,
        'rollout.maxTokens': 8,
        'rollout.temperature': 3,
        'train.learningRate': 3e-4,
        'train.kl': 0.1,
        'eval.every': 10,
        'eval.tasks': 96,
      },
      // With no mask, a small model names a tool only by chance, in the middle of a sentence.
      remote: { 'rollout.maxTokens': 24, 'train.learningRate': 1e-3, 'train.kl': 0.001 },
    },
    [FLOW_GRPO]: {
      title: 'AgentFlow',
      summary:
        'An agent answers by asking three sources. Each knows two of the six relations, ' +
        'and the planner has only the final reward to find out which.',
      workflow: agentFlow,
      pocket: 'pocket',
      averaging: overSessions,
      world: ({ settings }) =>
        atlas(settings.seed, {
          parts: settings['world.parts'],
          unreliable: settings['world.unreliable'],
          misfiled: settings['world.misfiled'],
        }),
      levels: {
        hard: { 'world.parts': 3, 'world.unreliable': 0.5, 'rollout.maxTurns': 8, steps: 24 },
        mostParts: { pocket: 3, world: RELATIONS.length },
        hasSources: true,
      },
      usesTools: true,
      settings: {},
      pretrained: {},
      takes: ['tasks with tools', 'a workflow'],
      tutor,
      variant: (settings) => isMonolithic(settings) && { workflow: monolith, pocket: 'pocket-monolith' },
      // One reply does the work of the planner's and the executor's.
      follow: (given, usual) => ({
        'rollout.maxTokens': usual['rollout.maxTokens'] * (isMonolithic(given) ? 2 : 1),
      }),
    },
  },
} satisfies Method;
