import { once } from 'node:events';

export const OUTPUT_CHARACTERS = 2 ** 16;

export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export async function writeLines<T>(
  items: readonly T[],
  lineOf: (item: T, at: number) => string,
): Promise<void> {
  let output = '';
  for (const [at, item] of items.entries()) {
    output += `${lineOf(item, at)}\n`;
    if (output.length < OUTPUT_CHARACTERS) continue;
    await write(output);
    output = '';
  }
  await write(output);
}

/** Users' text for a terminal, which would obey its control characters. */
export function oneLine(text: string, most = 160): string {
  const plain = text
    .slice(0, most)
    .replace(/\s*\n\s*/g, ' ⏎ ')
    .replace(/\p{Cc}/gu, ' ');
  return text.length > most ? `${plain}…` : plain;
}
