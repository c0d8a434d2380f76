/**
 * Gazette, for compaction: "How old are Ada, Ben, Cleo?" A look-up buries the age that was asked for among gossip
 * about strangers, so the context fills before the question is answered, and a summary has room for only some of it.
 */
import { Random, type RandomKey } from '../../trace/random';
import type { Task } from '../../trace/records';
import { range } from '../../trace/statistics';
import { PEOPLE } from '../../worlds/atlas';
import type { Parts } from '../../worlds/difficulty';
import { BadCall, type Tool } from '../../worlds/tools';
import { areDistinct, notUnderstood, wordsIn } from '../../worlds/wording';
import { listMatch, type World } from '../../worlds/world';

export const AGES = range(40).map((index) => String(20 + index));

export const USUAL_PEOPLE: Parts = [3, 3];
export const USUAL_GOSSIP = 2;

export interface GazetteOptions {
  /** How many are asked about. */
  people?: Parts;
  /** The strangers in each look-up. */
  gossip?: number;
}

export interface GazetteTask extends Task {
  /** The people in the question. */
  asked: string[];
}

export interface Item {
  person: string;
  age: string;
}

/** "Ada 34, Gus 51" */
export const phraseOf = (...items: Item[]): string =>
  items.map(({ person, age }) => `${person} ${age}`).join(', ');

/** Every age that a text states, in order, also in a pretrained model's words: "Ada is 34". */
export function itemsIn(text: string): Item[] {
  return [...text.matchAll(/(\w+)(?:'s age)?(?: is|[:,])? \(?(\d+)/g)]
    .map(([, person, age]) => ({ person, age }))
    .filter(({ person }) => PEOPLE.includes(person));
}

/** Ages are drawn afresh for each task. */
export function itemAbout({ id }: Pick<Task, 'id'>, person: string): Item {
  return { person, age: new Random([id, 'age', person]).pick(AGES) };
}

const questionAbout = (people: string[]): string => `How old are ${people.join(', ')}?`;

function drawTask(key: RandomKey, count: Parts): GazetteTask {
  const random = new Random(key);
  return taskOf(key, random.shuffled(PEOPLE).slice(0, random.integer(...count)));
}

function readTask(key: RandomKey, text: string, [count]: Parts): GazetteTask {
  const asked = wordsIn(text, PEOPLE);
  if (!areDistinct(asked, count, count))
    throw notUnderstood(`${count} different people from its list`, questionAbout(PEOPLE.slice(0, count)));
  return taskOf([...key, ...asked], asked);
}

function taskOf(key: RandomKey, asked: string[]): GazetteTask {
  const id = key.join('/');
  const answer = asked.map((person) => itemAbout({ id }, person).age).join(' ');
  return { id, question: questionAbout(asked), answer, asked };
}

function lookup(task: GazetteTask, gossip: number): Tool {
  return {
    name: 'lookup',
    parameters: ['person'],
    options: { person: PEOPLE },
    description: "Finds a person's age in the gazette, among other news.",
    run([person]) {
      if (!PEOPLE.includes(person)) throw new BadCall(`nobody is called "${person}"`);
      const random = new Random([task.id, 'gossip', person]);
      const strangers = random
        .shuffled(PEOPLE)
        .filter((other) => other !== person && !task.asked.includes(other));
      const people = random.shuffled([person, ...strangers.slice(0, gossip)]);
      return phraseOf(...people.map((each) => itemAbout(task, each)));
    },
  };
}

export function gazette(
  seed: number | string,
  { people = USUAL_PEOPLE, gossip = USUAL_GOSSIP }: GazetteOptions = {},
): World<GazetteTask> {
  return {
    trainingTask: (key) => drawTask([seed, 'gazette', 'train', ...key], people),
    heldOutTasks: (count) =>
      range(count).map((index) => drawTask([seed, 'gazette', 'held-out', index], people)),
    taskFor: (text) => readTask([seed, 'gazette', 'asked'], text, people),
    answerKind: { words: AGES, most: people[1] },
    tools: (task) => [lookup(task, gossip)],
    reward: listMatch,
    facts: (task, text) =>
      itemsIn(text).map((item) => ({
        text: phraseOf(item),
        needed: task.asked.includes(item.person) && item.age === itemAbout(task, item.person).age,
      })),
  };
}
