import type { MemoryEntry } from '../trace/records';
import { runCommand } from '../worlds/tools';
import {
  executorPrompt,
  generatorPrompt,
  parsePlan,
  plannerPrompt,
  verifierPrompt,
} from './agentFlowPrompts';
import type { Workflow } from './workflow';

/** AgentFlow (arXiv 2510.05592). Four roles share a memory. Each turn is a fresh prompt, so a session of its own. */
export const agentFlow: Workflow = {
  roles: ['planner', 'executor', 'verifier', 'generator'],
  trainedRoles: ['planner'],
  async run({ question, tools, maxTurns, memory, ask }) {
    for (let turn = 1; turn <= maxTurns; turn++) {
      const writers = {
        planner: `${turn}/planner`,
        executor: `${turn}/executor`,
        verifier: `${turn}/verifier`,
      };

      const planned = await ask('planner', writers.planner, plannerPrompt(question, tools, memory));
      const plan = parsePlan(planned.text);

      const executed = await ask('executor', writers.executor, executorPrompt(tools, plan));
      executed.toolCall = await runCommand(tools, executed.text);
      const entry: MemoryEntry = { ...plan, call: executed.toolCall, writers };
      memory.push(entry);

      const verified = await ask('verifier', writers.verifier, verifierPrompt(question, memory));
      entry.verdict = /^\W*stop\b/i.test(verified.text) ? 'stop' : 'continue';
      if (entry.verdict === 'stop') break;
    }
    const { text } = await ask('generator', 'generator', generatorPrompt(question, memory));
    return text.trim();
  },
};
