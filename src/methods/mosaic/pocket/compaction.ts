/** Looks up whoever is still missing, and keeps one to four items at random in a summary. */
import { answerWith, demonstrate, EASY_SHARE, LIMITS, type Choice } from '../../../pocket/demonstrate';
import { readBy, useTools } from '../../../rollout/toolUse';
import type { Voice } from '../../../rollout/voice';
import type { Workflow } from '../../../rollout/workflow';
import type { Random } from '../../../trace/random';
import type { Session } from '../../../trace/records';
import { PEOPLE } from '../../../worlds/atlas';
import { compaction, openingPrompt } from '../compaction';
import { AGES, gazette, itemAbout, itemsIn, phraseOf, USUAL_PEOPLE, type GazetteTask } from '../gazette';

const MOST_KEPT = 4;
/** Of whole episodes. A tip says to keep the people who were asked about, or the others. */
const TIP_SHARE = 0.5;
/** Of episodes. Random summaries seldom hold most of an answer, so these start from notes that do. */
const NOTES_SHARE = 0.75;

/** `fewest` to `MOST_KEPT` of the items, in any order. */
function summaryOf(random: Random, items: string[], fewest: number): Choice {
  const most = Math.min(MOST_KEPT, items.length);
  const least = Math.min(fewest, most);
  const kept = random.shuffled(items).slice(0, random.integer(least, most));
  return [
    kept.join(', '),
    kept.reduce((count, _, index) => count * (items.length - index), most - least + 1),
  ];
}

/** One session of up to two look-ups, with no compaction. */
function fromNotes(random: Random, task: GazetteTask): Workflow {
  const asked = task.asked.filter(() => random.uniform() < 0.7);
  const strangers = random.shuffled(PEOPLE).filter((person) => !task.asked.includes(person));
  const people = random.shuffled([...asked, ...strangers.slice(0, random.integer(0, 2))]);
  const notes = phraseOf(...people.map((person) => itemAbout(task, person)));
  return {
    ...compaction,
    run(rollout) {
      const conversation = rollout.open({ role: 'agent', path: 'agent', state: notes });
      return useTools(
        { ...rollout, maxTurns: random.integer(0, 2) },
        conversation,
        openingPrompt(rollout, notes),
      );
    },
  };
}

export async function compactionEpisode(random: Random, voice: Voice): Promise<Session[]> {
  const world = gazette(`demonstration ${random.uniform()}`, { people: [USUAL_PEOPLE[0], MOST_KEPT] });
  const task = world.trainingTask([]);
  const workflow = random.uniform() < NOTES_SHARE ? fromNotes(random, task) : compaction;
  const tip =
    workflow === compaction && random.uniform() < TIP_SHARE ? random.pick(['asked', 'others']) : undefined;
  const limits = {
    ...LIMITS,
    maxTurns: random.integer(2, 5),
    contextTokens: random.uniform() < 0.5 ? LIMITS.contextTokens : random.integer(24, 96),
  };

  const scene = { workflow, voice, limits, question: task.question, tools: world.tools(task) };
  const shown = await demonstrate(scene, tip ? `Tips: ${tip}\n` : '', (session, mustAnswer, { sessions }) => {
    const read = itemsIn(readBy(session.type === 'compaction' ? sessions.at(-2)! : session).join('\n'));
    if (session.type === 'compaction') {
      const offered = read.filter(({ person }) => !tip || task.asked.includes(person) === (tip === 'asked'));
      return summaryOf(random, [...new Set(offered.map((item) => phraseOf(item)))], tip ? MOST_KEPT : 1);
    }
    const ages = task.asked.map((person) => read.find((item) => item.person === person)?.age);
    const missing = task.asked[ages.indexOf(undefined)];
    return missing && !mustAnswer ? [`lookup ${missing}`, 1] : answerWith(random, ages, AGES, mustAnswer);
  });
  return shown.filter(
    ({ type, parent }) => type === 'compaction' || !parent || random.uniform() < EASY_SHARE,
  );
}
