/** What each of AgentFlow's roles is shown. Every prompt is built from the question, the tools and the memory. */
import type { MemoryEntry } from '../trace/records';
import { signatureOf, toolList, type Tool } from '../worlds/tools';
import { argumentsForm, commandForm, oneOf } from './forms';
import type { Prompt } from './workflow';

export type Plan = Pick<MemoryEntry, 'subGoal' | 'tool'>;
export type Memory = readonly (Plan & Pick<MemoryEntry, 'call'>)[];

/** A plan is a sub-goal, which names the context it needs, and then `@tool`: "Ada's friend @archive". */
export function formatPlan({ subGoal, tool }: Plan): string {
  return tool ? `${subGoal} @${tool}` : subGoal;
}

export function parsePlan(text: string): Plan {
  const line = text.trim().replace(/\s+/g, ' ');
  const [, subGoal = line, tool = ''] = /^(.*?) ?@(\w+)/.exec(line) ?? [];
  return { subGoal, tool };
}

// Pocket's words carry the space before them, so its lines open with one.
export function terseState(question: string, memory: Memory): string {
  const rows = memory.map(
    (entry) => ` ${formatPlan(entry)} = ${entry.call.failed ? 'error' : entry.call.result}\n`,
  );
  return `${question}\n${rows.join('')}`;
}

export function instructedRows(memory: Memory): string {
  const rows = memory.map(({ call, ...plan }, index) => {
    const outcome = `${call.failed ? 'error' : 'result'}: ${call.result}`;
    return `${index + 1}. plan: ${formatPlan(plan)}; command: ${call.command}; ${outcome}`;
  });
  return rows.join('\n');
}

function instructedState(question: string, memory: Memory): string {
  return `Question: ${question}\n\nMemory:\n${instructedRows(memory) || '(empty)'}`;
}

export function plannerPrompt(question: string, tools: readonly Tool[], memory: Memory): Prompt {
  return {
    terse: `${terseState(question, memory)}Tools:${tools.map(({ name }) => ` @${name}`).join('')}\nPlan:`,
    instructed:
      `You plan one step at a time.\n\n${toolList(tools)}\n\n${instructedState(question, memory)}\n\n` +
      'Reply with one line: the next fact to look up, then @ and the name of one tool.',
    form: oneOf(tools.map((tool) => [argumentsForm(tool, false), ` @${tool.name}`])),
  };
}

export function executorPrompt(tools: readonly Tool[], plan: Plan): Prompt {
  // A small model copies far better from the one signature that it needs than from a list.
  const chosen = tools.filter(({ name }) => name === plan.tool);
  const signatures = (chosen.length ? chosen : tools).map(signatureOf).join(', or ');
  return {
    terse: ` ${formatPlan(plan)}\nCall:`,
    instructed: `The command's form is: ${signatures}\nFill it in for this goal: ${plan.subGoal}\nReply with the command alone.`,
    form: commandForm(tools),
  };
}

export function verifierPrompt(question: string, memory: Memory): Prompt {
  return {
    terse: `${terseState(question, memory)}Verdict:`,
    instructed:
      `${instructedState(question, memory)}\n\n` +
      'Does the memory answer the question? Reply with one word: "stop" if it does, or "continue" if not.',
    form: oneOf(['stop', 'continue']),
  };
}

export function generatorPrompt(question: string, memory: Memory): Prompt {
  return {
    terse: `${terseState(question, memory)}Answer:`,
    instructed: `${instructedState(question, memory)}\n\nAnswer the question from the memory. Reply with the answer alone.`,
  };
}
