/** Where a quotation from a text may begin and end. The grammar and the demonstrations both go by this. */

const LETTERS = /[\p{L}\p{M}\p{N}]+/gu;
/** A word with more parts than this, such as an address on the web, is entered and left only at its first few. */
const MOST_PARTS = 6;

export const wordsIn = (text: string): string[] => text.split(/\s+/).filter(Boolean);

export const canQuote = (text: string): boolean => /[\p{L}\p{N}]/u.test(text);

/** In "(German-born)," a span may begin at "German" or "born", and end after either or after the bracket. */
export function edgesOf(word: string): Record<'begins' | 'ends', number[]> {
  const parts = [...word.matchAll(LETTERS)].slice(0, MOST_PARTS);
  const closers = [...word.matchAll(/[)!?%+#]/g)].slice(0, MOST_PARTS);
  return {
    begins: [...(/^[-−$€£]\d/.test(word) ? [0] : []), ...parts.map(({ index }) => index)],
    ends: [...parts, ...closers].map(({ 0: part, index }) => index + part.length),
  };
}

/** `wanted` as the first of these texts to hold it spells it, whatever the case. */
export function spanIn(texts: readonly string[], wanted: string): string | undefined {
  const core = wordsIn(wanted)
    .join(' ')
    .replace(/^["'“]+|["'”.,;:]+$/g, '');
  if (!canQuote(core)) return undefined;
  const escaped = core.replace(/[.*+?^${}()|[\]\\]/g, '\\$&');
  const pattern = new RegExp(`(?<![\\p{L}\\p{M}\\p{N}])${escaped}(?![\\p{L}\\p{M}\\p{N}])`, 'iu');
  return texts.map((text) => pattern.exec(wordsIn(text).join(' '))?.[0]).find(Boolean);
}
