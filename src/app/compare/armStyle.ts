import type { CSSProperties } from 'react';

/** None is blue or orange, which mean advantage. A letter and a dash go with each, so colour is never alone. */
const COLOURS = ['ink', 'violet', 'teal', 'rose', 'olive'];
const DASHES = ['none', '7 4', '2 3'];

export function armName(index: number): string {
  return String.fromCharCode(65 + (index % 26)) + (index < 26 ? '' : Math.floor(index / 26));
}

export function armStyle(index: number): CSSProperties {
  const dashes = DASHES[index % DASHES.length];
  return { '--line': `var(--${COLOURS[index % COLOURS.length]})`, '--dashes': dashes } as CSSProperties;
}
