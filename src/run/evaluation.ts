import { rollOut, type Agent } from '../agents/rollouts';
import { rolloutMetrics } from '../methods/report';
import type { Group } from '../trace/records';
import type { World } from '../worlds/world';

export interface Evaluation {
  step: number;
  /** The share of held-out tasks solved, with one rollout each at the training temperature. */
  success: number;
  /** The mean number a trajectory. */
  sessions: number;
  /** How many were scored. */
  tasks: number;
  /** How often each cell of the world's grid was chosen, by row and column. Empty for a world with no grid. */
  choices: number[][];
}

function countChoices(world: World, groups: Group[]): number[][] {
  const made = groups.flatMap(({ task, rollouts }) =>
    rollouts.flatMap((each) => world.choices?.(task, each) ?? []),
  );
  const { rows = [], columns = [] } = world.grid ?? {};
  return rows.map((row) =>
    columns.map((column) => made.filter(([r, c]) => r === row && c === column).length),
  );
}

/** Every evaluation of a run has the same tasks and random numbers, so a change in it is a change in the weights. */
export async function evaluate(agent: Agent, seed: number, count: number, step: number): Promise<Evaluation> {
  const groups = await rollOut(agent, agent.world.heldOutTasks(count), 1, [seed, 'held-out']);
  const { success, sessions, unscored } = rolloutMetrics(groups.flatMap(({ rollouts }) => rollouts));
  return {
    step,
    success,
    sessions,
    tasks: groups.length - unscored,
    choices: countChoices(agent.world, groups),
  };
}
