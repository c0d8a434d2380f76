/** What a warm-up shows each role, on a task whose supporting documents are known. */
import type { Move } from '../../learning/tutors/demonstration';
import { answerAmong, type TutoredTurn } from '../../learning/tutors/fromPassages';
import { gistOf, mentionsOf } from '../../learning/tutors/mentions';
import { answerRequest } from '../../rollout/answers';
import { spanIn, wordsIn } from '../../rollout/spans';
import { MOST_SUBAGENTS } from '../../rollout/subagents';
import { pagesReadBy, readBy } from '../../rollout/toolUse';
import { sessionAt } from '../../trace/records';
import { showsTitle } from '../../worlds/own/evidence';
import { lineOf, pageOf } from '../../worlds/own/pages';
import { SEARCH } from '../../worlds/search';
import { forkCommand } from './forking';
import { noteOf, notesBefore, writeNotes } from './notes';

/** Either way finds a lone lead, so the choice is left for RL to make. */
const LONE_FORK_SHARE = 0.3;
const TOKENS_A_WORD = 2;

/** It follows its own lead as far as that goes, and leaves to its siblings what the question names. */
async function subagent(turn: TutoredTurn): Promise<Move> {
  const { session, prompt, setting } = turn.cue;
  const [part, ...read] = readBy(session);
  if (read.length === 0) return { text: `${SEARCH}: ${part}` };
  const named = mentionsOf(turn.missing, [setting.question]).filter(({ share }) => share === 1);
  const own = turn.missing.filter((title) => !named.some((each) => each.title === title));
  const [lead] = prompt.lead === undefined ? await turn.leads(read, own) : [];
  if (lead) return { text: `${SEARCH}: ${lead}` };
  const facts = turn.facts();
  const report =
    facts.map((fact) => spanIn(read, fact)).find(Boolean) ?? gistOf(pageOf(read.at(-1)!).text, []);
  return { text: answerRequest(setting).write(report) };
}

/** The main session hands out leads that are known together. */
export function forkingTutor(turn: TutoredTurn): Promise<Move> {
  const { session, setting } = turn.cue;
  if (session.type === 'subagent') return subagent(turn);
  return turn.searchOrAnswer(
    (leads) =>
      (leads.length > 1 || (session.turns.length === 0 && turn.random.uniform() < LONE_FORK_SHARE)) && {
        text: forkCommand(setting.tools, leads.slice(0, MOST_SUBAGENTS)),
      },
  );
}

/** A summary has a note for each page that was read: its name, and the lead or the answer that it holds. */
export async function compactionTutor(turn: TutoredTurn): Promise<Move> {
  const { session, trajectory, setting } = turn.cue;
  if (session.type !== 'compaction') return turn.searchOrAnswer();
  const full = sessionAt(trajectory, session.parent!)!;
  const [pages, notes] = [pagesReadBy(full), notesBefore(full)];
  for (const [at, { title, text }] of pages.entries()) {
    const later = pages
      .slice(at + 1)
      .map(lineOf)
      .join('\n');
    const ahead = turn.task.supporting!.filter(
      (each) => turn.missing.includes(each) || showsTitle(later, each),
    );
    notes.push(
      noteOf({ title, text: gistOf(text, [...(await turn.leads([text], ahead)), ...turn.facts()]) }),
    );
  }
  while (notes.length > 1 && TOKENS_A_WORD * wordsIn(notes.join(' ')).length > setting.summaryTokens)
    notes.shift();
  const text = writeNotes(notes);
  // Notes that lead nowhere would teach the model to leave out what matters.
  const kept = [setting.question, text];
  const helps = answerAmong(turn.task, kept) !== undefined || (await turn.leads(kept)).length > 0;
  return { text, taught: helps ? text : null };
}
