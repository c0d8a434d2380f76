import {
  brokenInWords,
  FINAL_SUCCESS,
  rowsRight,
  successInWords,
  untrainedInWords,
} from '../../lessons/findings';
import type { Formula, Lesson, LessonRun, Scene, Spot } from '../../lessons/lesson';
import { sum } from '../../trace/statistics';
import { counted, percent } from '../../trace/units';

const spotOf = (trace: LessonRun['traces'][number]): Spot => ({ trace, group: 0, rollout: 0, path: '' });
const linesOf = ({ steps }: LessonRun): number => steps.at(-1)?.combee?.lines ?? 0;

const coverOf = (run: LessonRun): number => linesOf(run) / run.grid!.rows.length;

function lostShare({ steps }: LessonRun): number {
  const [lost, all] = (['lost', 'lessons'] as const).map((key) =>
    sum(steps.map(({ combee }) => combee![key])),
  );
  return all && lost / all;
}

function roundInWords({ trace: { metrics } }: Scene): string {
  const { lessons, lost, added } = metrics.combee!;
  if (metrics.step === 0) return 'Step 0 is only a preview. Drag the timeline to a later step.';
  if (lessons === 0) return `At step ${metrics.step} no reflection had anything new to say.`;
  return (
    `At step ${metrics.step}, *${counted(lessons, 'reflection')}* had something new to say, ` +
    `and *${lost || 'none'}* went missing on the way. The playbook gained *${counted(added, 'line')}*.`
  );
}

function shuffleGroups({ trace: { round } }: Scene): Formula | undefined {
  if (!round || round.proposals.length < 2) return undefined;
  const n = new Set(round.proposals.flatMap(({ members }) => members)).size;
  return {
    tex: String.raw`@k = \lfloor\sqrt{@n}\rfloor`,
    quantities: {
      k: { tex: 'k', meaning: 'groups, each with a draft', value: round.proposals.length, target: 'flow' },
      n: { tex: 'n', meaning: 'reflections', value: n, target: 'flow' },
    },
  };
}

export default {
  name: 'combee',
  title: 'Combee',
  about: 'Can an agent learn with no change of weights?',
  minutes: 6,
  recipe: 'combee-ace',
  settings: { 'world.level': 'hard' },
  broken: { 'combee.batching': 'naive' },
  parts: [
    {
      title: 'Learning in words',
      look: 'flow',
      spotIn: ({ traces }) => spotOf(traces[0]),
      says: (scene) => [
        `This is AgentFlow’s task again, but now the three sources share ${scene.grid!.rows.length} relations. ` +
          untrainedInWords(scene),
        `No weight may change. ${scene.settings['combee.batch']} agents try tasks side by side, ` +
          'and the model writes a {reflection} on each {rollout}. Select one to read what it saw.',
      ],
    },
    {
      title: 'Let it write',
      look: 'playbook',
      says: ({ settings }) => [
        'The model merges the reflections into a {playbook}, which the next agents read. ' +
          `It starts empty, and has ${settings.steps} steps. No code knows which tips are true.`,
      ],
      experiment: {
        ...FINAL_SUCCESS,
        finds: (scene) => [`${successInWords(scene)} The playbook has *${counted(linesOf(scene), 'line')}*.`],
      },
    },
    {
      title: 'Shuffle and reduce',
      isAfterwards: true,
      look: 'flow',
      spotIn: ({ traces }) => spotOf(traces[1]),
      says: (scene) => [
        'This model was taught to take in one reflection at a time, so a call that reads many overlooks some. ' +
          `Combee deals ${scene.settings['combee.copies']} copies of each into small groups, ` +
          'drafts an update from each group, and merges the drafts.',
        roundInWords(scene),
      ],
      formula: shuffleGroups,
    },
    {
      title: 'Knowledge you can read',
      isAfterwards: true,
      look: 'learnt',
      spotIn: ({ traces }) => spotOf(traces.at(-1)!),
      says: (scene) => [
        'With its playbook, the agent’s favourite source is the right one for ' +
          `*${rowsRight(scene)[1]} of ${scene.grid!.rows.length}* relations. ` +
          'Check the lines against the truth in this table.',
        'AgentFlow puts the same secret into weights, where nobody can read or edit it. ' +
          'Select a line to see the rollouts that it came from.',
      ],
    },
    {
      title: 'Break it: all in one call',
      isBroken: true,
      look: 'flow',
      says: ({ settings }) => [
        `This run starts again with the same *${settings['combee.batch']}* agents, and no shuffle: ` +
          'one call gets all their reflections. They fit its {context} with room to spare.',
      ],
      experiment: {
        question: 'How many lines will the playbook end with?',
        options: [
          'Under half as many as there are relations',
          'From half to three quarters',
          'Over three quarters',
        ],
        outcomeOf: (run) => Number(coverOf(run) >= 1 / 2) + Number(coverOf(run) > 3 / 4),
        finds: (scene) => [
          `The playbook has *${counted(linesOf(scene), 'line')}*, ` +
            `and *${percent(lostShare(scene))}* of the new lessons were lost on the way. ` +
            brokenInWords(scene),
          coverOf(scene) < 1 / 2
            ? 'The call read them all and kept too little. That is the paper’s overload, ' +
              'but here we built it in, by teaching the model on short lists alone.'
            : 'On this seed many lessons got through all the same, since a lost one can be found again.',
        ],
      },
    },
    {
      title: 'To take away',
      isBroken: true,
      says: () => [
        'A prompt can be trained as weights can: try, give credit, and update. ' +
          'Here the credit is a {reflection}, and the update is a sentence.',
        'It needs only text from the model, so it also works with one that is too large to train. ' +
          'It cannot teach a skill that the model lacks.',
      ],
    },
  ],
} satisfies Lesson;
