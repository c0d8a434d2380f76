/**
 * Compaction, as in Mosaic (arXiv 2610.22174). When the next turn would overrun the context budget, the same policy
 * writes a summary in a session of its own, and a fresh session goes on from the question and that summary.
 */
import { answerIn } from '../../rollout/answers';
import {
  callTool,
  contextAfter,
  forceAnswer,
  questionPrompt,
  readBy,
  resultPrompt,
  turnForm,
} from '../../rollout/toolUse';
import {
  held,
  joined,
  withSlots,
  type Context,
  type Prompt,
  type Setting,
  type Workflow,
} from '../../rollout/workflow';
import type { Session } from '../../trace/records';
import { takeText } from '../../worlds/tools';
import { notesForm } from './notes';

const SUMMARISE: Prompt = {
  terse: ' Summary:',
  instructed:
    'Your context is full and will be cleared. Reply with a short summary: the facts that you will still need.',
};

/** A small model attends to what is near, so a summary that quotes is asked for just after the question. */
function summaryRequest({ question, spans }: Setting, full: Session): Prompt {
  if (!spans) return SUMMARISE;
  const instructed = `Question: ${question}\nYour context is full. Note the words of each page that lead to the answer.`;
  return { ...SUMMARISE, instructed, form: notesForm(full) };
}

export function openingPrompt(setting: Setting, summary?: string): Prompt {
  const opening = questionPrompt(setting);
  if (summary === undefined) return opening;
  const instructed = `Your notes so far: ${summary}`;
  const notes = withSlots({ terse: ` Notes: ${summary}\n`, instructed }, { notes: instructed });
  // After the question they leave every session the same opening, which is computed once. Before it, they let a
  // small model tick each part of a built-in question off as it reads it.
  return takeText(setting.tools) ? joined(opening, notes) : joined(notes, opening);
}

export const compaction: Workflow = {
  roles: ['agent', 'summariser'],
  trainedRoles: ['agent', 'summariser'],
  answeringRole: 'agent',
  limits: ['contextTokens', 'summaryTokens'],
  slots: { agent: ['notes'], summariser: ['result'] },

  async run(rollout) {
    const { open, maxTurns, maxTokens, contextTokens, summaryTokens } = rollout;
    let part = 1;
    let conversation = open({ role: 'agent', path: '1/agent', state: '' });
    let prompt = openingPrompt(rollout);

    for (let index = 0; index < maxTurns; index++) {
      const turn = await conversation.say(held(prompt, turnForm(rollout, conversation.session)));
      const answer = answerIn(turn.text);
      if (answer !== undefined) return answer;
      prompt = resultPrompt(await callTool(rollout, turn));
      if (conversation.sizeWith(prompt) + maxTokens <= contextTokens) continue;

      const full = conversation.session;
      const path = `${part}/summariser`;
      const summariser = open({
        role: 'summariser',
        path,
        type: 'compaction',
        parent: full.path,
        history: full,
        state: `summarising ${readBy(full).join('\n')}`,
      });
      const request = withSlots(joined(prompt, summaryRequest(rollout, full)), { result: prompt.instructed });
      const summary = (await summariser.say(request, summaryTokens)).text.trim();
      conversation = open({ role: 'agent', path: `${++part}/agent`, parent: path, state: summary });
      prompt = openingPrompt(rollout, summary);
    }
    return forceAnswer(rollout, conversation, prompt);
  },

  /** Sessions alternate, and each starts with what the one before it ended with. */
  evidence({ sessions }, setting) {
    const boundaries = sessions.map((session, index): Context => {
      if (session.type === 'normal')
        return contextAfter(setting, session, 0, openingPrompt(setting, index ? session.state : undefined));
      const full = sessions[index - 1];
      return contextAfter(setting, full, full.turns.length, openingPrompt(setting));
    });
    return sessions
      .slice(0, -1)
      .map(({ path }, index) => ({ path, before: boundaries[index], after: boundaries[index + 1] }));
  },
};
