/** Reading a question that a person typed. */
import { Refusal } from '../trace/refusal';

const plain = (word: string): string => word.toLowerCase().replace(/our$/, 'or');
const wordsOf = (text: string): string[] => text.match(/[\p{L}\d]+/gu) ?? [];

/** They add nothing to what a toy world's question asks. */
const FILLERS = (
  'a an the of and or s is are was be do does has have who whom what which how that one me i you please tell find ' +
  'give say know can could would name called number digit among these out person age ages old than biggest greatest ' +
  'highest make craft get minecraft'
).split(' ');

/** Refuses a question that was understood only by leaving out some of its words. */
export function checkAllRead(typed: string, understood: string): void {
  const known = new Set([...FILLERS, ...wordsOf(understood).map(plain)]);
  const stray = wordsOf(typed).find((word) => !known.has(plain(word)));
  if (stray)
    throw new Refusal(`this world does not know "${stray}". Without it the question is "${understood}"`);
}

/** The words of `vocabulary` that a text has, in the text's order and the vocabulary's spelling. */
export function wordsIn(text: string, vocabulary: readonly string[]): string[] {
  return wordsOf(text).flatMap((word) => vocabulary.find((known) => plain(known) === plain(word)) ?? []);
}

export function areDistinct(words: string[], least: number, most: number): boolean {
  return words.length >= least && words.length <= most && new Set(words).size === words.length;
}

export function notUnderstood(needed: string, example: string): Refusal {
  return new Refusal(`this world can answer only a question that has ${needed}, such as "${example}"`);
}

export const DIGITS = [...'123456789'];
