/** From a user's file to questions and their answers. Every row becomes a task or is named as a fault. */
import type { ModelFile } from '../../models/folder';
import { Refusal } from '../../trace/refusal';
import { sum } from '../../trace/statistics';
import type { Question } from '../../worlds/questions';
import { BadCell, listIn, messagesIn, textIn, transcriptOf } from '../tables/cells';
import { readTable } from '../tables/read';
import { plainName, some, type Row, type Table, type TableOptions } from '../tables/table';
import { layoutOf, recogniser, type Layout, type Picks } from './columns';

export interface TaskChoices extends Picks, Omit<TableOptions, 'recognise'> {
  /** Between the accepted answers in one cell. */
  separator?: string;
  /** Leaves out the rows that cannot be read, and names them, where the file would be refused. */
  skipsFaults?: boolean;
}

export interface TaskReading {
  questions: Question[];
  /** The columns that were read. */
  used: Required<Picks>;
  notes: string[];
}

/** They are stored in the run file's header, which may have 100 MB. */
const MOST_BYTES = 70_000_000;
/** GSM8K's worked solutions end in this, and then the answer. */
const FINAL_ANSWER = /(?:^|\s)####[ \t]*([^\s#][^\n]*)$/;
const LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ';

class RowReader {
  readonly notes = new Set<string>();
  readonly used = { question: new Set<string>(), answers: new Set<string>() };
  private readonly listColumns: Set<string>;

  constructor(
    { rows }: Table,
    private readonly layout: Layout,
    private readonly separator?: string,
  ) {
    // One answer that only looks like a list, among others that do not, stays as it was typed.
    const holdsLists = (name: string): boolean =>
      /(answer|target|choice|option)s$/.test(plainName(name)) ||
      rows.every(({ cells }) => typeof cells.get(name) !== 'string' || listIn(textIn(cells.get(name))));
    this.listColumns = new Set([...layout.answers.flat(), ...layout.options].filter(holdsLists));
  }

  read(row: Row): Question {
    if (row.fault) throw new BadCell(row.fault);
    const [asking, answering] = [this.setIn(row, 'question'), this.setIn(row, 'answers')];
    const parts = asking.map((name) => this.from(row, name, (value) => this.asked(value)));
    const question = parts
      .map(({ text }) => text)
      .filter(Boolean)
      .join('\n\n');
    if (!question) throw new BadCell(`${asking[0]} is empty`);

    const given = answering.flatMap((name) => this.from(row, name, (value) => this.answersIn(name, value)));
    const answers = answering.length ? given : parts.flatMap(({ reply }) => reply || []);
    if (answers.length === 0) throw new BadCell(`${answering[0] ?? 'answer'} is missing`);
    return this.withOptions(row, { question, answers }, typeof row.cells.get(answering[0]));
  }

  private setIn({ cells }: Row, kind: 'question' | 'answers'): string[] {
    const sets = this.layout[kind];
    const set = sets.find((names) => names.some((name) => cells.has(name))) ?? sets[0] ?? [];
    for (const name of set) this.used[kind].add(name);
    return set;
  }

  private from<T>({ cells }: Row, name: string, read: (value: unknown) => T): T {
    try {
      return read(cells.get(name));
    } catch (error) {
      throw error instanceof BadCell ? new BadCell(`${name} ${error.message}`) : error;
    }
  }

  /** A conversation that ends with the assistant holds its own answer, which no prompt may show. */
  private asked(value: unknown): { text: string; reply?: string } {
    const messages = messagesIn(value);
    if (!messages) return { text: textIn(value) };
    const reply = messages.at(-1)!.role === 'assistant' ? messages.pop()!.text : undefined;
    if (reply) this.notes.add("The assistant's last message is no part of the question.");
    return { text: transcriptOf(messages), reply };
  }

  private itemsIn(name: string, value: unknown): string[] {
    if (Array.isArray(value))
      return (
        messagesIn(value)
          ?.slice(-1)
          .map(({ text }) => text) ?? value.map(textIn)
      );
    const text = textIn(value);
    return (this.listColumns.has(name) && listIn(text)) || [text];
  }

  private answersIn(name: string, value: unknown): string[] {
    return this.itemsIn(name, value)
      .flatMap((text) => {
        const final = FINAL_ANSWER.exec(text)?.[1];
        if (final) this.notes.add('An answer is what follows ####.');
        if (this.separator) return (final ?? text).split(this.separator);
        if (typeof value === 'string' && this.listColumns.has(name) && /[|;]/.test(text))
          this.notes.add(
            `Some cells of ${name} have | or ; in them. Each is one answer, unless you name a separator.`,
          );
        return final ?? text;
      })
      .map((text) => text.trim())
      .filter(Boolean);
  }

  private withOptions(row: Row, { question, answers }: Question, answerType: string): Question {
    const options = this.layout.options.flatMap((name) =>
      this.from(row, name, (value) => this.itemsIn(name, value)),
    );
    while (options.at(-1) === '') options.pop();
    if (options.length < 2 || options.length > LETTERS.length) return { question, answers };
    this.notes.add(`The options in ${some(this.layout.options)} follow each question, lettered.`);
    // MMLU and its kin give an index into a list.
    const isIndex = /number|bigint/.test(answerType) && this.layout.options.length === 1;
    if (isIndex && !options[Number(answers[0])])
      throw new BadCell(`the answer, ${answers[0]}, is not the number of an option, counted from 0`);
    if (isIndex) this.notes.add('A numeric answer counts the options from 0, so 0 is A.');
    return {
      question: [question, ...options.map((option, at) => `${LETTERS[at]}. ${option}`)].join('\n'),
      answers: isIndex ? [LETTERS[Number(answers[0])]] : answers,
    };
  }
}

export function checkTaskSize(path: string, questions: readonly Question[]): void {
  const characters = sum(questions.map(({ question, answers }) => question.length + answers.join().length));
  if (characters > MOST_BYTES || new TextEncoder().encode(JSON.stringify(questions)).length > MOST_BYTES)
    throw new Refusal(`${path}: its questions and answers are past the limit of 70 MB. Split it.`);
}

export function understand(table: Table, choices: TaskChoices): TaskReading {
  const { path, rows, columns } = table;
  const layout = layoutOf(table, choices);
  const reader = new RowReader(table, layout, choices.separator);
  const questions: Question[] = [];
  const faults = new Map<string, string[]>();
  for (const row of rows) {
    try {
      questions.push(reader.read(row));
    } catch (error) {
      if (!(error instanceof BadCell)) throw error;
      if (!choices.skipsFaults)
        throw new Refusal(`${path}, ${row.place}: ${error.message}. Mend it, or skip bad rows.`);
      (faults.get(error.message) ?? faults.set(error.message, []).get(error.message)!).push(row.place);
    }
  }
  const skipped = [...faults].map(([why, places]) => `Skipped ${some(places)}: ${why}.`);
  if (questions.length === 0) throw new Refusal(`${path}: no row could be read. ${skipped[0]}`);
  checkTaskSize(path, questions);

  const used = { question: [...reader.used.question], answers: [...reader.used.answers] };
  const unused = columns.filter(
    (name) => ![...used.question, ...used.answers, ...layout.options].includes(name),
  );
  const notes = [...table.notes, ...reader.notes, ...(unused.length ? [`Not read: ${some(unused)}.`] : [])];
  if (skipped.length)
    notes.push(
      `${rows.length - questions.length} of ${rows.length} rows could not be read.`,
      ...skipped.slice(0, 20),
    );
  return { questions, used, notes };
}

export const readTaskTable = (file: ModelFile, choices: TaskChoices): Promise<Table> =>
  readTable(file, { ...choices, recognise: recogniser(choices) });

export async function readTasks(
  file: ModelFile,
  choices: TaskChoices = {},
): Promise<TaskReading & { format: string }> {
  const table = await readTaskTable(file, choices);
  return { ...understand(table, choices), format: table.format };
}
