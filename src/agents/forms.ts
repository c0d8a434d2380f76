/**
 * Constrained decoding. A form lists the ways in which a reply can be well formed, and its guide tells the sampler
 * which tokens keep a reply within them. Forms are made from what tools and answers look like, never from a task.
 */
import type { Guide } from '../engine/sampler';
import type { Tool } from '../worlds/tools';
import type { AnswerKind } from '../worlds/world';

/** The rest of the reply is free. */
export const ANY_TEXT = { anyText: true } as const;

/** Literal text, a sequence, a choice, or free text. Each literal is encoded alone, so it should start a word. */
export type Form = string | Form[] | { oneOf: Form[] } | typeof ANY_TEXT;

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
  return oneOf(tools.map((tool) => [tool.name + (tool.takesText ? ':' : ''), argumentsForm(tool, true)]));
}

export function answerForm(kind: AnswerKind | undefined, spaced = false): Form {
  return kind ? repeated((isFirst) => wordFrom(kind.words, spaced || !isFirst), '', kind.most) : ANY_TEXT;
}

/** A chat model wants to open with "The", which is also how "Theo" starts. After a lead-in it turns to the answer. */
export const ledAnswerForm = (kind?: AnswerKind): Form => ['Answer:', answerForm(kind, true)];

/** A place in a form: the tokens that lead on from it, and whether the reply may end or is free from here. */
interface Place {
  next: [id: number, place: Place][];
  mayEnd?: boolean;
  isFree?: boolean;
}

/** Built from the end backwards, so that all the choices at one point share what follows them. */
function placeOf(form: Form, after: Place, encode: (text: string) => number[]): Place {
  if (typeof form === 'string')
    return encode(form).reduceRight((rest: Place, id): Place => ({ next: [[id, rest]] }), after);
  if (Array.isArray(form)) return form.reduceRight((rest: Place, part) => placeOf(part, rest, encode), after);
  if ('anyText' in form) return { next: [], isFree: true };
  const choices = form.oneOf.map((choice) => placeOf(choice, after, encode));
  return {
    next: choices.flatMap(({ next }) => next),
    mayEnd: choices.some(({ mayEnd }) => mayEnd),
    isFree: choices.some(({ isFree }) => isFree),
  };
}

export function guideFor(form: Form, encode: (text: string) => number[], stopIds: readonly number[]): Guide {
  const start = placeOf(form, { next: [], mayEnd: true }, encode);
  return (reply) => {
    // Choices that open alike are followed together.
    let places = [start];
    for (const token of reply) {
      if (places.some(({ isFree }) => isFree)) return null;
      places = [
        ...new Set(places.flatMap(({ next }) => next.flatMap(([id, place]) => (id === token ? place : [])))),
      ];
    }
    if (places.some(({ isFree }) => isFree)) return null;
    const ids = places.flatMap(({ next, mayEnd }) => [...next.map(([id]) => id), ...(mayEnd ? stopIds : [])]);
    return [...new Set(ids)].sort((a, b) => a - b);
  };
}
