/**
 * Plays the team or the cascade. It follows a chain, quotes a passage and compares two amounts. It draws lots for the
 * word of a query, for which passage to believe, for how many searchers to send, and for when to stop.
 */
import { demonstrate, EASY_SHARE, LIMITS, type Choice } from '../../../pocket/demonstrate';
import type { Voice } from '../../../rollout/voice';
import type { Random } from '../../../trace/random';
import type { Session, Turn } from '../../../trace/records';
import { NO_RECORD } from '../../../worlds/atlas';
import { SEARCH } from '../../../worlds/search';
import { ANSWERER } from '../workflow/answerer';
import { cascade } from '../workflow/cascade';
import { SEARCHER } from '../workflow/searcher';
import { NO_SUMMARY } from '../workflow/words';
import { team } from '../workflow/team';
import { DONE, SEND } from '../workflow/words';
import { library, SYNONYMS, topicOf, TOPICS, type Fact, type LibraryTask } from '../world';

/** The chance of going on while something is still to be found, and once nothing is. */
const GO_ON = { open: 0.75, complete: 0.25 };
/** Each word is in a demonstration's passages with this chance, so that most episodes get to their later steps. */
const WORD_SHARE = 0.75;

type Part = Pick<Fact, 'person' | 'topic'>;

/** What a question asks, as far as its words say. The second part of a chain has no person yet. */
interface Need {
  parts: Part[];
  isChain: boolean;
}

interface Quote extends Part {
  text: string;
  value: string;
}

function quotesIn(text: string): Quote[] {
  return [...text.matchAll(/(\w+)'s (\w+) (?:is|was) (\w+)\./g)].map(([text, person, word, value]) => {
    return { text, person, topic: topicOf(word)!, value };
  });
}

const resultsOf = (turns: Turn[]): string => turns.map(({ toolCall }) => toolCall!.result).join(' ');

const about = (quotes: Quote[], { person, topic }: Part): Quote[] =>
  quotes.filter((quote) => quote.topic === topic && (!person || quote.person === person));

/** Those that the answer is read from. */
const finalParts = ({ parts, isChain }: Need): Part[] => (isChain ? parts.slice(-1) : parts);

function needOf({ set, facts }: LibraryTask): Need {
  const isChain = set === 'multi-hop';
  return {
    isChain,
    parts: facts.map(({ person, topic }, at) => ({ person: isChain && at ? '' : person, topic })),
  };
}

/** Draws lots, and keeps count of the odds against what it has drawn. */
class Lots {
  odds = 1;

  constructor(private readonly random: Random) {}

  pick<T>(items: T[]): T {
    const item = this.random.pick(items);
    this.odds *= items.length / items.filter((other) => other === item).length;
    return item;
  }

  goesOn(isComplete: boolean): boolean {
    const chance = isComplete ? GO_ON.complete : GO_ON.open;
    const goes = this.random.uniform() < chance;
    this.odds /= goes ? chance : 1 - chance;
    return goes;
  }
}

function searcherReply(lots: Lots, need: Need, turns: Turn[], mustSummarise: boolean): string {
  const read = quotesIn(resultsOf(turns));
  const open = need.parts.find((part) => about(read, part).length === 0);
  const quoteOf = (part: Part): string => lots.pick(about(read, part).map(({ text }) => text));
  if (mustSummarise || (turns.length > 0 && !lots.goesOn(!open))) {
    const found = finalParts(need).filter((part) => about(read, part).length > 0);
    return `${mustSummarise ? '' : 'Summary: '}${found.map(quoteOf).join(' ') || NO_SUMMARY}`;
  }
  const { person, topic } = open ?? need.parts.at(-1)!;
  const query = (name: string): string => `${SEARCH} ${name} ${lots.pick(SYNONYMS[topic])}`;
  if (person) return query(person);
  // The second hop opens by quoting the passage that it follows, and then keeps to that name.
  const [followed] = quotesIn(turns.map(({ text }) => text).join(' '));
  if (followed) return query(followed.value);
  const note = quoteOf(need.parts[0]);
  return `${note} ${query(quotesIn(note)[0].value)}`;
}

function leaderReply(lots: Lots, need: Need, turns: Turn[]): string {
  const read = quotesIn(resultsOf(turns));
  const open = need.parts.filter((part) => about(read, part).length === 0);
  if (turns.length > 0 && !lots.goesOn(open.length === 0)) return DONE;
  const [first, second] = (open.length ? open : finalParts(need))
    .slice(0, need.isChain ? 1 : 2)
    .map(({ person, topic }) => {
      return `${person || lots.pick(about(read, need.parts[0]).map(({ value }) => value))}'s ${topic}`;
    });
  return `${SEND} ${lots.pick([first, `${first}, ${second ?? first}`])}`;
}

function answererReply(lots: Lots, need: Need, evidence: string): string {
  const found = finalParts(need).map((part) => about(quotesIn(evidence), part));
  if (found.some(({ length }) => length === 0)) return NO_RECORD;
  if (found.length === 1) return lots.pick(found[0].map(({ value }) => value));
  return found.flat().reduce((best, quote) => (quote.value > best.value ? quote : best)).person;
}

export async function teamEpisode(random: Random, voice: Voice): Promise<Session[]> {
  const wording = Object.fromEntries(
    TOPICS.map((topic) => [topic, SYNONYMS[topic].filter(() => random.uniform() < WORD_SHARE)]),
  );
  const world = library(`demonstration ${random.uniform()}`, wording);
  const task = world.trainingTask([]);
  const turnLimit = (): number => (random.uniform() < 0.7 ? 3 : random.integer(1, 4));
  const limits = { ...LIMITS, maxTurns: turnLimit(), subagentTurns: turnLimit() };
  const workflow = random.pick([team, cascade]);

  const scene = { workflow, voice, limits, question: task.question, tools: world.tools(task) };
  const shown = await demonstrate(scene, '', ({ role, type, state, turns }): Choice => {
    const lots = new Lots(random);
    const [person, topic] = state!.split("'s ");
    const need = type === 'subagent' ? { parts: [{ person, topic }], isChain: false } : needOf(task);
    if (role === ANSWERER) return [answererReply(lots, need, state!), lots.odds];
    if (role === SEARCHER)
      return [searcherReply(lots, need, turns, turns.length === limits.subagentTurns), lots.odds];
    return [leaderReply(lots, need, turns), lots.odds];
  });
  return shown.filter(({ type }) => type !== 'subagent' || random.uniform() < EASY_SHARE / 2);
}
