/** From the bytes of a file as people save it to text with plain line ends. */
import { decoderFor, misencoded } from '../../models/folder';
import { Refusal } from '../../trace/refusal';

/** Without a byte-order mark, UTF-16 shows in the zero halves of its first characters. */
function decoderOf(bytes: Uint8Array): TextDecoder {
  const [first, second, third, fourth] = bytes;
  if (first && third && second === 0 && fourth === 0) return new TextDecoder('utf-16le', { fatal: true });
  if (second && fourth && first === 0 && third === 0) return new TextDecoder('utf-16be', { fatal: true });
  return decoderFor(bytes);
}

function asWindows(path: string, bytes: Uint8Array): string {
  const lenient = new TextDecoder().decode(bytes);
  const [sound, broken] = [/[^\0-\x7f\ufffd]/g, /\ufffd/g].map(
    (kind) => lenient.length - lenient.replace(kind, '').length,
  );
  // Windows-1252 is seldom valid UTF-8 by chance.
  if (sound > broken / 10) {
    const line = lenient.slice(0, lenient.indexOf('\ufffd')).split(/\r\n?|\n/).length;
    throw new Refusal(
      `${path}, line ${line}: it is not UTF-8, though other lines are. Save it all as UTF-8.`,
    );
  }
  // Unless it streams, Node 20 decodes this as Latin-1, which has no € or curly quotes.
  return new TextDecoder('windows-1252').decode(bytes, { stream: true });
}

export function textOf(path: string, bytes: Uint8Array): { text: string; isWindows: boolean } {
  const decoder = decoderOf(bytes);
  let text: string | undefined;
  try {
    text = decoder.decode(bytes);
  } catch {
    if (decoder.encoding !== 'utf-8') throw misencoded(path, decoder);
  }
  if (text === undefined && bytes.includes(0))
    throw new Refusal(`${path}: it is not text. Save it as UTF-8.`);
  // A mark in the middle is where two files were joined.
  const plain = (text ?? asWindows(path, bytes)).replace(/\r\n?/g, '\n').replaceAll('\n\ufeff', '\n');
  if (plain.includes('\0')) {
    const line = countLines(plain.slice(0, plain.indexOf('\0'))) + 1;
    throw new Refusal(`${path}, line ${line}: it has a NUL character, so it is not text. Save it as UTF-8.`);
  }
  return { text: plain, isWindows: text === undefined };
}

/** Without the code fence that comes with a file copied from a chat. Lines keep their numbers. */
export function unfenced(text: string): string {
  const opening = /^(\s*)```\w* *(?=\n)/.exec(text);
  return opening && text.trimEnd().endsWith('\n```')
    ? opening[1] + text.trimEnd().slice(opening[0].length, -3)
    : text;
}

/** Counts without making a list, and stops just past `most`, so that a file of nothing else is refused quickly. */
export function countIn(text: string, character: string, most = Infinity): number {
  let count = 0;
  for (let at = text.indexOf(character); at >= 0 && count <= most; at = text.indexOf(character, at + 1))
    count++;
  return count;
}

export const countLines = (text: string): number => countIn(text, '\n');
