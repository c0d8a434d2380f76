/** Multi2 (arXiv 2606.03698). Start with step.ts. */
import { inFolder } from '../../io/folder';
import { overSessions } from '../../learning/objective';
import type { Method } from '../../run/method';
import type { SavedRun } from '../../run/savedRun';
import { hasEnvironment, type Settings } from '../../run/spec';
import { Refusal } from '../../trace/refusal';
import { checkBookSuits, checkedCraftingWorld, checkMulti2 } from './checks';
import { craftingWorld, dataSetOf, hasTwoAdapters, stages } from './course';
import { dataFiles, dataSetSchema } from './dataFile';
import type { DataSet } from './dataSet';
import { countsSchema, craftingScoresSchema, multi2MetricsSchema, shownIn } from './saved';
import { MULTI2_SETTINGS } from './settings';
import { Multi2Trainer } from './trainer';
import { flatAgent, hierarchy } from './workflow/workflows';
import { bookSchema, type Book } from './world/bookFiles';
import type { CraftingWorld } from './world/world';

declare module '../../run/spec' {
  interface Inputs {
    /** The user's own crafting recipes, in place of ours. */
    book?: Book;
    /** Imported rows, in place of the expert's. Either list may be empty. */
    data?: DataSet;
  }
}

/** Its `steps` are those of the online stage. */
const MULTI2 = {
  steps: 40,
  'rollout.maxTurns': 5,
  'train.mode': 'lora',
  'multi2.gamma': 0.8,
  'multi2.lambda': 1,
  'multi2.alpha': 0.1,
} as const;

/** It has a critic in place of an estimator, and objectives of its own. */
const UNREAD = /^(credit\.|warmup\.|rollout\.constrained$|train\.(roles|method|mode|clipLow|clipHigh|kl)$)/;

const REHEARSED_DEEPER_GOALS = 4;

const isFlat = (settings: Partial<Settings>): boolean => settings['multi2.shape'] === 'flat';

/** The crafting expert plays the same every time, so only an environment's demonstrations are saved. */
async function dataSetIn({ spec, tensors }: SavedRun): Promise<DataSet> {
  if (!hasEnvironment(spec))
    return dataSetOf(spec, craftingWorld(spec.settings.seed, spec.settings, spec.book?.recipes));
  const shown = await shownIn(tensors);
  if (!shown) throw new Refusal('the demonstrations are missing from this run file.');
  return shown.data;
}

export default {
  name: 'multi2',
  settings: MULTI2_SETTINGS,
  metrics: {
    step: ['loops', 'drift', 'critic.q', 'critic.v', 'critic.qLoss', 'critic.vLoss', 'critic.weight'].map(
      (name) => `multi2.${name}`,
    ),
    evaluation: ['crafting.deeper', 'crafting.tokensPerSolved'],
  },
  saved: {
    step: { multi2: multi2MetricsSchema.optional() },
    evaluation: { crafting: craftingScoresSchema.optional() },
    state: { schema: countsSchema, phrase: "the state of Multi2's stages" },
  },
  pockets: ['pocket-craft'],
  learnsFrom: 'critic',
  notRemote: 'its critic reads hidden states, which the Tinker API does not give',
  start: Multi2Trainer.start,
  stages,
  // The copy is the policy that the offline stage left.
  needs: (spec) => ({
    policies: hasTwoAdapters(spec) ? 2 : 1,
    copies: 1,
    tasks: (world) =>
      hasEnvironment(spec) ? [] : (world as CraftingWorld).deeperTasks(REHEARSED_DEEPER_GOALS),
  }),
  reads: (key, { settings }) =>
    UNREAD.test(key) || (key === 'rollout.maxTurns' && isFlat(settings)) ? false : undefined,
  check: checkMulti2,
  checkModel: (spec, { isPocket }) => checkBookSuits(spec, isPocket),
  checkOthers({ recipe, book, data }) {
    if (book || data)
      throw new Refusal(`recipe books and data sets are for multi2-craft, and not ${recipe}.`);
  },
  inputs: {
    book: {
      schema: bookSchema,
      flag: '--recipes',
      holds: 'recipes',
      phrase: 'your crafting recipes',
      label: 'Tasks',
      describe: ({ name }) => name,
      essence: ({ recipes }) => recipes,
    },
    data: {
      schema: dataSetSchema,
      flag: '--data',
      holds: 'rows',
      phrase: 'your data set',
      label: 'Data',
      describe: ({ demonstrations, transitions }) =>
        `${demonstrations.length + transitions.length} imported rows`,
    },
  },
  exports: {
    policies: { 'system-1': 'planner/policy/', 'system-2': 'policy/' },
    parts: {
      data: {
        label: 'Data sets',
        elsewhere: 'only multi2-craft learns from a data set',
        lacking: ({ spec, curves }) =>
          hasEnvironment(spec) &&
          !curves.steps.some(({ multi2 }) => multi2?.mix.expert || multi2?.mix.medium) &&
          'it has learnt from no demonstrations',
        files: async (saved) => inFolder('data', dataFiles(await dataSetIn(saved))),
      },
    },
  },
  recipes: {
    'multi2-craft': {
      title: 'Crafting',
      paper: 'Multi2',
      summary:
        'System 1 learns from an expert which recipe is due, and System 2 carries it out. System 2 has only a clumsy ' +
        "player's records, and a critic has to tell it which of those actions were good.",
      workflow: hierarchy,
      pocket: 'pocket-craft',
      averaging: overSessions,
      world: checkedCraftingWorld,
      usesTools: true,
      takes: ['an environment'],
      settings: {
        ...MULTI2,
        'rollout.tasks': 4,
        'rollout.groupSize': 4,
        'rollout.maxTokens': 64,
        'craft.distractors': 4,
        'train.learningRate': 5e-4,
        'eval.every': 20,
        'eval.tasks': 145,
      },
      pretrained: {
        ...MULTI2,
        // A step's rollouts cost as much as several updates, so it has few steps of many updates.
        steps: 3,
        'multi2.supervisedSteps': 12,
        'multi2.warmUpSteps': 8,
        'multi2.offlineSteps': 3,
        'train.updates': 16,
        'rollout.tasks': 2,
        'rollout.groupSize': 2,
        'rollout.maxTokens': 96,
        'rollout.constrained': false,
        'multi2.batch': 8,
        'multi2.cloningRate': 1e-3,
        'multi2.criticRate': 1e-4,
        'multi2.centred': true,
      },
      variant: (settings) => isFlat(settings) && { workflow: flatAgent },
      follow: (given, { steps }) => ({
        steps:
          steps +
          given['multi2.supervisedSteps'] +
          given['multi2.warmUpSteps'] +
          given['multi2.offlineSteps'],
        // Their reward comes only with the goal, many moves away.
        ...((isFlat(given) || given['multi2.swapped']) && { 'multi2.gamma': 0.95 }),
      }),
    },
  },
} satisfies Method;
