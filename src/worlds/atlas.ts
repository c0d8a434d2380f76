/**
 * Atlas: "Who is the mentor of the friend of Ada?" Facts are drawn afresh for each task, so none can be memorised.
 * Each source knows a third of the relations. Which ones is the run's secret, and can only be learnt by trying.
 */
import { Random, type RandomKey } from '../trace/random';
import { toolCallsOf, type Task, type Trajectory } from '../trace/records';
import { range } from '../trace/statistics';
import { partsOr, type Parts } from './difficulty';
import { BadCall, type Tool } from './tools';
import { areDistinct, notUnderstood, wordsIn } from './wording';
import { exactMatch, type World } from './world';

export const PEOPLE = (
  'Ada Ben Cleo Dev Eli Faye Gus Hana Ivo Jude Kai Lena Milo Nia Omar Pia Quinn Rosa Sam Tara Uma Vik Wren Xia ' +
  'Yara Zed Arlo Bea Cy Dina Enzo Fern Gil Hugo Ines Jon Kira Leo Mae Ned Opal Paz Remy Suki Theo Una Vera Wes'
).split(' ');
export const RELATIONS = ['friend', 'mentor', 'rival', 'cousin', 'neighbour', 'doctor'];
export const SOURCES = ['archive', 'census', 'ledger'];
/** What a source says about a relation that it does not know. */
export const NO_RECORD = 'unknown';

const USUAL_HOPS: Parts = [1, 3];

export interface AtlasOptions {
  /** The hops of every question. */
  parts?: number;
  /** The chance that a source fails to find a record that it has. */
  unreliable?: number;
  /** The share of facts that are not in their relation's source, and are in one of the others. */
  misfiled?: number;
  /** In place of the usual six. */
  relations?: string[];
}

export interface AtlasTask extends Task {
  /** The relations to follow, from the named person outward. */
  hops: string[];
  /** The named person, and then the person that each hop reaches. */
  chain: string[];
}

function taskOf(key: RandomKey, hops: string[], chain: string[]): AtlasTask {
  const phrase = hops.reduce((inner, relation) => `the ${relation} of ${inner}`, chain[0]);
  return { id: key.join('/'), question: `Who is ${phrase}?`, answer: chain.at(-1)!, hops, chain };
}

function drawTask(key: RandomKey, count: Parts, relations: string[]): AtlasTask {
  const random = new Random(key);
  const hops = random.shuffled(relations).slice(0, random.integer(...count));
  return taskOf(key, hops, random.shuffled(PEOPLE).slice(0, hops.length + 1));
}

/** "The mentor of the friend of Ada", "the mentor of Ada's friend" and "Ada's friend's mentor" are one task. */
function readTask(key: RandomKey, text: string, mostHops: number, relations: string[]): AtlasTask {
  const words = wordsIn(text, [...PEOPLE, ...relations]);
  const at = words.findIndex((word) => PEOPLE.includes(word));
  const hops = [...words.slice(at + 1), ...words.slice(0, at).reverse()];
  if (at < 0 || !areDistinct(hops, 1, mostHops) || !hops.every((hop) => relations.includes(hop))) {
    const count = mostHops > 1 ? `1 to ${mostHops} different relations` : 'one relation';
    throw notUnderstood(`one person from its list and ${count}`, 'Who is the friend of Ada?');
  }
  const own = [...key, words[at], ...hops];
  const others = new Random(own).shuffled(PEOPLE.filter((person) => person !== words[at]));
  return taskOf(own, hops, [words[at], ...others.slice(0, hops.length)]);
}

/** Everyone has every relation. Facts off the question's chain never lead to its answer. */
function fact({ id, hops, chain }: AtlasTask, relation: string, person: string): string {
  const hop = hops.indexOf(relation);
  if (hop >= 0 && chain[hop] === person) return chain[hop + 1];
  const strangers = PEOPLE.filter((other) => other !== person && !chain.includes(other));
  return new Random([id, relation, person]).pick(strangers);
}

type Finds = (source: number, relation: string, person: string) => boolean;

/** Whether a look-up finds its record, in one rollout. Each try has its own luck, which is the same in every rollout of the task. */
export function finding(
  { id }: Task,
  truth: number[],
  { unreliable = 0, misfiled = 0, relations = RELATIONS }: AtlasOptions,
): Finds {
  function sourceOf(relation: string, person: string): number {
    const usual = truth[relations.indexOf(relation)];
    const random = new Random([id, 'filing', relation, person]);
    return random.uniform() < misfiled
      ? (usual + random.integer(1, SOURCES.length - 1)) % SOURCES.length
      : usual;
  }
  const tries = new Map<string, number>();
  return (source, relation, person) => {
    if (source !== sourceOf(relation, person)) return false;
    const record = `${relation} ${person}`;
    tries.set(record, (tries.get(record) ?? 0) + 1);
    return new Random([id, 'luck', record, tries.get(record)!]).uniform() >= unreliable;
  };
}

/** The sources as tools. `reply` is told whether this one found the fact. */
export function sourceTools(
  finds: Finds,
  reply: (relation: string, person: string, knows: boolean) => string,
  relations = RELATIONS,
): Tool[] {
  return SOURCES.map((name, source) => ({
    name,
    parameters: ['relation', 'person'],
    options: { relation: relations, person: PEOPLE },
    description: `Looks a person's relation up in the ${name}, which records only some kinds of relation.`,
    run([relation, person]) {
      if (!relations.includes(relation)) throw new BadCall(`"${relation}" is not a relation`);
      if (!PEOPLE.includes(person)) throw new BadCall(`nobody is called "${person}"`);
      return reply(relation, person, finds(source, relation, person));
    },
  }));
}

/** AgentFlow's planner chooses in its plans. An agent with no memory board chooses in its calls. */
export function choicesIn(trajectory: Trajectory, relations = RELATIONS): [string, string][] {
  const plans = trajectory.memory.length
    ? trajectory.memory
    : toolCallsOf(trajectory).flatMap(({ command, tool = '' }) =>
        SOURCES.includes(tool) ? { subGoal: command, tool } : [],
      );
  return plans.flatMap(({ subGoal, tool }): [string, string][] => {
    const relation = relations.find((each) => subGoal.includes(each));
    return relation ? [[relation, tool]] : [];
  });
}

export function atlas(
  seed: number | string,
  { parts, unreliable, misfiled, relations = RELATIONS }: AtlasOptions = {},
): World<AtlasTask> {
  const hops = partsOr(USUAL_HOPS, parts);
  const truth = new Random([seed, 'atlas secret']).shuffled(
    relations.map((_, index) => index % SOURCES.length),
  );

  return {
    trainingTask: (key) => drawTask([seed, 'atlas', 'train', ...key], hops, relations),
    heldOutTasks: (count) =>
      range(count).map((index) => drawTask([seed, 'atlas', 'held-out', index], hops, relations)),
    taskFor: (text) => readTask([seed, 'atlas', 'asked'], text, hops[1], relations),
    answerKind: { words: [...PEOPLE, NO_RECORD], most: 1 },
    tools: (task) =>
      sourceTools(
        finding(task, truth, { unreliable, misfiled, relations }),
        (relation, person, knows) => (knows ? fact(task, relation, person) : NO_RECORD),
        relations,
      ),
    reward: exactMatch,
    grid: { rowKind: 'relation', columnKind: 'source', rows: relations, columns: SOURCES, truth },
    choices: (_task, trajectory) => choicesIn(trajectory, relations),
  };
}
