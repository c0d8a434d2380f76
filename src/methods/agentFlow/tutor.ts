/** What a warm-up shows each role, on a task whose supporting documents are known. */
import type { Move } from '../../learning/tutors/demonstration';
import type { TutoredTurn } from '../../learning/tutors/fromPassages';
import { namesIn } from '../../learning/tutors/mentions';
import { SEARCH } from '../../worlds/search';
import { monolith } from './monolith';
import { parsePlan, readIn, writePlan } from './prompts';

/** Copying a goal into a command is soon learnt. */
const EXECUTOR_SHARE = 0.4;

export async function tutor(turn: TutoredTurn): Promise<Move> {
  const { session, trajectory, setting } = turn.cue;
  if (monolith.roles.includes(session.role)) return turn.searchOrAnswer();
  const read = readIn(trajectory.memory);
  const texts = [setting.question, ...read];
  if (session.role === 'generator') return turn.answer(read);
  if (session.role === 'executor') {
    const text = `${SEARCH}: ${parsePlan(trajectory.sessions.at(-2)!.turns[0].text).subGoal}`;
    return { text, taught: turn.random.uniform() < EXECUTOR_SHARE ? text : null };
  }
  const [lead] = await turn.leads(texts);
  // With no lead the demonstration has to end, but what it has found is still not enough.
  if (session.role === 'verifier')
    return { text: lead ? 'continue' : 'stop', taught: turn.missing.length > 0 ? 'continue' : 'stop' };
  const write = (subGoal: string): string => writePlan(setting, { subGoal, tool: SEARCH });
  return lead ? turn.search(lead, texts, write) : { text: write(namesIn(texts).at(-1)!), taught: null };
}
