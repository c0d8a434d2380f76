import { agreementOf } from '../../credit/agreement';
import {
  batchEnds,
  brokenInWords,
  moved,
  SUCCESS_TREND,
  successInWords,
  successOf,
  trendOf,
  TRENDS,
  untrainedInWords,
  type Ends,
} from '../../lessons/findings';
import { advantageOf, measuredEffect } from '../../lessons/formulas';
import {
  groupAt,
  selectionAt,
  type Formula,
  type Lesson,
  type LessonRun,
  type Scene,
  type Spot,
} from '../../lessons/lesson';
import { bestSpot, mixOf, succeededAt } from '../../lessons/spots';
import { counted, percent } from '../../trace/units';

const neededOf = (run: LessonRun): Ends => batchEnds(run, ({ neededKept }) => neededKept);
const gossipOf = (run: LessonRun): Ends => batchEnds(run, ({ othersKept }) => othersKept);
const preferenceOf = (run: LessonRun): Ends => [gossipOf(run)[1], neededOf(run)[1]];

/** A summary in a rollout that succeeded, in the step's most mixed group. */
const summaryIn = (traces: LessonRun['traces']): Spot | undefined =>
  bestSpot(traces, (spot) => [
    selectionAt(spot).session!.type === 'compaction',
    mixOf(groupAt(spot)),
    succeededAt(spot),
  ]);

/** Halfway, a group has the most good and bad sessions side by side. */
const halfway = ({ traces }: LessonRun): Spot | undefined =>
  summaryIn([traces.find(({ metrics }) => (metrics.success ?? 0) >= 0.4) ?? traces.at(-1)!]);

function agreementInWords(scene: Scene): string {
  if (!scene.effects) return 'This group has not been measured yet.';
  const { decisive, rewardedThoughHurt, blamedThoughHelped } = agreementOf(
    groupAt(scene).reports.flatMap((byPath, rollout) =>
      Object.entries(byPath).flatMap(([path, { credit }]) => {
        const effect = scene.effects![rollout][path];
        return credit && effect ? { advantage: credit.advantage, effect } : [];
      }),
    ),
  );
  if (decisive === 0)
    return 'No session of this group clearly helped or hurt. Its outcomes were settled early, or were luck.';
  const wrong = rewardedThoughHurt + blamedThoughHelped;
  const found = `Here *${counted(decisive, 'session')}* clearly helped or hurt`;
  return wrong === 0
    ? `${found}, and Mosaic pushed none of them the wrong way. Other groups may differ.`
    : `${found}, and Mosaic pushed *${wrong}* of them the wrong way. Its gain term may never reverse the outcome’s sign.`;
}

function mosaicSum(scene: Scene): Formula | undefined {
  const credit = selectionAt(scene).report?.credit;
  if (!credit) return undefined;
  const [outcome, usage, gain] = credit.terms.map(({ value }) => value);
  return {
    tex: '@A = @outcome + @usage + @gain',
    quantities: {
      A: advantageOf('A_{i,k}', credit.advantage),
      outcome: { tex: 'A_i', meaning: 'the outcome, as in GRPO', value: outcome, target: 'term 1' },
      usage: {
        tex: String.raw`(-\rho\,u_i A_i)`,
        meaning: 'for the sessions used',
        value: usage,
        target: 'term 2',
      },
      gain: {
        tex: String.raw`\lambda\,z(g_{i,k})`,
        meaning: 'for its own gain',
        value: gain,
        target: 'term 3',
      },
    },
  };
}

export default {
  name: 'mosaic',
  title: 'Mosaic',
  about: 'Can each session get credit of its own, and is it deserved?',
  minutes: 9,
  recipe: 'mosaic-compact',
  settings: { 'world.level': 'hard' },
  broken: { 'credit.shuffleRewards': true, steps: 15 },
  parts: [
    {
      title: 'A context that fills up',
      look: 'board',
      spotIn: ({ traces }) => summaryIn(traces.slice(0, 1)),
      says: (scene) => [
        'Each look-up comes with gossip, ' +
          `and the {context} holds only ${scene.settings['rollout.contextTokens']} {token|tokens}. ` +
          'When it is full the agent writes a summary and goes on from that alone. This is {compaction}.',
        `So the selected {rollout} is ${groupAt(scene).rollouts[scene.rollout].sessions.length} {session|sessions}. ` +
          'A fact that a summary drops can be looked up again while turns last, ' +
          'so the outcome says little about any one of them.',
        untrainedInWords(scene),
      ],
    },
    {
      title: 'Three terms',
      look: 'inspector',
      spotIn: ({ traces }) => summaryIn(traces.slice(0, 1)),
      says: () => [
        'Mosaic starts from GRPO’s {advantage}, and adds two terms. ' +
          '*Usage* favours successes that took few sessions. ' +
          'The {gain} asks whether the right answer became more likely across this very session.',
        'Select the tiles of one row in turn. Only the last term can differ between them.',
      ],
      formula: mosaicSum,
    },
    {
      title: 'Train it',
      look: 'learnt',
      says: () => ['No reward reads a summary, and nothing marks which facts the question needs.'],
      experiment: {
        question: 'What will the trained summaries keep more of?',
        options: ['The facts that are needed', 'Both alike', 'The gossip'],
        outcomeOf: (run) => TRENDS.indexOf(trendOf(preferenceOf(run))),
        finds: (scene) => [
          'Between the first three steps and the last three, ' +
            `the share of needed facts that were kept ${moved(neededOf(scene))}. ` +
            `For gossip it ${moved(gossipOf(scene))}.`,
          successInWords(scene),
        ],
      },
    },
    {
      title: 'Was the credit deserved?',
      isAfterwards: true,
      look: 'measure',
      spotIn: halfway,
      measures: true,
      says: (scene) => [
        'An advantage is a guess at what a session did. Here that can be measured: ' +
          'cut the rollout before and after the session, run on many times from each cut, ' +
          'and compare the chances of success.',
        agreementInWords(scene),
      ],
      formula: measuredEffect,
    },
    {
      title: 'Break it: the wrong rollout',
      isBroken: true,
      look: 'group',
      says: () => [
        'This run starts again with each group’s rewards shuffled, so the outcome’s credit goes to rollouts at random. The gain term is left as it is.',
      ],
      experiment: {
        ...SUCCESS_TREND,
        finds: (scene) => [
          `${brokenInWords(scene)} At the end its summaries kept *${percent(neededOf(scene)[1])}* of the needed facts.`,
          trendOf(successOf(scene)) === 'rises'
            ? 'It learnt something all the same. The gain term reads the right answer, and the shuffle does not touch it.'
            : 'In that time the gain term did not carry it alone. It is a small correction to the outcome, which is now noise.',
        ],
      },
    },
    {
      title: 'To take away',
      isBroken: true,
      says: () => [
        'Mosaic shades the outcome’s credit for each {session}. It needs the right answer for its {gain}, and no extra rollouts.',
        'Measuring is closer to the truth, and costs hundreds of rollouts for one group. ' +
          'Whether finer credit trains better is another question: ' +
          'set Level to hard, and Mosaic beside broadcast under Compare, on several seeds.',
      ],
    },
  ],
} satisfies Lesson;
