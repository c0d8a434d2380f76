/** MultiAgent-OPD (arXiv 2610.23234). Start with step.ts. */
import { z } from 'zod';
import { overRollout } from '../../learning/objective';
import { refusePluginEstimator } from '../../run/checks';
import type { Method } from '../../run/method';
import { isOwn, pluginHas, type RunSpec } from '../../run/spec';
import { hasOutsideTeacher } from '../../run/teacher';
import { Refusal } from '../../trace/refusal';
import { stageOneCaveat, stages, teaching } from './course';
import { isTaught, TEAM_SETTINGS } from './settings';
import { teamTrainer } from './trainer';
import { cascade } from './workflow/cascade';
import { team } from './workflow/team';
import { library } from './world';

const TEAM = {
  steps: 40,
  'rollout.maxTurns': 3,
  'rollout.subagentTurns': 3,
  'eval.runs': 4,
} as const;

const number = z.number();
const metricsSchema = z.object({
  anyRight: number,
  candidatesRight: number,
  reward: number,
  searches: number,
  divergence: number.optional(),
});

function check(spec: RunSpec): void {
  const { settings } = spec;
  refusePluginEstimator(spec);
  if (pluginHas(spec, 'world') && pluginHas(spec, 'reward'))
    throw new Refusal(
      "team-opd marks its candidates after a rollout, when a world's state is gone, so it cannot take a plug-in with both a world and a reward.",
    );
  if (
    settings['credit.shuffleRewards'] &&
    hasOutsideTeacher(spec) &&
    settings['team.searchers'] === 'teacher'
  )
    throw new Refusal(
      'this teacher has learnt already and reads no reward, so shuffling rewards would control for nothing.',
    );
  if (!['rl', 'frozen'].includes(settings['train.method']))
    throw new Refusal('team-opd has a teacher of its own, so train.method must be rl or frozen.');
}

export default {
  name: 'teamOpd',
  settings: TEAM_SETTINGS,
  metrics: { step: Object.keys(metricsSchema.shape).map((name) => `team.${name}`) },
  saved: { step: { team: metricsSchema.optional() } },
  pockets: ['pocket-team'],
  start: teamTrainer,
  stages,
  teaching,
  check,
  caveat: stageOneCaveat,
  limits: (settings) => ({ candidates: settings['team.candidates'] }),
  reads(key, run) {
    if (key === 'rollout.summaryTokens') return isOwn(run);
    // A cascade has no waves and no siblings.
    return key === 'rollout.maxTurns' || key === 'credit.siblings' ? isTaught(run) : undefined;
  },
  recipes: {
    'team-opd': {
      title: 'Search team',
      paper: 'MultiAgent-OPD',
      summary:
        'A searcher and an answerer first learn by trial which words find a passage, and which passage to believe. ' +
        'They then teach the searchers of a larger team, token by token.',
      workflow: team,
      pocket: 'pocket-team',
      averaging: overRollout,
      world: ({ settings }) => library(settings.seed),
      usesTools: true,
      takes: ['tasks with documents'],
      tutor: async (turn) => (await import('./tutor')).teamTutor(turn),
      settings: { ...TEAM, 'rollout.maxTokens': 16, 'train.learningRate': 5e-4, 'eval.every': 10 },
      pretrained: { ...TEAM, 'rollout.maxTokens': 32 },
      variant: (settings) => settings['team.shape'] === 'cascade' && { workflow: cascade },
      // The recipe's own steps are those of stage two.
      follow: (settings, { steps }) => ({
        steps:
          steps +
          (isTaught({ settings }) && settings['team.teacher'] === 'trained'
            ? settings['team.teacherSteps']
            : 0),
      }),
    },
  },
} satisfies Method;
