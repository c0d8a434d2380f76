/** What the two systems are told, and what each move earns: in crafting, and in any environment of a user's. */
import type { Prompt } from '../../../rollout/workflow';
import { sum } from '../../../trace/statistics';
import {
  ACTION,
  DONE,
  FLAT,
  payoffsOf,
  SYSTEM_1,
  SYSTEM_2,
  type CraftingRole,
  type Move,
  type Payoff,
  type View,
} from './episode';
import { promptOf } from './prompts';

export interface Dialect {
  promptOf(view: View): Prompt;
  payoffsOf(moves: readonly Move[], isSolved: boolean): Payoff[];
}

const INSTRUCTIONS: Record<CraftingRole, string> = {
  [SYSTEM_1]: 'Reply with the next sub-goal.',
  [SYSTEM_2]: `Reply with one action. Add "${DONE}" if it ends the sub-goal.`,
  [FLAT]: `Write the next sub-goal, and then "${ACTION}" and one action.`,
};

function generalPrompt({ role, aim, observation }: View): Prompt {
  const instructed = `${role === SYSTEM_2 ? 'Sub-goal' : 'Task'}: ${aim}\n\n${observation}\n\n${INSTRUCTIONS[role]}`;
  return { instructed, terse: instructed };
}

/**
 * A move earns what the environment paid until that role's next. System 2's values end with its sub-goal, so its last
 * move there earns all that is paid later. Otherwise it would learn to skip a step that only prepares a reward.
 */
function paidByEnvironment(moves: readonly Move[]): Payoff[] {
  return moves.map(({ role }, index): Payoff => {
    const later = moves.findIndex((move, at) => at > index && move.role === role);
    const goesOn = role === SYSTEM_2 ? later === index + 1 : later >= 0;
    const reward = sum(moves.slice(index, goesOn ? later : undefined).map(({ call }) => call?.reward ?? 0));
    return goesOn ? { reward, next: later } : { reward };
  });
}

export const CRAFTING: Dialect = { promptOf, payoffsOf };
export const GENERAL: Dialect = { promptOf: generalPrompt, payoffsOf: paidByEnvironment };

export const dialectOf = (isUsers = false): Dialect => (isUsers ? GENERAL : CRAFTING);
