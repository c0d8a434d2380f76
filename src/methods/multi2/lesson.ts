import {
  brokenInWords,
  moved,
  trendOf,
  trendPrediction,
  TRENDS,
  untrainedInWords,
  type Ends,
} from '../../lessons/findings';
import { advantageOf } from '../../lessons/formulas';
import {
  groupAt,
  selectionAt,
  type Formula,
  type Lesson,
  type LessonRun,
  type Scene,
} from '../../lessons/lesson';
import { bestSpot } from '../../lessons/spots';
import { counted } from '../../trace/units';
import { stages } from './course';
import { SYSTEM_1, SYSTEM_2 } from './workflow/episode';

/** Held-out success over the two cloning stages, and over the critic's two. */
function halvesOf({ evaluations, settings }: LessonRun): { cloning: Ends; critic: Ends } {
  const { end } = stages({ settings }).find(({ name }) => name === 'warm-up')!;
  const cloned = evaluations.findLast(({ step }) => step <= end)!.success;
  return { cloning: [evaluations[0].success, cloned], critic: [cloned, evaluations.at(-1)!.success] };
}

const rise = ([from, to]: Ends): number => to - from;

function halvesInWords(run: LessonRun): string {
  const { cloning, critic } = halvesOf(run);
  return `With {supervised} learning, {held-out} success ${moved(cloning)}. With the {critic} it then ${moved(critic)}.`;
}

function actionInWords(scene: Scene): string {
  const { session, report } = selectionAt(scene);
  if (!report?.critic)
    return 'The critic has not valued the selected session. Select an action of System 2, in the offline or online stage.';
  const failed = session!.turns[0].toolCall?.failed;
  return (
    `The selected action ${failed ? 'failed' : 'was carried out'}. ` +
    `In this stage such an action is imitated with a weight of *${report.critic.weight.toFixed(2)}*, ` +
    'where supervised learning gives each a weight of 1.'
  );
}

function criticAdvantage(scene: Scene): Formula | undefined {
  const { critic, credit } = selectionAt(scene).report ?? {};
  if (!critic || !credit) return undefined;
  return {
    tex: '@A = @Q - @V',
    quantities: {
      A: advantageOf('A', credit.advantage),
      Q: { tex: 'Q(o, a)', meaning: 'the value after the action', value: critic.q, target: 'term 1' },
      V: { tex: 'V(o)', meaning: 'the value before it', value: critic.v, target: 'term 2' },
    },
  };
}

export default {
  name: 'multi2',
  title: 'Multi2',
  about: 'How does a critic pick the good actions out of clumsy records?',
  minutes: 10,
  recipe: 'multi2-craft',
  settings: {},
  broken: { 'multi2.gamma': 0.99, 'multi2.lambda': 7, 'multi2.alpha': 1 },
  parts: [
    {
      title: 'A planner and an executor',
      look: 'board',
      spotIn: ({ traces }) =>
        bestSpot(traces.slice(0, 1), (spot) => [selectionAt(spot).session!.role === SYSTEM_1]),
      says(scene) {
        const { sessions } = groupAt(scene).rollouts[scene.rollout];
        return [
          'The task is to craft an item, through a tree of recipes. ' +
            '*System 1* names the recipe that is due, and *System 2* carries it out, ' +
            'one action at a time. They share a frozen model, ' +
            'and each trains a small adapter of its own.',
          `The selected {rollout} made ${counted(sessions.filter(({ role }) => role === SYSTEM_2).length, 'action')}. ${untrainedInWords(scene)}`,
        ];
      },
    },
    {
      title: 'Clone, then criticise',
      look: 'curves',
      says: ({ settings }) => [
        'First comes {supervised} learning. System 1 copies an expert. ' +
          'System 2 has only a clumsy player’s records, ' +
          `with slips in ${Math.round(100 * settings['multi2.mediumShare'])}% of the episodes, ` +
          'and copies those too.',
        'Then a {critic} learns what each action was worth, and System 2 copies the good ones harder: ' +
          'first from the records, and then from its own play as well.',
      ],
      experiment: {
        question: 'Which half will add more to held-out success?',
        options: [
          'The critic, by 10 points or more',
          'Both about alike',
          'Supervised learning, by 10 points or more',
        ],
        outcomeOf: (run) =>
          TRENDS.indexOf(trendOf([rise(halvesOf(run).cloning), rise(halvesOf(run).critic)])),
        finds: (scene) => [
          halvesInWords(scene),
          'Not all of the second half is the critic’s doing, since more supervised steps would teach something too. ' +
            'To compare at equal steps, train this recipe with Last stage set to warm-up.',
        ],
      },
    },
    {
      title: 'Credit with no group',
      isAfterwards: true,
      look: 'inspector',
      spotIn: ({ traces }) =>
        bestSpot(traces.slice(-1), (spot) => {
          const { critic } = selectionAt(spot).report ?? {};
          return [!!critic, critic ? critic.v - critic.q : 0];
        }),
      says: (scene) => [
        'GRPO needs several tries at one task. A critic needs none: ' +
          'an action’s {advantage} is the change that it made to the reward expected. ' +
          'So one row can have both colours.',
        actionInWords(scene),
      ],
      formula: criticAdvantage,
    },
    {
      title: 'Long tasks',
      isAfterwards: true,
      look: 'learnt',
      spotIn: ({ traces }) =>
        bestSpot(traces.slice(-1), (spot) => [groupAt(spot).rollouts[spot.rollout].sessions.length]),
      says({ evaluations }) {
        const lengths = Object.values(evaluations.at(-1)!.crafting!.byLength);
        const ends: Ends = [lengths[0].success, lengths.at(-1)!.success];
        return [
          `From the shortest tasks to the longest, success ${moved(ends)}.`,
          trendOf(ends) === 'falls'
            ? 'A hierarchy keeps each decision short. It cannot stop small slips from adding up over many actions.'
            : 'A hierarchy keeps each decision short, however long the task.',
        ];
      },
    },
    {
      title: 'Break it: borrowed settings',
      isBroken: true,
      look: 'curves',
      says: ({ settings }) => [
        'This run starts again with three settings as they were published, for far larger models. ' +
          `One is a discount of *${settings['multi2.gamma']}*, ` +
          'at which a wasted action costs next to nothing.',
      ],
      experiment: {
        ...trendPrediction(
          'After the supervised stages, what will the critic’s stages do to success?',
          (run) => halvesOf(run).critic,
        ),
        finds: (scene) => [
          `${halvesInWords(scene)} ${brokenInWords(scene)}`,
          trendOf(halvesOf(scene).critic) === 'rises'
            ? 'On this seed the critic still helped. Select some actions, and see how small their advantages are.'
            : 'A critic helps only if good and bad actions differ in value by more than its own error.',
        ],
      },
    },
    {
      title: 'To take away',
      isBroken: true,
      says: () => [
        '{supervised|Supervised} learning copies slips with the rest. A {critic} can tell them apart, with no fresh tries at the same task.',
        'Its credit is itself learnt, so it can be wrong, and settings that suit one world may fail in another.',
      ],
    },
  ],
} satisfies Lesson;
