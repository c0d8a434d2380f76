/** What a warm-up shows each role, on a task whose supporting documents are known. */
import type { Move } from '../../learning/tutors/demonstration';
import type { TutoredTurn } from '../../learning/tutors/fromPassages';
import { gistOf, mentionsOf } from '../../learning/tutors/mentions';
import { MOST_SUBAGENTS } from '../../rollout/subagents';
import { readBy } from '../../rollout/toolUse';
import { SEARCH } from '../../worlds/search';
import { inRole } from './rewards';
import { ANSWERER } from './workflow/answerer';
import { BETWEEN_TASKS, pagesFoundBy, sendCommand, writeSummary } from './workflow/documents';
import { SEARCHER, summaryOf } from './workflow/searcher';
import { DONE } from './workflow/words';

/** The cascade starts from the warmed weights, so its searcher must have been handed a whole question before. */
const WHOLE_QUESTION_SHARE = 0.3;
/** A searcher may follow a lead or report it. Either way finds it, so the choice is left for RL to make. */
const FOLLOWING_SHARE = 0.5;

async function leader(turn: TutoredTurn): Promise<Move> {
  const { session, setting } = turn.cue;
  const { question } = setting;
  const texts = [question, ...readBy(session)];
  const leads = (await turn.leads(texts)).slice(0, MOST_SUBAGENTS);
  if (leads.length === 0) return { text: DONE };
  const isOneTask =
    session.turns.length === 0 && !question.includes(BETWEEN_TASKS) && !question.includes('\n');
  if (isOneTask && turn.random.uniform() < WHOLE_QUESTION_SHARE) return { text: sendCommand([question]) };
  return turn.search(leads[0], texts, (first) => sendCommand([first, ...leads.slice(1)]));
}

/** A summary has a note for each page that was read: its name, and the lead or the answer that it holds. */
async function searcher(turn: TutoredTurn): Promise<Move> {
  const { session, setting } = turn.cue;
  const { question } = setting;
  const [part, read] = [session.state || question, readBy({ ...session, state: '' })];
  const maySearch = session.turns.length < setting.subagentTurns;
  const write = (query: string): string => `${SEARCH}: ${query}`;
  if (maySearch && part === question) {
    const [lead] = await turn.leads([question, ...read]);
    if (lead) return turn.search(lead, [question, ...read], write);
  } else if (maySearch && read.length === 0) return { text: write(part) };

  // What the question names is a sibling's to find.
  const named = mentionsOf(turn.missing, [question]).filter(({ share }) => share === 1);
  const leads = await turn.leads(
    read,
    turn.missing.filter((title) => !named.some((each) => each.title === title)),
  );
  if (maySearch && leads.length > 0 && turn.random.uniform() < FOLLOWING_SHARE)
    return { text: write(leads[0]) };
  const facts = [...leads, ...turn.facts()];
  const notes = pagesFoundBy(session).map(({ title, text }) => ({ title, text: gistOf(text, facts) }));
  return { text: writeSummary(notes) };
}

/** The candidates have one prompt, so only the first is imitated. */
function answerer(turn: TutoredTurn): Move {
  const { session, trajectory } = turn.cue;
  const move = turn.answer(inRole(trajectory, SEARCHER).map(summaryOf));
  return inRole(trajectory, ANSWERER)[0].path === session.path ? move : { ...move, taught: null };
}

export function teamTutor(turn: TutoredTurn): Move | Promise<Move> {
  const { role } = turn.cue.session;
  return role === ANSWERER ? answerer(turn) : role === SEARCHER ? searcher(turn) : leader(turn);
}
