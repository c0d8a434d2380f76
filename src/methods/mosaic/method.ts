/** Mosaic (arXiv 2610.22174): an estimator, and two workflows whose sessions it gives credit to. The step is the core's. */
import { overRollout } from '../../learning/objective';
import type { Method } from '../../run/method';
import { partsOr } from '../../worlds/difficulty';
import { compaction } from './compaction';
import { errands } from './errands';
import { mosaic } from './estimator';
import { forking } from './forking';
import { gazette, USUAL_PEOPLE } from './gazette';
import { MOSAIC_SETTINGS } from './settings';
import { summaryMetrics } from './summaries';
import { compactionTutor, forkingTutor } from './tutor';

const MOSAIC = { 'credit.estimator': 'mosaic', 'train.clipHigh': 0.28 } as const;

export default {
  name: 'mosaic',
  settings: MOSAIC_SETTINGS,
  estimators: { mosaic },
  pockets: ['pocket-compact', 'pocket-fork'],
  figures: summaryMetrics,
  recipes: {
    'mosaic-compact': {
      title: 'Compaction',
      paper: 'Mosaic',
      summary:
        'Each look-up comes with gossip, and the context soon fills. The agent then writes a summary and goes on ' +
        'from that alone. At first it keeps facts at random.',
      workflow: compaction,
      pocket: 'pocket-compact',
      averaging: overRollout,
      world: ({ settings }) =>
        gazette(settings.seed, {
          people: partsOr(USUAL_PEOPLE, settings['world.parts']),
          gossip: settings['world.distractors'],
        }),
      levels: {
        hard: { 'rollout.maxTurns': 8 },
        hardForPocket: { 'rollout.contextTokens': 34 },
        mostParts: { pocket: 4, world: 12 },
      },
      usesTools: true,
      settings: { ...MOSAIC, steps: 40, 'rollout.maxTurns': 5, 'train.learningRate': 7e-4 },
      pretrained: {
        ...MOSAIC,
        'rollout.maxTurns': 5,
        'rollout.contextTokens': 200,
        'rollout.summaryTokens': 48,
      },
      takes: ['tasks with tools', 'a workflow'],
      tutor: compactionTutor,
    },
    'mosaic-fork': {
      title: 'Forking',
      paper: 'Mosaic',
      summary:
        'The agent has only a few turns to find up to three facts. It can ask a source itself or send out subagents, ' +
        'and has to learn when they are worth it and which source has the records.',
      workflow: forking,
      pocket: 'pocket-fork',
      averaging: overRollout,
      world: ({ settings }) =>
        errands(settings.seed, {
          parts: settings['world.parts'],
          unreliable: settings['world.unreliable'],
          misfiled: settings['world.misfiled'],
        }),
      levels: {
        hard: {
          ...{ 'world.parts': 3, 'world.unreliable': 0.5, 'rollout.maxTurns': 4, 'rollout.subagentTurns': 1 },
          // With 64 rollouts a step, any estimator finds the source as fast as the learning rate lets it.
          ...{ 'rollout.tasks': 2, 'rollout.groupSize': 4, 'credit.samples': 16, steps: 60 },
        },
        // At the usual rate, batches so small undo what has been learnt.
        hardForPocket: { 'train.learningRate': 5e-4 },
        mostParts: { pocket: 3, world: 12 },
        hasSources: true,
      },
      usesTools: true,
      settings: { ...MOSAIC, steps: 40, 'rollout.maxTurns': 2, 'rollout.maxTokens': 16 },
      pretrained: { ...MOSAIC, 'rollout.maxTurns': 2, 'rollout.maxTokens': 32 },
      takes: ['tasks with tools', 'a workflow'],
      tutor: forkingTutor,
    },
  },
} satisfies Method;
