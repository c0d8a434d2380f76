/** What each of AgentFlow's roles is shown. Every prompt is built from the question, the tools and the memory. */
import type { MemoryEntry } from '../trace/records';
import { NO_RESULTS, SEARCH } from '../worlds/search';
import { signatureOf, takeText, toolList, type Tool } from '../worlds/tools';
import { argumentsForm, commandForm, oneOf } from './forms';
import type { Prompt } from './workflow';

export type Plan = Pick<MemoryEntry, 'subGoal' | 'tool'>;
export type Memory = readonly (Plan & Pick<MemoryEntry, 'call'>)[];

/** A plan is a sub-goal, which names the context it needs, and then `@tool`: "Ada's friend @archive". */
export function formatPlan({ subGoal, tool }: Plan): string {
  return tool ? `${subGoal} @${tool}` : subGoal;
}

/** Where a sub-goal is free text, an open quote keeps a small model to a few words, and its end leads on to a tool. */
const GOAL_LEAD = 'Find "';

export function parsePlan(text: string): Plan {
  const [, quoted, named = ''] = /^Find "([^\n]*?)(?:["\n][^"]*?@(\w+)|"?\W*$)/.exec(text) ?? [];
  if (quoted !== undefined) return { subGoal: quoted.trim(), tool: named };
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
  const terse = `${terseState(question, memory)}Tools:${tools.map(({ name }) => ` @${name}`).join('')}\nPlan:`;
  if (takeText(tools))
    return {
      terse,
      instructed:
        `You plan one step at a time.\n\n${toolList(tools)}\n\n` +
        'Reply with one line: what to find next, in quotes, then @ and the name of one tool.\n\n' +
        `${memory.length ? `Memory:\n${instructedRows(memory)}\n\n` : ''}Question: ${question}`,
      form: [GOAL_LEAD, { upTo: 'quote' }, oneOf(tools.map(({ name }) => ` @${name}`))],
    };
  return {
    terse,
    instructed:
      `You plan one step at a time.\n\n${toolList(tools)}\n\n${instructedState(question, memory)}\n\n` +
      'Reply with one line: the next fact to look up, then @ and the name of one tool.',
    form: oneOf(tools.map((tool) => [argumentsForm(tool, false), ` @${tool.name}`])),
  };
}

export function executorPrompt(tools: readonly Tool[], plan: Plan): Prompt {
  // A small model copies far better from the one signature that it needs than from a list.
  const chosen = tools.filter(({ name }) => name === plan.tool);
  const offered = chosen.length ? chosen : tools;
  const terse = ` ${formatPlan(plan)}\nCall:`;
  if (takeText(tools))
    return {
      terse,
      instructed:
        `${toolList(offered)}\n\nReply with the tool's name, a colon and its input.\n\n` +
        `Write the ${offered.length === 1 ? offered[0].parameters[0] : 'input'} for this goal: ${plan.subGoal}`,
      form: commandForm(offered),
    };
  const signatures = offered.map(signatureOf).join(', or ');
  return {
    terse,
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

/** Among plans and commands a small model copies the wrong words, and a passage needs neither to be understood. */
function findingsIn(memory: Memory): string {
  const findings = memory.map(({ call }) =>
    call.tool === SEARCH && !call.failed && call.result !== NO_RESULTS
      ? call.result
      : `${call.command}\n${call.failed ? 'Error' : 'Result'}: ${call.result}`,
  );
  return [...new Set(findings)].map((finding) => `${finding}\n\n`).join('');
}

export function generatorPrompt(question: string, memory: Memory, tools: readonly Tool[] = []): Prompt {
  return {
    terse: `${terseState(question, memory)}Answer:`,
    instructed: takeText(tools)
      ? `${findingsIn(memory)}Question: ${question}\nReply with the answer alone.`
      : `${instructedState(question, memory)}\n\nAnswer the question from the memory. Reply with the answer alone.`,
  };
}
