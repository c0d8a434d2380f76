import type { RandomKey } from '../trace/random';
import type { Task } from '../trace/records';
import type { World } from './world';

/** A small file of tasks may have no other left. */
const MOST_DRAWS = 16;

/** Training tasks that differ from each other and from `taken`, as far as the world allows. */
export function freshTasks(world: World, key: RandomKey, count: number, taken: readonly Task[] = []): Task[] {
  const seen = new Set(taken.map(({ id }) => id));
  return Array.from({ length: count }, (_, index) => {
    let task = world.trainingTask([...key, index]);
    for (let draw = 1; draw < MOST_DRAWS && seen.has(task.id); draw++)
      task = world.trainingTask([...key, index, draw]);
    seen.add(task.id);
    return task;
  });
}
