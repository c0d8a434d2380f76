/**
 * Enquiries, for choosing a tool: "Who is the friend of Ada?" It is one hop of Atlas with the same secret. Each source
 * looks the question up itself, so all that is left to decide is which to ask.
 */
import type { RandomKey } from '../../trace/random';
import { toolCallsOf } from '../../trace/records';
import { range } from '../../trace/statistics';
import { atlas, PEOPLE, type AtlasTask } from '../../worlds/atlas';
import type { World } from '../../worlds/world';

/** There are only 288 questions, so the split is by person: training never names these. */
const HELD_OUT = PEOPLE.filter((_, index) => index % 4 === 3);

export function enquiries(seed: number | string): World<AtlasTask> {
  const oneHop = atlas(seed, { parts: 1 });
  function drawTask(key: RandomKey, heldOut: boolean): AtlasTask {
    for (let draw = 0; ; draw++) {
      const task = oneHop.trainingTask([...key, draw]);
      if (HELD_OUT.includes(task.chain[0]) === heldOut) return task;
    }
  }
  return {
    ...oneHop,
    trainingTask: (key) => drawTask(key, false),
    heldOutTasks: (count) => range(count).map((index) => drawTask(['held-out', index], true)),
    tools: (task) =>
      oneHop.tools(task).map(({ name, run }) => ({
        name,
        parameters: [],
        description: `Looks the question up in the ${name}.`,
        run: () => run([task.hops[0], task.chain[0]]),
      })),
    choices: ({ hops }, trajectory) =>
      toolCallsOf(trajectory).flatMap(({ tool }): [string, string][] => (tool ? [[hops[0], tool]] : [])),
  };
}
