/**
 * Errands, for forking: "Who are Ada's friend, Ben's mentor?" One of Atlas's three sources has every record, and
 * which is the run's secret. A question with more parts than the agent has turns needs subagents. Others do not.
 */
import { Random, type RandomKey } from '../../trace/random';
import type { Task } from '../../trace/records';
import { range } from '../../trace/statistics';
import {
  atlas,
  choicesIn,
  finding,
  type AtlasOptions,
  NO_RECORD,
  PEOPLE,
  RELATIONS,
  SOURCES,
  sourceTools,
} from '../../worlds/atlas';
import { partsOr, type Parts } from '../../worlds/difficulty';
import { areDistinct, notUnderstood, wordsIn } from '../../worlds/wording';
import { listMatch, type World } from '../../worlds/world';

const USUAL_PARTS: Parts = [1, 3];

export interface ErrandsOptions extends AtlasOptions {
  /** Each source has two of the relations, as in Atlas, where otherwise one has them all. */
  isScattered?: boolean;
}

export interface Part {
  person: string;
  relation: string;
}

export interface ErrandsTask extends Task {
  /** What the question asks for. No person is in two of them. */
  wanted: (Part & { name: string })[];
}

export const partOf = ({ person, relation }: Part): string => `${person}'s ${relation}`;

function drawTask(key: RandomKey, count: Parts): ErrandsTask {
  const random = new Random(key);
  const people = random.shuffled(PEOPLE);
  const wanted = range(random.integer(...count)).map((index) => {
    return { person: people[2 * index], relation: random.pick(RELATIONS), name: people[2 * index + 1] };
  });
  return taskOf(key, wanted);
}

function readTask(key: RandomKey, text: string, most: number): ErrandsTask {
  const [people, relations] = [wordsIn(text, PEOPLE), wordsIn(text, RELATIONS)];
  if (!areDistinct(people, 1, most) || relations.length !== people.length) {
    const needed = `1 to ${most} different people from its list, and a relation for each`;
    throw notUnderstood(needed, "Who are Ada's friend, Ben's mentor?");
  }
  const own = [...key, ...people, ...relations];
  const names = new Random(own).shuffled(PEOPLE.filter((person) => !people.includes(person)));
  return taskOf(
    own,
    people.map((person, index) => ({ person, relation: relations[index], name: names[index] })),
  );
}

function taskOf(key: RandomKey, wanted: ErrandsTask['wanted']): ErrandsTask {
  return {
    id: key.join('/'),
    question: `Who ${wanted.length > 1 ? 'are' : 'is'} ${wanted.map(partOf).join(', ')}?`,
    answer: wanted.map(({ name }) => name).join(' '),
    wanted,
  };
}

function oneSourceForAll(seed: number | string): number[] {
  const source = new Random([seed, 'errands secret']).integer(0, SOURCES.length - 1);
  return RELATIONS.map(() => source);
}

/** Everyone has every relation. A fact that was not asked for never names someone in the answer. */
function nameOf({ id, wanted }: ErrandsTask, part: Part): string {
  const strangers = PEOPLE.filter(
    (other) => other !== part.person && !wanted.some(({ name }) => name === other),
  );
  return (
    wanted.find((each) => partOf(each) === partOf(part))?.name ??
    new Random([id, partOf(part)]).pick(strangers)
  );
}

export function errands(
  seed: number | string,
  { parts, unreliable, misfiled, isScattered }: ErrandsOptions = {},
): World<ErrandsTask> {
  const count = partsOr(USUAL_PARTS, parts);
  const grid = { ...atlas(seed).grid!, ...(!isScattered && { truth: oneSourceForAll(seed) }) };
  return {
    trainingTask: (key) => drawTask([seed, 'errands', 'train', ...key], count),
    heldOutTasks: (tasks) =>
      range(tasks).map((index) => drawTask([seed, 'errands', 'held-out', index], count)),
    taskFor: (text) => readTask([seed, 'errands', 'asked'], text, count[1]),
    answerKind: { words: [...PEOPLE, NO_RECORD], most: count[1] },
    tools: (task) =>
      sourceTools(finding(task, grid.truth, { unreliable, misfiled }), (relation, person, knows) => {
        return `${partOf({ person, relation })} ${knows ? nameOf(task, { person, relation }) : NO_RECORD}`;
      }),
    reward: listMatch,
    grid,
    choices: (_task, trajectory) => choicesIn(trajectory),
  };
}
