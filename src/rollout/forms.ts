/**
 * Constrained decoding. A form lists the ways in which a reply can be well formed, and its guide tells the sampler
 * which tokens keep a reply within them. Forms are made from what tools and answers look like and from what the model
 * has read, never from a task's answer.
 */
import type { Guide } from '../engine/draft';
import { SEARCH } from '../worlds/search';
import type { Tool } from '../worlds/tools';
import type { AnswerKind } from '../worlds/world';
import { edgesOf, wordsIn } from './spans';

/** The rest of the reply is free. */
export const ANY_TEXT = { anyText: true } as const;

/** Where a stretch of free text closes. A small model would otherwise run on to its limit. */
const CLOSINGS = {
  /** At the end of its first line or, if it opens with a code fence, of that. */
  line: /^\s*(?:```[^]*```|(?!```)\S.*\n)/,
  quote: /["\n]/,
};

/** Literal text, a sequence, a choice, a quotation, or free text. Each literal is encoded alone, so it should start a word. */
export type Form =
  | string
  | Form[]
  | { oneOf: Form[] }
  | { spanOf: string[] }
  | { upTo: keyof typeof CLOSINGS }
  | typeof ANY_TEXT;

type Signature = Pick<Tool, 'name' | 'parameters' | 'options' | 'takesText'>;

export const oneOf = (forms: readonly Form[]): Form => ({ oneOf: [...forms] });

/** `item` from once to `most` times, with `separator` between. */
export function repeated(item: (isFirst: boolean) => Form, separator: string, most: number): Form {
  const more = (count: number): Form => (count ? oneOf(['', [separator, item(false), more(count - 1)]]) : '');
  return [item(true), more(most - 1)];
}

const wordFrom = (words: readonly string[], spaced: boolean): Form =>
  oneOf(words.map((word) => (spaced ? ` ${word}` : word)));

/** A value for each of a tool's parameters. `spaced` says whether a word has come before. */
export function argumentsForm({ parameters, options }: Signature, spaced: boolean): Form {
  return parameters.map((name, index) =>
    options?.[name] ? wordFrom(options[name], spaced || index > 0) : ANY_TEXT,
  );
}

/** `archive friend Ada`. With `quoted`, a search is for some words of those texts. */
export function commandForm(tools: readonly Signature[], quoted?: string[]): Form {
  const textFor = (name: string): Form => (quoted && name === SEARCH ? { spanOf: quoted } : { upTo: 'line' });
  return oneOf(
    tools.map((tool) =>
      tool.takesText ? [`${tool.name}:`, textFor(tool.name)] : [tool.name, argumentsForm(tool, true)],
    ),
  );
}

export function answerForm(kind: AnswerKind | undefined, spaced = false): Form {
  if (!kind || kind === 'phrase') return ANY_TEXT;
  return repeated((isFirst) => wordFrom(kind.words, spaced || !isFirst), '', kind.most);
}

/** A place in a form: the tokens that lead on from it, and whether the reply may end or is free from here. */
interface Place {
  next: [id: number, place: Place][];
  mayEnd?: boolean;
  isFree?: boolean;
  /** The text is free only until it matches `closing`. */
  until?: { closing: RegExp; after: Place };
}

const anyOf = (places: Place[]): Place => ({
  next: places.flatMap(({ next }) => next),
  mayEnd: places.some(({ mayEnd }) => mayEnd),
  isFree: places.some(({ isFree }) => isFree),
});

/** Built from the end backwards, so that all the choices at one point share what follows them. */
function placeOf(form: Form, after: Place, encode: (text: string) => number[]): Place {
  if (typeof form === 'string')
    return encode(form).reduceRight((rest: Place, id): Place => ({ next: [[id, rest]] }), after);
  if (Array.isArray(form)) return form.reduceRight((rest: Place, part) => placeOf(part, rest, encode), after);
  if ('anyText' in form) return { next: [], isFree: true };
  if ('upTo' in form) return { next: [], isFree: true, until: { closing: CLOSINGS[form.upTo], after } };
  if ('spanOf' in form) return anyOf(form.spanOf.flatMap((text) => spanStarts(text, after, encode)));
  return anyOf(form.oneOf.map((choice) => placeOf(choice, after, encode)));
}

/** Each place at which a quotation from `text` may begin. Like a word, it opens with a space. */
function spanStarts(text: string, after: Place, encode: (text: string) => number[]): Place[] {
  const starts: Place[] = [];
  let nextWord: Place = { next: [] };
  for (const word of wordsIn(text).reverse()) {
    const { begins, ends } = edgesOf(word);
    const from = (begin: number): Place =>
      anyOf([
        ...ends.flatMap((end) => (end > begin ? placeOf(` ${word.slice(begin, end)}`, after, encode) : [])),
        ...(nextWord.next.length ? [placeOf(` ${word.slice(begin)}`, nextWord, encode)] : []),
      ]);
    starts.push(...begins.map(from));
    nextWord = from(0);
  }
  return starts;
}

/** Without `decode`, free text never closes. */
export function guideFor(
  form: Form,
  encode: (text: string) => number[],
  stopIds: readonly number[],
  decode?: (ids: number[]) => string,
): Guide {
  const start = placeOf(form, { next: [], mayEnd: true }, encode);
  return (reply) => {
    // Choices that open alike are followed together.
    let places = [start];
    let written: number[] = [];
    for (const token of reply) {
      const free = places.find(({ isFree }) => isFree);
      if (free) {
        if (!free.until || !decode) return null;
        written.push(token);
        if (free.until.closing.test(decode(written))) [places, written] = [[free.until.after], []];
        continue;
      }
      places = [
        ...new Set(places.flatMap(({ next }) => next.flatMap(([id, place]) => (id === token ? place : [])))),
      ];
    }
    if (places.some(({ isFree }) => isFree)) return null;
    const ids = places.flatMap(({ next, mayEnd }) => [...next.map(([id]) => id), ...(mayEnd ? stopIds : [])]);
    return [...new Set(ids)].sort((a, b) => a - b);
  };
}
