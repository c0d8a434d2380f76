/** Ways to set a reply beside a right answer. Each gives from 0 to 1. */

/** What a reply marks as its answer, in the ways that prompts ask for. With no mark, all of it. */
export function markedAnswer(reply: string): string {
  const marks = [
    /<answer>(.*?)(?:<\/answer>|$)/gis,
    /\\boxed\{((?:[^{}]|\{[^{}]*\})*)\}/g,
    /(?:####|\banswer:\**)[ \t]*(\S.*)/gi,
  ];
  return (marks.flatMap((mark) => [...reply.matchAll(mark)].slice(-1))[0]?.[1] ?? reply).trim();
}

/**
 * As in SQuAD: lower case, with no punctuation and no articles. Unlike SQuAD it keeps what changes a number or a
 * formula, so 1.5 is not 15, −3 is not 3, and C++ is not C. An answer that would vanish, such as "A", stays whole.
 */
export function normalisedWords(text: string): string[] {
  const lower = text.normalize('NFKC').toLowerCase().replaceAll('−', '-').replace(/['’]/g, '');
  const words =
    lower.match(
      /\.?\d+(?:[.,:]\d+)*(?!\p{L})|\p{sc=Han}|[\p{L}\p{M}\d]+|[+=<>×÷^#]|-(?=\s?[.(]?\d)|(?<=[\d)]\s?)[*/](?=\s?[\d(])/gu,
    ) ?? [];
  const content = words.filter((word) => !/^(a|an|the)$/.test(word));
  return content.length ? content : words.length ? words : lower.split(/\s+/).filter(Boolean);
}

export const exact = (reply: string, answer: string): number =>
  Number(normalisedWords(reply).join(' ') === normalisedWords(answer).join(' '));

export function tokenF1(reply: string, answer: string): number {
  const [given, wanted] = [normalisedWords(reply), normalisedWords(answer)];
  const unmatched = [...wanted];
  const shared = given.filter(
    (word) => unmatched.includes(word) && unmatched.splice(unmatched.indexOf(word), 1),
  ).length;
  return shared && (2 * shared) / (given.length + wanted.length);
}

const NUMBER =
  /(?<![\d.,])(?:(?<!\w)-[$€£]?)?(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:[.,/]\d+)?|\.\d+)(?:e[+-]?\d+)?/gi;

/** A comma before exactly three digits parts thousands, and any other is a decimal comma. A slash makes a fraction. */
export function numbersIn(text: string): number[] {
  return (text.replaceAll('−', '-').match(NUMBER) ?? []).map((written) => {
    const unsigned = written.replace(/[$€£]/, '');
    const plain = /^-?[1-9]\d{0,2}(,\d{3})+(?!\d)/.test(unsigned)
      ? unsigned.replaceAll(',', '')
      : unsigned.replace(',', '.');
    const [top, bottom = 1] = plain.split('/').map(Number);
    return top / bottom;
  });
}

/** Only the reply's last number counts, so listing many does not help. A tolerance that ends in % is relative. */
export function nearNumber(reply: string, answer: string, tolerance: string): number {
  const [given, wanted] = [numbersIn(reply).at(-1), numbersIn(answer)[0]];
  const allowed = parseFloat(tolerance) * (tolerance.endsWith('%') ? Math.abs(wanted) / 100 : 1);
  // So that 0.31 is within 0.01 of 0.3, whatever their binary forms.
  const rounding = 2 * Number.EPSILON * Math.abs(wanted);
  return Number(given !== undefined && Math.abs(given - wanted) <= allowed + rounding);
}

/** By letter, from lines or runs such as "A. Paris" and "(B) Lyon". */
export function optionsIn(question: string): Map<string, string> {
  const pieces = question.split(/(?:^|\s)\(?([A-Z]|[a-z](?=\)))[.):]\s/);
  return new Map(
    pieces.flatMap((piece, at) => (at % 2 ? [[piece.toUpperCase(), pieces[at + 1].split('\n')[0]]] : [])),
  );
}

/** The one option that a text names, by its words or by its letter. A text that names two has chosen none. */
export function choiceIn(text: string, options: Map<string, string>): string | undefined {
  const alone = /^\W*([a-z])\W*$/i.exec(text)?.[1].toUpperCase();
  if (alone) return alone;
  const spelt = [...options].find(([, words]) => exact(text, words));
  if (spelt) return spelt[0];
  // "A" and "I" before a word are English.
  const letters = [
    ...text.matchAll(/(?<![\p{L}\d'’°])([A-Z])(?![\p{L}\d'’])(?!(?<=[AI]) (?!or\b|and\b|is\b)\p{Ll})/gu),
  ].map(([, letter]) => letter);
  const named = new Set(letters.filter((letter) => (options.size ? options.has(letter) : letter <= 'H')));
  const labelled = /^\W*([A-Z])[.):]\s+(.*)$/s.exec(text);
  if (labelled && exact(labelled[2], options.get(labelled[1]) ?? '')) return labelled[1];
  return named.size === 1 ? [...named][0] : undefined;
}

export function sameChoice(reply: string, answer: string, question: string): number {
  const options = optionsIn(question);
  const wanted = choiceIn(answer, options);
  return Number(wanted !== undefined && choiceIn(reply, options) === wanted);
}
