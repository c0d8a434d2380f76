/** A world made from the user's own questions and answers. */
import { Random } from '../trace/random';
import type { Task } from '../trace/records';
import { Refusal } from '../trace/refusal';
import { exactMatch, type World } from './world';

export interface Question {
  question: string;
  /** Any of these is right. */
  answers: string[];
}

const HELD_OUT_SHARE = 0.2;

export function questionWorld(
  seed: number,
  questions: Question[],
  match = exactMatch,
): World<Task & Question> {
  // A question that is listed twice is one task, so it cannot fall on both sides of the split.
  const merged = new Map<string, string[]>();
  for (const { question, answers } of questions)
    merged.set(question, [...(merged.get(question) ?? []), ...answers]);
  if (merged.size < 2)
    throw new Refusal('at least two different questions are needed: one to train on and one to hold out.');

  const all = [...merged].map(([question, answers], index) => ({
    id: String(index),
    question,
    answer: answers[0],
    answers,
  }));
  const train = new Random([seed, 'split']).shuffled(all);
  const heldOut = train.splice(0, Math.ceil(HELD_OUT_SHARE * all.length));
  return {
    trainingTask: (key) => new Random([seed, 'questions', ...key]).pick(train),
    heldOutTasks: (count) => heldOut.slice(0, count),
    taskFor(text) {
      const task = all.find(({ question }) => question === text.trim());
      if (!task) throw new Refusal('this question is not among the tasks, so its answer is not known.');
      return task;
    },
    tools: () => [],
    reward(task, reply) {
      const rewards = task.answers.map((answer) => match({ ...task, answer }, reply));
      return rewards.find(({ success }) => success) ?? rewards[0];
    },
  };
}
