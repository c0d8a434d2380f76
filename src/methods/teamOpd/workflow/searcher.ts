/** A searcher queries the index over several turns, and then summarises. Only the summary leaves its context. */
import { ANY_TEXT, commandForm, oneOf, type Form } from '../../../rollout/forms';
import { callTool, resultPrompt } from '../../../rollout/toolUse';
import { held, joined, type Conversation, type Prompt, type Rollout } from '../../../rollout/workflow';
import type { Session } from '../../../trace/records';
import { messageOf, Refusal } from '../../../trace/refusal';
import { SEARCH } from '../../../worlds/search';
import { takeText, toolList } from '../../../worlds/tools';
import { searcherWording, searchOrSummary, summaryForm } from './documents';
import { NO_SUMMARY } from './words';

export const SEARCHER = 'searcher';

const SUMMARY_FORM: Form = ['Summary:', ANY_TEXT];
const SUMMARISE_NOW: Prompt = {
  terse: ' Summary:',
  instructed: 'No more searches. Reply "Summary:" and then what you found.',
};

const summaryIn = (text: string): string | undefined => /\bsummary:(.*)/is.exec(text)?.[1];

/**
 * Pocket reads "Who is Ada's friend?" as a leader would put it, "Ada's friend". A teacher that trains only on whole
 * questions forgets how to begin a leader's tasks, and its student then faithfully learns that too.
 */
const asTask = (question: string): string => question.replace(/^(?:Who|What) is (.*)\?$/, '$1');

function taskPrompt({ tools }: Rollout, task: string): Prompt {
  return {
    terse: `Task: ${asTask(task)}\n`,
    slots: { task },
    instructed:
      `${toolList(tools)}\n\nFind out: ${task}\n\n` +
      `Reply with one command: "${SEARCH}" and then the query. ` +
      'When you have searched enough, reply "Summary:" and then the facts that you found.',
  };
}

async function searchAndSummarise(
  rollout: Rollout,
  { say, session }: Conversation,
  task: string,
): Promise<unknown> {
  const isFree = takeText(rollout.tools);
  const form = (): Form =>
    isFree ? searchOrSummary(rollout, session) : oneOf([commandForm(rollout.tools), SUMMARY_FORM]);
  // Any turn may be the summary, which for real passages is longer than a command.
  const room = isFree ? rollout.summaryTokens : undefined;
  let prompt = {
    ...taskPrompt(rollout, task),
    ...(isFree && { instructed: searcherWording(rollout, task) }),
  };
  for (let index = 0; index < rollout.subagentTurns; index++) {
    const turn = await say(held(prompt, form()), room);
    if (summaryIn(turn.text) !== undefined) return;
    prompt = resultPrompt(await callTool(rollout, turn));
  }
  const lastForm = isFree ? summaryForm(rollout, session) : SUMMARY_FORM;
  return say(held(joined(prompt, SUMMARISE_NOW), lastForm), room);
}

/** A broken tool or a full context costs this searcher's result, and the rollout goes on. A refusal is the run's. */
export async function search(rollout: Rollout, conversation: Conversation, task: string): Promise<void> {
  try {
    await searchAndSummarise(rollout, conversation, task);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    conversation.session.failure = messageOf(error);
  }
}

export function summaryOf({ turns, failure }: Session): string {
  if (failure !== undefined) return NO_SUMMARY;
  const { text } = turns.at(-1)!;
  return (summaryIn(text) ?? text).trim() || NO_SUMMARY;
}

/** How many of its queries reached the index, whatever they found. */
export function searchesOf({ turns }: Session): number {
  return turns.filter(({ toolCall }) => toolCall?.tool === SEARCH && !toolCall.failed).length;
}
