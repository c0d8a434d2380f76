/** Which columns of a table hold the question, the answers and any options. */
import { Refusal } from '../../trace/refusal';
import { messagesIn } from '../tables/cells';
import { plainName, some, type Table } from '../tables/table';

/** Each is a set of columns that are read together, the likeliest first. A row is read by the first set that it has. */
export interface Layout {
  question: string[][];
  answers: string[][];
  /** One column that lists them, or a column each. */
  options: string[];
}

export interface Picks {
  /** By name, or by number from 1. */
  question?: string[];
  answers?: string[];
}

const QUESTIONS = [
  /^questions?(_text)?$/,
  /^query$/,
  /^prompts?$/,
  /^problem(_statement)?$/,
  /^(instruction|inputs?)$/,
  /^(messages|conversations?)$/,
  /^context$/,
  /^(q|task)$/,
];

const ANSWERS = [
  /^answers?(_?\d+|\.text|\.value|\.aliases)?$/,
  /^(gold(en)?|correct|right|accepted|expected|reference|final|short|possible)_answers?(_?\d+)?$/,
  /^(reward_model\.)?ground_truth(\.target)?$/,
  /^targets?$/,
  /^(answer_key|expected(_output)?|gold|reference|ideal)$/,
  /^(outputs?|completion|response|solution|label)$/,
];

const matching = (kinds: RegExp[], names: readonly string[], plain = plainName): string[][] =>
  kinds.map((kind) => names.filter((name) => kind.test(plain(name)))).filter(({ length }) => length);

/** Hugging Face's viewer nests each record under `row`. */
const unwrapped = (name: string): string => plainName(name).replace(/^row\./, '');

/** Beside "Q", and only there, "A" is the answer. */
const answersAmong = (names: readonly string[]): string[][] =>
  matching(names.some((name) => plainName(name) === 'q') ? [...ANSWERS, /^a$/] : ANSWERS, names, unwrapped);

export function recogniser({ question, answers }: Picks): (names: readonly string[]) => number {
  return (names) => {
    const has = (picked: string[] = []): boolean =>
      names.some((name) => picked.map(plainName).includes(plainName(name)));
    return (
      Number(has(question) || matching(QUESTIONS, names, unwrapped).length > 0) +
      Number(has(answers) || answersAmong(names).length > 0)
    );
  };
}

function named({ path, columns }: Table, pick: string): string {
  const column =
    columns.find((name) => name === pick) ??
    columns.find((name) => plainName(name) === plainName(pick)) ??
    columns.find((_, at) => String(at + 1) === pick);
  if (column === undefined)
    throw new Refusal(`${path}: it has no column "${pick}". It has ${some(columns)}.`);
  return column;
}

function likelyQuestions({ path, columns, rows }: Table): string[][] {
  const twice = columns.find((name) => /^question \(2\)$/i.test(name));
  if (twice) throw new Refusal(`${path}: two columns are called question. Pick one, or both.`);
  // Game of 24's `question` is a list of numbers, and its `query` has the words.
  const hasWords = (name: string): boolean => {
    const value = rows.find(({ cells }) => cells.has(name))?.cells.get(name);
    return Array.isArray(value) ? !!messagesIn(value) : !/^\[[\d\s,.-]*\]$/.test(String(value));
  };
  const isAcePair =
    !columns.includes('question') && columns.includes('context') && columns.includes('target');
  const sets = [...(isAcePair ? [['context']] : []), ...matching(QUESTIONS, columns, unwrapped)];
  return [...sets.filter((set) => set.every(hasWords)), ...sets.filter((set) => !set.every(hasWords))];
}

export function layoutOf(table: Table, picks: Picks): Layout {
  const { path, columns, rows } = table;
  const picked = (names?: string[]): string[][] | undefined =>
    names?.length ? [names.map((name) => named(table, name))] : undefined;
  const question = picked(picks.question) ?? likelyQuestions(table);
  const answers =
    picked(picks.answers) ?? answersAmong(columns.filter((name) => !question[0]?.includes(name)));
  if (question[0]?.[0] === 'context' && !picks.answers?.length)
    answers.sort((a, b) => Number(b[0] === 'target') - Number(a[0] === 'target'));

  const endsInAnswer = rows.some(
    ({ cells }) => messagesIn(cells.get(question[0]?.[0]))?.at(-1)!.role === 'assistant',
  );
  const lacking = [
    question.length === 0 && 'question',
    answers.length === 0 && !endsInAnswer && 'answer',
  ].filter(Boolean);
  if (lacking.length) {
    const fault = rows.find((row) => row.fault);
    if (columns.length === 0 && fault) throw new Refusal(`${path}, ${fault.place}: ${fault.fault}.`);
    throw new Refusal(
      `${path}: no column looks like the ${lacking.join(' or the ')}. Pick from ${some(columns)}.`,
    );
  }
  const unused = columns.filter((name) => ![...question[0], ...(answers[0] ?? [])].includes(name));
  const [listed] = matching([/^(choices|options)(\.text)?$/], unused);
  const [lettered = []] = matching([/^((option|choice)_)?[a-h]$/], unused);
  return { question, answers, options: listed?.slice(0, 1) ?? (lettered.length > 1 ? lettered : []) };
}
