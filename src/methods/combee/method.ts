/** Combee (arXiv 2604.04247), round two prompt learners: ACE and GEPA. Start with step.ts. */
import { textFile } from '../../io/folder';
import { overSessions } from '../../learning/objective';
import type { Method, Needs } from '../../run/method';
import { halvingsOf } from '../../run/plan';
import type { Recipe } from '../../run/recipe';
import { isAllOnServer } from '../../run/roles';
import type { RunSpec } from '../../run/spec';
import { atlas, RELATIONS } from '../../worlds/atlas';
import { omissionsIn } from './advice';
import { taughtWorkflow } from './agent';
import { AGENT, checkCombee, readsSetting } from './checks';
import { isHard, relationsAt } from './manyRelations';
import { playbookMarkdown } from './markdown';
import { combeeMetricsSchema, combeeStateSchema, roundSchema, type CombeeState } from './saved';
import { COMBEE_SETTINGS } from './settings';
import { CombeeTrainer } from './trainer';
import { SCRIBE_ROLES } from './workflow/scribe';

/** No weight trains, so `averaging` is never read. */
const COMBEE = {
  workflow: taughtWorkflow,
  pocket: 'pocket-playbook',
  averaging: overSessions,
  world: ({ settings }) =>
    atlas(settings.seed, {
      parts: settings['world.parts'],
      relations: relationsAt(settings),
    }),
  usesTools: true,
  pretrained: {
    steps: 10,
    'rollout.maxTokens': 40,
    'combee.batch': 8,
    'combee.validationTasks': 16,
    'combee.context': 2048,
    'combee.replyTokens': 192,
    'eval.every': 5,
  },
  served: { 'combee.context': 8192, 'combee.replyTokens': 1024, 'combee.tokenBudget': 1_000_000 },
  takes: ['tasks', 'tasks with tools'],
} satisfies Partial<Recipe>;

function needs(spec: RunSpec): Needs {
  const { settings } = spec;
  const context = settings['combee.context'];
  return {
    policies: 0,
    // The playbook may take half of the context.
    longest: (session) =>
      isAllOnServer(spec) ? session : Math.max(context, session + Math.ceil(context / 2)),
    economies: halvingsOf(settings, 'combee.context').filter(
      (each) => each['combee.context']! > 2 * settings['combee.replyTokens'],
    ),
  };
}

export default {
  name: 'combee',
  settings: COMBEE_SETTINGS,
  metrics: {
    step: [
      ...['batch', 'seconds', 'lines', 'added', 'removed', 'lessons', 'lost'],
      ...['spent.calls', 'spent.tokens', 'spent.serverTokens'],
    ].map((name) => `combee.${name}`),
  },
  saved: {
    step: { combee: combeeMetricsSchema.optional() },
    trace: { round: roundSchema.optional() },
    state: { schema: combeeStateSchema, phrase: 'its playbook' },
  },
  pockets: ['pocket-playbook', 'pocket-large-playbook'],
  learnsFrom: 'words',
  notRemote: 'it trains no weights. Give its roles to a chat server instead',
  start: (run) => new CombeeTrainer(run),
  serverRoles: { workflow: AGENT, others: SCRIBE_ROLES },
  needs,
  reads: readsSetting,
  check: checkCombee,
  advice: omissionsIn,
  exports: {
    fields: ({ round }, group) => ({
      reflection: round!.reflections.find(({ rollout }) => rollout === group)?.reply,
    }),
    parts: {
      playbook: {
        label: 'Playbook',
        elsewhere: 'only combee-ace and combee-gepa learn one',
        landmarks: ['playbook.md'],
        files: async ({ state }) => [
          textFile('playbook.md', playbookMarkdown((state as CombeeState).notebook.lines)),
        ],
      },
    },
  },
  recipes: {
    'combee-ace': {
      ...COMBEE,
      title: 'Playbook (ACE)',
      paper: 'Combee',
      summary:
        'No weight changes. Agents try the three sources side by side, and the model reflects on each attempt. ' +
        'It then merges those lessons into a playbook, which the next agents read.',
      settings: { steps: 8, 'rollout.maxTokens': 16, 'combee.batch': 9, 'eval.every': 1 },
      levels: {
        hard: { steps: 24, 'combee.batch': 16, 'eval.every': 4 },
        hardForPocket: { 'combee.context': 768, 'combee.replyTokens': 264 },
        mostParts: { pocket: 3, world: RELATIONS.length },
      },
      variant: (settings) => isHard(settings) && { pocket: 'pocket-large-playbook' },
    },
    'combee-gepa': {
      ...COMBEE,
      title: 'Playbook (GEPA)',
      paper: 'Combee',
      summary:
        'No weight changes. The model reflects on a batch of attempts and rewrites their playbook. ' +
        'The new one is kept only if it does better on the same tasks.',
      settings: { steps: 12, 'combee.batch': 9, 'eval.every': 1 },
    },
  },
} satisfies Method;
