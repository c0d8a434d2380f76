/** One context in which the model calls tools until it answers. Compaction, forking and the monolith are built on it. */
import type { Session, ToolCall, Turn } from '../trace/records';
import { pageOf, type Page } from '../worlds/own/pages';
import { takeText, toolList, type Tool } from '../worlds/tools';
import { answerIn, answerRequest, askingFor } from './answers';
import { commandForm, oneOf, type Form } from './forms';
import { canQuote } from './spans';
import {
  held,
  joined,
  type Context,
  type Conversation,
  type Prompt,
  type Rollout,
  type Setting,
} from './workflow';

/** Pocket's cue to answer at once. */
export const ANSWER_CUE = ' Answer:';

export const answerNow = (setting: Setting, read?: string[]): Prompt =>
  askingFor(answerRequest(setting, read), ANSWER_CUE, 'No more commands. ');

/** `extra` are commands that the workflow carries out itself. */
export function questionPrompt(setting: Setting, extra: readonly Omit<Tool, 'run'>[] = []): Prompt {
  const { question, tools } = setting;
  const ending = `Once you know the whole answer, ${answerRequest(setting).asks}.`;
  // Free text follows what came last, so there the question does.
  const parts = takeText(tools)
    ? [`Reply with one command: a tool's name, a colon and its input. ${ending}`, `Question: ${question}`]
    : [
        `Question: ${question}`,
        `Reply with one command: a tool's name and then its arguments, separated by spaces. ${ending}`,
      ];
  return { terse: `${question}\n`, instructed: [toolList([...tools, ...extra]), ...parts].join('\n\n') };
}

/** What a session has read: the summary or the task that it started from, and then its results, line by line. */
export function readBy({ state = '', turns }: Session): string[] {
  return [state, ...turns.flatMap(({ toolCall }) => toolCall?.result.split('\n') ?? [])].filter(Boolean);
}

/** The results that a session has read and can quote, each once. */
export const pagesReadBy = (session: Session): Page[] =>
  [...new Set(readBy({ ...session, state: '' }))].map(pageOf).filter(({ text }) => canQuote(text));

export function resultPrompt({ failed, result }: Pick<ToolCall, 'failed' | 'result'>): Prompt {
  return {
    terse: ` ${failed ? 'error' : result}\n`,
    instructed: `${failed ? 'Error' : 'Result'}: ${result}`,
  };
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
export function turnForm(rollout: Rollout, session: Session): Form {
  const { question, tools, spans } = rollout;
  const read = readBy(session);
  return oneOf([
    commandForm(tools, spans ? [question, ...read] : undefined),
    answerRequest(rollout, read).form,
  ]);
}

export async function forceAnswer(
  rollout: Rollout,
  { say, session }: Conversation,
  prompt: Prompt,
): Promise<string> {
  const { text } = await say(joined(prompt, answerNow(rollout, readBy(session))));
  return answerIn(text) ?? text.trim();
}

/** Returns the answer. After `maxTurns` commands the model is made to give one. */
export async function useTools(
  rollout: Rollout,
  conversation: Conversation,
  opening: Prompt,
  act: (turn: Turn, index: number) => Promise<ToolCall> = (turn) => callTool(rollout, turn),
  formFor = turnForm,
): Promise<string> {
  let prompt = opening;
  for (let index = 0; index < rollout.maxTurns; index++) {
    const turn = await conversation.say(held(prompt, formFor(rollout, conversation.session)));
    const answer = answerIn(turn.text);
    if (answer !== undefined) return answer;
    prompt = resultPrompt(await act(turn, index));
  }
  return forceAnswer(rollout, conversation, prompt);
}

/** A session once `turns` of its commands have returned, with the lead-in to an answer. */
export function contextAfter(setting: Setting, session: Session, turns: number, opening: Prompt): Context {
  if (turns === 0) return { prompt: joined(opening, answerNow(setting)) };
  return {
    after: { session, turns },
    prompt: joined(resultPrompt(session.turns[turns - 1].toolCall!), answerNow(setting)),
  };
}
