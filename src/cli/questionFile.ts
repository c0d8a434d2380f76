import { z } from 'zod';
import { numberedLines, parseJson } from '../models/folder';
import { Refusal } from '../trace/refusal';
import type { Question } from '../worlds/questions';
import { readInput } from './files';

/** They are stored in the run file's header, which has a limit of its own. */
const MAX_CHARACTERS = 20_000_000;

/** JSON keeps about 15 digits of a number, and JavaScript writes very small ones with an exponent. */
const number = z
  .number()
  .transform(String)
  .refine(
    (text) => /^-?[\d.]{1,15}$/.test(text),
    'this number may not be read as it was written, so put it in quotes',
  );
const answer = z.union([z.string().trim().min(1), number]);
const answers = z.union(
  [answer.transform((one) => [one]), z.array(answer).min(1)],
  'expected text, a number of up to 15 digits, or a list of them',
);
const namedRow = z
  .object({
    question: z.string().trim().min(1, 'it is empty'),
    answer: answers.optional(),
    answers: answers.optional(),
  })
  .transform((row): Question => ({
    question: row.question,
    answers: [...(row.answer ?? []), ...(row.answers ?? [])],
  }))
  .refine((row) => row.answers.length > 0, 'answer is missing');

function withOurNames(row: unknown): unknown {
  const { question, context, target } = Object(row) as Record<string, unknown>;
  return question === undefined && context !== undefined ? { question: context, answer: target } : row;
}

const rowSchema = z.preprocess(withOurNames, namedRow);

/** Reads rows of `question` and `answer` (or `answers`), or of `context` and `target`, as JSON Lines or as one JSON array. */
export async function readQuestions(path: string): Promise<Question[]> {
  const text = await readInput(path);
  if (text.length > MAX_CHARACTERS)
    throw new Refusal(`${path}: it is past the limit of 20 million characters.`);
  if (text.trimStart().startsWith('[')) return parseJson(path, text, z.array(rowSchema));
  return numberedLines(path, text).map(({ place, line }) => parseJson(place, line, rowSchema));
}
