/**
 * A tutor for a training task whose answer and supporting documents are known. It shows only what a model could do
 * from its prompt: it searches for words that it has read, and it answers only with what it has found.
 */
import { answerRequest, VERDICTS } from '../../rollout/answers';
import { spanIn } from '../../rollout/spans';
import { readBy } from '../../rollout/toolUse';
import { Random, type RandomKey } from '../../trace/random';
import { toolCallsOf, type Task } from '../../trace/records';
import { missingTitles, showsTitle } from '../../worlds/own/evidence';
import { SEARCH } from '../../worlds/search';
import type { Cue, Move, Tutor } from './demonstration';
import { mentionsOf, namesIn } from './mentions';

export interface Style {
  /** The chance of a poor search, where there is a turn to spare. It is not imitated, and the recovery from it is. */
  slips: number;
  /** Without it, what is imitated of a search is its form, around a name drawn by lot. */
  teachesStrategy: boolean;
}

const MENTIONS_TRIED = 3;
const NOT_FOUND = 'not found';

export const answersOf = ({ answer, answers = [answer] }: Task): string[] => answers;

/** A right answer as these texts spell it, or as a verdict. */
export const answerAmong = (task: Task, texts: readonly string[]): string | undefined =>
  answersOf(task)
    .map((answer) => VERDICTS.find((each) => each === answer.toLowerCase()) ?? spanIn(texts, answer))
    .find(Boolean);

/** One turn of a demonstration, with what a tutor knows at that point. */
export class TutoredTurn {
  readonly random: Random;
  /** The supporting titles that no result has shown yet. */
  readonly missing: string[];

  constructor(
    readonly task: Task,
    private readonly style: Style,
    readonly cue: Cue,
    key: RandomKey,
  ) {
    this.random = new Random([...key, cue.session.path, cue.session.turns.length]);
    this.missing = missingTitles(task, cue.trajectory);
  }

  /** For each of `titles` that some words of `texts` lead to, those words. */
  async leads(texts: readonly string[], titles = this.missing): Promise<string[]> {
    const search = this.cue.setting.tools.find(({ name }) => name === SEARCH);
    const [found, tried] = [new Map<string, string>(), [] as string[]];
    for (const { title, text } of search ? mentionsOf(titles, texts) : []) {
      if (found.has(title) || tried.filter((each) => each === title).length === MENTIONS_TRIED) continue;
      tried.push(title);
      if (showsTitle(await search!.run([text]), title)) found.set(title, text);
    }
    return [...found.values()];
  }

  search(lead: string, texts: readonly string[], write: (query: string) => string): Move {
    const { random, style, missing, cue } = this;
    const hasTurnToSpare = toolCallsOf(cue.trajectory).length + missing.length < cue.setting.maxTurns;
    const byLot = write(random.pick(namesIn(texts)));
    const slips = hasTurnToSpare && random.uniform() < style.slips;
    const text = slips ? byLot : write(lead);
    return { text, taught: style.teachesStrategy ? (slips ? null : text) : byLot };
  }

  /** An answer that was not found would teach the model to make one up. */
  answer(read: readonly string[]): Move {
    const { task, cue } = this;
    const found = answerAmong(task, [task.question, ...read]);
    const { write } = answerRequest(cue.setting);
    const isShown = found !== undefined || (!cue.setting.spans && this.missing.length === 0);
    return isShown ? { text: write(found ?? task.answer) } : { text: write(NOT_FOUND), taught: null };
  }

  /** For one context that searches and answers. `instead` may do something else with the leads. */
  async searchOrAnswer(instead?: (leads: string[]) => Move | false): Promise<Move> {
    const { session, prompt, setting } = this.cue;
    const read = readBy(session);
    const texts = [setting.question, ...read];
    const leads = prompt.lead === undefined ? await this.leads(texts) : [];
    if (leads.length === 0) return this.answer(read);
    return instead?.(leads) || this.search(leads[0], texts, (query) => `${SEARCH}: ${query}`);
  }

  /** The right answers that have to be found, since the question does not offer them. */
  facts(): string[] {
    return answersOf(this.task).filter((answer) => !spanIn([this.task.question, ...VERDICTS], answer));
  }
}

export function tutorFromPassages(
  task: Task,
  style: Style,
  key: RandomKey,
  move = (turn: TutoredTurn): Move | Promise<Move> => turn.searchOrAnswer(),
): Tutor {
  return (cue) =>
    cue.setting.tools.length === 0 ? { text: task.answer } : move(new TutoredTurn(task, style, cue, key));
}
