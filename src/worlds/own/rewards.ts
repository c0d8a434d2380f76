/** How a user's own tasks are scored. */
import { z } from 'zod';
import type { Reward } from '../../trace/records';
import { messageOf, Refusal } from '../../trace/refusal';
import type { Question } from '../questions';
import { callIn, MOST_CODE_CHARACTERS, type Sandbox } from '../sandbox/sandbox';
import {
  choiceIn,
  exact,
  markedAnswer,
  nearNumber,
  numbersIn,
  optionsIn,
  sameChoice,
  tokenF1,
} from './matching';

const code = z
  .string()
  .min(1, 'it is empty')
  .max(MOST_CODE_CHARACTERS, 'it is past the limit of 100,000 characters');

export const rewardSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.enum(['exact', 'f1', 'choice', 'judge']) }),
  z.object({
    kind: z.literal('number'),
    tolerance: z.string().regex(/^(\d+\.?\d*|\.\d+)(e-?\d+)?%?$/, 'write it as 0.01, or as 1%'),
  }),
  z.object({ kind: z.literal('pattern'), pattern: code }),
  z.object({ kind: z.literal('function'), code }),
]);
export type RewardRule = z.infer<typeof rewardSchema>;

export const REWARD_KINDS: Record<RewardRule['kind'], { label: string; summary: string }> = {
  exact: {
    label: 'Exact match',
    summary: '1 for the right words, whatever their case, punctuation and articles.',
  },
  f1: {
    label: 'Token F1',
    summary: 'From 0 to 1, by the words that it shares with an answer. Only 1 is a success.',
  },
  number: { label: 'A number', summary: '1 if the last number in the reply is within the tolerance.' },
  choice: { label: 'Multiple choice', summary: '1 for the right option, by its letter or its words.' },
  pattern: {
    label: 'A pattern',
    summary: '1 if the reply matches. With a group, what that captures must be a right answer.',
  },
  judge: {
    label: 'A model as judge',
    summary: 'Exact match, or else a model on a server says whether the two mean the same.',
  },
  function: {
    label: 'Your function',
    summary: 'JavaScript that returns a number. It runs in a sandbox, and 1 or more is a success.',
  },
};

export type Scorer = (task: Question, reply: string) => Promise<Reward>;

const rewardOf = (part: string, value: number): Reward => ({
  value,
  success: value >= 1,
  parts: { [part]: value },
});

/** Squares of larger ones would overflow in a standard deviation. */
const LARGEST = 1e100;

/** JSON has no NaN or Infinity, so from the sandbox they come as text. */
function inspected(value: unknown): string {
  const isPlain =
    typeof value === 'object' || (typeof value === 'string' && !/^(NaN|-?Infinity)$/.test(value));
  return isPlain ? JSON.stringify(value) : String(value);
}

/** Whatever goes wrong in a user's function leaves that rollout unscored, which is not a reward of 0. */
export function scorerFrom(score: (reply: string, task: Question) => unknown): Scorer {
  return async (task, reply) => {
    let value: unknown;
    try {
      value = await score(reply, task);
    } catch (error) {
      if (error instanceof Refusal) throw error;
      throw new Error(`the reward failed: ${messageOf(error)}`, { cause: error });
    }
    if (typeof value === 'boolean' || (typeof value === 'number' && Math.abs(value) <= LARGEST))
      return rewardOf('yours', Number(value));
    throw new Error(`the reward gave ${inspected(value).slice(0, 40)}, and not a finite number`);
  };
}

/** A pattern can take for ever on some text, so it is code like any other. */
const MATCH = 'export default (pattern, text) => new RegExp(pattern, "m").exec(text)';

export function scorerFor(rule: RewardRule, sandbox: Sandbox): Scorer {
  const best = ({ answers }: Question, match: (answer: string) => number): Reward =>
    rewardOf(
      rule.kind,
      answers.reduce((most, answer) => Math.max(most, match(answer)), 0),
    );
  if (rule.kind === 'function')
    return scorerFrom((reply, { question, answers }) =>
      callIn(sandbox, rule.code, reply, { question, answers }),
    );
  return async (task, reply) => {
    if (rule.kind === 'pattern') {
      const outcome = await sandbox({ module: MATCH, arguments: [rule.pattern, reply] });
      if ('error' in outcome) throw new Error(`the pattern failed: ${outcome.error}`);
      const found = outcome.value as (string | null)[] | null;
      return best(task, (answer) =>
        found && found.length > 1 ? exact(found[1] ?? '', answer) : Number(!!found),
      );
    }
    const given = markedAnswer(reply);
    return best(task, (answer) => {
      if (rule.kind === 'number') return nearNumber(given, answer, rule.tolerance);
      if (rule.kind === 'choice') return sameChoice(given, answer, task.question);
      return (rule.kind === 'f1' ? tokenF1 : exact)(given, markedAnswer(answer));
    });
  };
}

/** Refuses a rule under which some task could never be got right. */
export function checkRule(rule: RewardRule, questions: readonly Question[]): void {
  if (rule.kind === 'pattern') {
    try {
      new RegExp(rule.pattern);
    } catch (error) {
      throw new Refusal(`the pattern cannot be used. ${messageOf(error)}.`);
    }
  }
  if (rule.kind !== 'number' && rule.kind !== 'choice') return;
  const suits = ({ question, answers }: Question): boolean =>
    answers.some((answer) =>
      rule.kind === 'number' ? numbersIn(answer).length === 1 : choiceIn(answer, optionsIn(question)),
    );
  const at = questions.findIndex((each) => !suits(each));
  if (at < 0) return;
  const wanted = rule.kind === 'number' ? 'one number' : "a letter, or one of its question's options";
  throw new Refusal(
    `the answer to task ${at + 1}, "${questions[at].answers[0].slice(0, 60)}", is not ${wanted}. Choose another reward.`,
  );
}

/** Code that does not load would leave every rollout unscored. */
export async function checkLoads(rule: RewardRule, sandbox: Sandbox): Promise<void> {
  if (rule.kind !== 'function') return;
  const outcome = await sandbox({ module: rule.code });
  if ('error' in outcome) throw new Refusal(`the reward did not load: ${outcome.error}.`);
}

/** From the look of the answers. */
export function suggestedRule(questions: readonly Question[]): RewardRule {
  const all = (pattern: RegExp): boolean => questions.every(({ answers }) => pattern.test(answers[0]));
  if (all(/^[A-H]$/)) return { kind: 'choice' };
  return all(/^-?(0|[1-9]\d*)(\.\d+)?$/) ? { kind: 'number', tolerance: '0' } : { kind: 'exact' };
}
