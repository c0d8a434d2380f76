/** Finding, in what has been read, the words that lead to a document or state a fact. */
import { edgesOf, spanIn, wordsIn } from '../../rollout/spans';
import { termsIn } from '../../worlds/own/bm25';

export interface Mention {
  title: string;
  text: string;
  /** The share of the title's words that it has. */
  share: number;
}

const POSSESSIVE = /['’]s\W*$/i;
const isName = (word: string): boolean => /^\W*[\p{Lu}\p{Lo}]/u.test(word);

/** The longest stretches of words that each pass. */
function stretchesOf(text: string, passes: (word: string) => boolean): string[][] {
  const stretches: string[][] = [[]];
  for (const word of wordsIn(text)) {
    if (passes(word)) stretches.at(-1)!.push(word);
    else stretches.push([]);
  }
  return stretches.filter((words) => words.length > 0);
}

/** Some words as a quotation, without the marks around them. */
export function quotation(words: string[]): string {
  const first = words.findIndex((word) => edgesOf(word).begins.length > 0);
  if (first < 0) return '';
  const text = words.slice(first).join(' ').slice(edgesOf(words[first]).begins[0]);
  return text.replace(/[^\p{L}\p{M}\p{N}]+$/u, (tail) => (tail[0] === ')' && text.includes('(') ? ')' : ''));
}

/** The fullest first, and then in the order in which they were read. */
export function mentionsOf(titles: readonly string[], texts: readonly string[]): Mention[] {
  const inText = (text: string, title: string): Mention[] => {
    const terms = new Set(termsIn(title));
    const isPart = (word: string): boolean =>
      termsIn(word.replace(POSSESSIVE, '')).every((term) => terms.has(term));
    // A page's name, on the page or in a note, is apart from the words that follow it.
    const parts = text.split(title.includes(':') ? /\n|(?<=\]) / : /\n|(?<=[\]:]) /);
    return parts
      .flatMap((part) => stretchesOf(part, isPart))
      .map((words) => {
        const [from, to] = [
          words.findIndex(isName),
          words.findLastIndex((word) => isName(word) || /\d|\)/.test(word)),
        ];
        const whole = spanIn([words.join(' ')], title);
        const mention =
          whole ?? quotation(from < 0 ? words : words.slice(from, to + 1)).replace(POSSESSIVE, '');
        return { title, text: mention, share: new Set(termsIn(mention)).size / terms.size };
      });
  };
  return texts
    .flatMap((text) =>
      titles
        .flatMap((title) => inText(text, title))
        .sort((a, b) => text.indexOf(a.text) - text.indexOf(b.text)),
    )
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share);
}

/** After a title in brackets, and after a full stop that is not an initial's. */
const BETWEEN_SENTENCES = /(?<=\]|\S\S[.?!])\s+/;

/** A sentence's first word has a capital whatever it is, so alone it does not count. */
function namesInSentence(sentence: string): string[] {
  const [first, second = ''] = wordsIn(sentence);
  const opensPlainly = first !== undefined && !first.startsWith('[') && !isName(second);
  return (opensPlainly ? sentence.replace(first, '') : sentence)
    .split(/[,;] /)
    .flatMap((clause) => stretchesOf(clause, isName).map((words) => quotation(words.slice(0, 4))));
}

/** Whatever looks like a name, to search for by lot. */
export function namesIn(texts: readonly string[]): string[] {
  const names = texts.flatMap((text) => text.split(BETWEEN_SENTENCES)).flatMap(namesInSentence);
  return names.length ? [...new Set(names)] : [quotation(wordsIn(texts[0]).slice(0, 4))];
}

const OPENING_WORDS = 10;

/**
 * The first of `facts` that `text` holds or, failing that, how the text opens. A fact stands alone: a model that has
 * to quote the words before it learns to find it far more slowly.
 */
export const gistOf = (text: string, facts: readonly string[]): string =>
  facts.map((fact) => spanIn([text], fact)).find(Boolean) ?? quotation(wordsIn(text).slice(0, OPENING_WORDS));
