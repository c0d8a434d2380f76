import type { Prompt, Workflow } from './workflow';

export function answererPrompt(question: string): Prompt {
  return { terse: `${question}\nAnswer:`, instructed: `${question}\nReply with the answer alone.` };
}

/** Plain GRPO's case: one question, one reply. */
export const singleTurn: Workflow = {
  roles: ['answerer'],
  trainedRoles: ['answerer'],
  answeringRole: 'answerer',
  async run({ question, ask }) {
    const { text } = await ask('answerer', 'answerer', answererPrompt(question));
    return text.trim();
  },
};
