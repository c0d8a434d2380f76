/** One context in which the model calls tools until it answers. Compaction, forking and the monolith are built on it. */
import type { Session, ToolCall, Turn } from '../trace/records';
import { takeText, toolList, type Tool } from '../worlds/tools';
import { commandForm, ledAnswerForm, oneOf, PHRASE_LEAD, type Form } from './forms';
import { held, joined, type Context, type Conversation, type Prompt, type Rollout } from './workflow';

export const ANSWER_NOW: Prompt = {
  terse: ' Answer:',
  instructed: 'No more commands. Reply with the answer alone.',
};

export function questionPrompt(question: string, tools: readonly Omit<Tool, 'run'>[]): Prompt {
  const ending = 'Once you know the whole answer, reply "Answer:" and then the answer alone.';
  // Free text follows what came last, so there the question does.
  const parts = takeText(tools)
    ? [`Reply with one command: a tool's name, a colon and its input. ${ending}`, `Question: ${question}`]
    : [
        `Question: ${question}`,
        `Reply with one command: a tool's name and then its arguments, separated by spaces. ${ending}`,
      ];
  return {
    terse: `${question}\n`,
    instructed: [toolList(tools), ...parts].join('\n\n'),
  };
}

export function resultPrompt({ failed, result }: Pick<ToolCall, 'failed' | 'result'>): Prompt {
  return {
    terse: ` ${failed ? 'error' : result}\n`,
    instructed: `${failed ? 'Error' : 'Result'}: ${result}`,
  };
}

/** The text after "Answer:", or in the quote that a phrase is led into, if the reply has either. */
export function answerIn(text: string): string | undefined {
  if (text.startsWith(PHRASE_LEAD)) return text.slice(PHRASE_LEAD.length).split(/["\n]/)[0].trim();
  return /\banswer:(.*)/is.exec(text)?.[1].trim();
}

/** From the first tool's name to the end of its line or its code fence, so that a plan may come before it. */
export function commandIn(text: string, names: readonly string[]): string {
  const start = [...text.matchAll(/@?\w+/g)].find(([word]) => names.includes(word))?.index;
  if (start === undefined) return text;
  return /^\w+:\s*```[^]*?(```|$)|^[^\n]*/.exec(text.slice(start))![0];
}

/** Runs the command in a reply. */
export function callTool({ tools, call }: Rollout, turn: Turn): Promise<ToolCall> {
  const names = tools.map(({ name }) => name);
  return call(turn, commandIn(turn.text, names));
}

/** A command or an answer. */
export function turnForm({ tools, answerKind }: Rollout): Form {
  return oneOf([commandForm(tools), ledAnswerForm(answerKind)]);
}

export async function forceAnswer(
  { answerKind }: Rollout,
  conversation: Conversation,
  prompt: Prompt,
): Promise<string> {
  const { text } = await conversation.say(held(joined(prompt, ANSWER_NOW), ledAnswerForm(answerKind)));
  return answerIn(text) ?? text.trim();
}

/** Returns the answer. After `maxTurns` commands the model is made to give one. */
export async function useTools(
  rollout: Rollout,
  conversation: Conversation,
  opening: Prompt,
  act: (turn: Turn, index: number) => Promise<ToolCall> = (turn) => callTool(rollout, turn),
  form = turnForm(rollout),
): Promise<string> {
  let prompt = opening;
  for (let index = 0; index < rollout.maxTurns; index++) {
    const turn = await conversation.say(held(prompt, form));
    const answer = answerIn(turn.text);
    if (answer !== undefined) return answer;
    prompt = resultPrompt(await act(turn, index));
  }
  return forceAnswer(rollout, conversation, prompt);
}

/** A session once `turns` of its commands have returned, with the lead-in to an answer. */
export function contextAfter(session: Session, turns: number, opening: Prompt): Context {
  if (turns === 0) return { prompt: joined(opening, ANSWER_NOW) };
  return {
    after: { session, turns },
    prompt: joined(resultPrompt(session.turns[turns - 1].toolCall!), ANSWER_NOW),
  };
}
