/** What each of AgentFlow's roles is shown. Every prompt is built from the question, the tools and the memory. */
import { answerRequest, askingFor } from '../../rollout/answers';
import { argumentsForm, commandForm, oneOf, type Form } from '../../rollout/forms';
import { canQuote } from '../../rollout/spans';
import type { Prompt, Setting } from '../../rollout/workflow';
import type { MemoryEntry } from '../../trace/records';
import { NO_RESULTS, SEARCH } from '../../worlds/search';
import { signatureOf, takeText, toolList } from '../../worlds/tools';

export type Plan = Pick<MemoryEntry, 'subGoal' | 'tool'>;
export type Memory = readonly (Plan & Pick<MemoryEntry, 'call'>)[];

/** A plan is a sub-goal, which names the context it needs, and then `@tool`: "Ada's friend @archive". */
export function formatPlan({ subGoal, tool }: Plan): string {
  return tool ? `${subGoal} @${tool}` : subGoal;
}

const FIND = 'Find';

/** A sub-goal can be held to what was read only if it is always something to search for. */
const quotesGoals = ({ spans, tools }: Setting): boolean =>
  !!spans && tools.every(({ name }) => name === SEARCH);

/** The plan that the planner's prompt asks for, where tools take text. */
export function writePlan(setting: Setting, { subGoal, tool }: Plan): string {
  return `${FIND} ${quotesGoals(setting) ? subGoal : `"${subGoal}"`} @${tool}`;
}

export function parsePlan(text: string): Plan {
  const [, quoted, named = ''] =
    /^Find "([^\n]*?)(?:["\n][^"]*?@(\w+)|"?\W*$)/.exec(text) ?? /^Find (.+?)(?: @(\w*))?$/.exec(text) ?? [];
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

/** Among plans and commands a small model copies the wrong words, and a new passage needs neither to be understood. */
function findingsIn(memory: Memory): string[] {
  return memory.map(({ call }, at) => {
    if (memory.slice(0, at).some((earlier) => earlier.call.result === call.result && call.tool === SEARCH))
      return `${call.command}\nResult: nothing new`;
    return call.tool === SEARCH && !call.failed && call.result !== NO_RESULTS
      ? call.result
      : `${call.command}\n${call.failed ? 'Error' : 'Result'}: ${call.result}`;
  });
}

/** As the prompts show it. */
export const memoryInWords = ({ tools }: Setting, memory: Memory): string =>
  takeText(tools) ? findingsIn(memory).join('\n\n') : instructedRows(memory);

/** What may be quoted, line by line. */
export const readIn = (memory: Memory): string[] =>
  memory.flatMap(({ call }) => (call.failed ? [] : call.result.split('\n')));

/**
 * Where tools take text, results are long. So every role's prompt opens with this, and each turn only adds to it: a
 * passage then goes through the model once, however many roles and turns read it. The question comes again after the
 * passages, since a small model attends to what is near.
 */
function sharedOpening({ question, tools }: Setting, memory: Memory): string {
  const asked = `Question: ${question}`;
  const read = memory.length > 0 ? [...findingsIn(memory), asked] : [];
  return `${[toolList(tools), asked, ...read].join('\n\n')}\n`;
}

export function plannerPrompt(setting: Setting, memory: Memory): Prompt {
  const { question, tools } = setting;
  const terse = `${terseState(question, memory)}Tools:${tools.map(({ name }) => ` @${name}`).join('')}\nPlan:`;
  if (takeText(tools)) {
    // An open quote keeps a small model to a few words, and its end leads on to a tool.
    const goal: Form = quotesGoals(setting)
      ? [FIND, { spanOf: [question, ...readIn(memory)] }]
      : [`${FIND} "`, { upTo: 'quote' }];
    return {
      terse,
      instructed: `${sharedOpening(setting, memory)}Plan one step: ${writePlan(setting, { subGoal: 'what', tool: 'tool' })}`,
      form: [goal, oneOf(tools.map(({ name }) => ` @${name}`))],
    };
  }
  return {
    terse,
    instructed:
      `You plan one step at a time.\n\n${toolList(tools)}\n\n${instructedState(question, memory)}\n\n` +
      'Reply with one line: the next fact to look up, then @ and the name of one tool.',
    form: oneOf(tools.map((tool) => [argumentsForm(tool, false), ` @${tool.name}`])),
  };
}

export function executorPrompt(setting: Setting, plan: Plan): Prompt {
  const { tools } = setting;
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
      form: commandForm(offered, quotesGoals(setting) && canQuote(plan.subGoal) ? [plan.subGoal] : undefined),
    };
  const signatures = offered.map(signatureOf).join(', or ');
  return {
    terse,
    instructed: `The command's form is: ${signatures}\nFill it in for this goal: ${plan.subGoal}\nReply with the command alone.`,
    form: commandForm(tools),
  };
}

export function verifierPrompt(setting: Setting, memory: Memory): Prompt {
  const { question, tools } = setting;
  return {
    terse: `${terseState(question, memory)}Verdict:`,
    instructed: takeText(tools)
      ? `${sharedOpening(setting, memory)}Enough to answer? Reply stop or continue.`
      : `${instructedState(question, memory)}\n\n` +
        'Does the memory answer the question? Reply with one word: "stop" if it does, or "continue" if not.',
    form: oneOf(['stop', 'continue']),
  };
}

export function generatorPrompt(setting: Setting, memory: Memory): Prompt {
  const { question, tools } = setting;
  return askingFor(
    answerRequest(setting, readIn(memory)),
    `${terseState(question, memory)}Answer:`,
    takeText(tools)
      ? sharedOpening(setting, memory)
      : `${instructedState(question, memory)}\n\nAnswer the question from the memory. `,
  );
}
