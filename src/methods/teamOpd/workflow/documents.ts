/** What each role is shown on the user's own questions and documents, where tasks, queries and results are free text. */
import { answerRequest, askingFor } from '../../../rollout/answers';
import { commandForm, oneOf, repeated, type Form } from '../../../rollout/forms';
import { MOST_SUBAGENTS } from '../../../rollout/subagents';
import { pagesReadBy, readBy } from '../../../rollout/toolUse';
import type { Prompt, Setting } from '../../../rollout/workflow';
import type { Session } from '../../../trace/records';
import type { Page } from '../../../worlds/own/pages';
import { NO_RESULTS } from '../../../worlds/search';
import { toolList } from '../../../worlds/tools';
import { DONE, NO_SUMMARY, SEND, SUMMARY } from './words';

/** Names have commas of their own. */
export const BETWEEN_TASKS = '|';

export const sendCommand = (tasks: string[]): string => `${SEND}: ${tasks.join(` ${BETWEEN_TASKS} `)}`;

export const leaderWording = (question: string): string =>
  `You lead a team of searchers. Reply "${SEND}:" and then 1 to ${MOST_SUBAGENTS} things to find out, separated by ` +
  `"${BETWEEN_TASKS}". Once their summaries answer the question, reply "${DONE}".\n\nQuestion: ${question}`;

export function sendOrDone({ question, spans }: Setting, leader: Session): Form {
  const quotation = { spanOf: [question, ...readBy(leader)] };
  const tasks: Form = spans
    ? repeated(() => quotation, ` ${BETWEEN_TASKS}`, MOST_SUBAGENTS)
    : { upTo: 'line' };
  return oneOf([[`${SEND}:`, tasks], DONE]);
}

/** A task may be no more than a name, so a searcher is told what it is wanted for. The task comes last, so a wave shares the rest. */
export const searcherWording = ({ question, tools }: Setting, task: string): string =>
  `${toolList(tools)}\n\nReply with one command: a tool's name, a colon and its input. When you have read enough, ` +
  `reply "${SUMMARY}" and then the facts that you found.\n\nQuestion: ${question}\n\nYour part: ${task}`;

export const pagesFoundBy = (searcher: Session): Page[] =>
  pagesReadBy(searcher).filter(({ text }) => text !== NO_RESULTS);

const headOf = (title: string): string => (title ? ` ${title}:` : '');

export const writeSummary = (notes: Page[]): string =>
  SUMMARY + (notes.map(({ title, text }) => `${headOf(title)} ${text}`).join(';') || ` ${NO_SUMMARY}`);

/** With spans, a note on each page. Left free, a small model garbles the names that the others must search for. */
export function summaryForm({ spans }: Setting, searcher: Session): Form {
  if (!spans) return [SUMMARY, { upTo: 'line' }];
  const notes = pagesFoundBy(searcher).map(({ title, text }, at): Form => [
    at ? ';' : '',
    headOf(title),
    { spanOf: [text] },
  ]);
  return notes.length ? [SUMMARY, notes] : writeSummary([]);
}

export function searchOrSummary(setting: Setting, searcher: Session): Form {
  const { question, tools, spans } = setting;
  const command = commandForm(tools, spans ? [question, ...readBy(searcher)] : undefined);
  return oneOf([command, summaryForm(setting, searcher)]);
}

export function answererOn(setting: Setting, evidence: string[]): Prompt {
  const before = `Evidence:\n${evidence.join('\n') || 'None.'}\n\nQuestion: ${setting.question}\n`;
  return {
    ...askingFor(answerRequest(setting, evidence), '', before),
    slots: { evidence: evidence.join('\n') },
  };
}
