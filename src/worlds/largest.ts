/** Largest: "Which is largest: 3 9 4 7?" One turn and no tools, for a first lesson on advantages. */
import { Random, type RandomKey } from '../trace/random';
import type { Task } from '../trace/records';
import { range } from '../trace/statistics';
import { exactMatch, type World } from './world';

export const DIGITS = [...'123456789'];

const OFFERED = 4;
const HELD_OUT_SHARE = 0.2;

export interface LargestTask extends Task {
  offered: string[];
}

/** There are only 3,024 questions, so the split is by question: none is in both. */
function drawTask(key: RandomKey, heldOut: boolean): LargestTask {
  const random = new Random(key);
  for (;;) {
    const offered = random.shuffled(DIGITS).slice(0, OFFERED);
    const question = `Which is largest: ${offered.join(' ')}?`;
    const isHeldOut = new Random(['largest split', question]).uniform() < HELD_OUT_SHARE;
    if (isHeldOut === heldOut)
      return { id: key.join('/'), question, answer: offered.toSorted().at(-1)!, offered };
  }
}

export function largest(seed: number | string): World<LargestTask> {
  const answers = DIGITS.slice(OFFERED - 1);
  return {
    trainingTask: (key) => drawTask([seed, 'largest', 'train', ...key], false),
    heldOutTasks: (count) =>
      range(count).map((index) => drawTask([seed, 'largest', 'held-out', index], true)),
    tools: () => [],
    reward: exactMatch,
    grid: {
      rowKind: 'largest offered',
      columnKind: 'reply',
      rows: answers,
      columns: DIGITS,
      truth: answers.map((answer) => DIGITS.indexOf(answer)),
    },
    choices: (task, { answer }) => [[task.answer, answer.trim()]],
  };
}
