/**
 * Constrained decoding. A form lists the ways in which a reply can be well formed, and its guide tells the sampler
 * which tokens keep a reply within them. Forms are made from what tools and answers look like, never from a task.
 */
import type { Guide } from '../engine/sampler';
import type { Tool } from '../worlds/tools';
import type { AnswerKind } from '../worlds/world';

/** The rest of the reply is free. */
export const ANY_TEXT = { anyText: true } as const;

/** Where a stretch of free text closes. A small model would otherwise run on to its limit. */
const CLOSINGS = {
  /** At the end of its first line or, if it opens with a code fence, of that. */
  line: /^\s*(?:```[^]*```|(?!```)\S.*\n)/,
  quote: /["\n]/,
};

/** Literal text, a sequence, a choice, or free text. Each literal is encoded alone, so it should start a word. */
export type Form = string | Form[] | { oneOf: Form[] } | { upTo: keyof typeof CLOSINGS } | typeof ANY_TEXT;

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

/** `archive friend Ada` */
export function commandForm(tools: readonly Signature[]): Form {
  return oneOf(
    tools.map((tool) =>
      tool.takesText ? [`${tool.name}:`, { upTo: 'line' }] : [tool.name, argumentsForm(tool, true)],
    ),
  );
}

export function answerForm(kind: AnswerKind | undefined, spaced = false): Form {
  if (!kind || kind === 'phrase') return ANY_TEXT;
  return repeated((isFirst) => wordFrom(kind.words, spaced || !isFirst), '', kind.most);
}

export const PHRASE_LEAD = 'The answer is "';

/**
 * A chat model wants to open with "The", which is also how "Theo" starts. After a lead-in it turns to the answer.
 * Where the words are free it would still write a sentence, unless a quote has been opened for it.
 */
export const ledAnswerForm = (kind?: AnswerKind): Form =>
  kind === 'phrase' ? [PHRASE_LEAD, { upTo: 'quote' }] : ['Answer:', answerForm(kind, true)];

/** A place in a form: the tokens that lead on from it, and whether the reply may end or is free from here. */
interface Place {
  next: [id: number, place: Place][];
  mayEnd?: boolean;
  isFree?: boolean;
  /** The text is free only until it matches `closing`. */
  until?: { closing: RegExp; after: Place };
}

/** Built from the end backwards, so that all the choices at one point share what follows them. */
function placeOf(form: Form, after: Place, encode: (text: string) => number[]): Place {
  if (typeof form === 'string')
    return encode(form).reduceRight((rest: Place, id): Place => ({ next: [[id, rest]] }), after);
  if (Array.isArray(form)) return form.reduceRight((rest: Place, part) => placeOf(part, rest, encode), after);
  if ('anyText' in form) return { next: [], isFree: true };
  if ('upTo' in form) return { next: [], isFree: true, until: { closing: CLOSINGS[form.upTo], after } };
  const choices = form.oneOf.map((choice) => placeOf(choice, after, encode));
  return {
    next: choices.flatMap(({ next }) => next),
    mayEnd: choices.some(({ mayEnd }) => mayEnd),
    isFree: choices.some(({ isFree }) => isFree),
  };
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
