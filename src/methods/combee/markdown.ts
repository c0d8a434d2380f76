/** A playbook as Markdown: a list, with each line's counts in a comment that viewers do not show. */
import { Refusal } from '../../trace/refusal';
import type { Line } from './playbook';
import { oneLine } from './workflow/replies';

export interface WrittenLine {
  text: string;
  counts?: Pick<Line, 'helpful' | 'harmful'>;
}

const MOST_BYTES = 2_000_000;

/** A line's last comment of counts. People type on after it. */
const COUNTS = /^(.*)<!-- helpful (\d{1,9}), harmful (\d{1,9}) -->(.*)$/s;
const ITEM = /^\s*(?:[-*+•]|\d{1,9}[.)])(?:\s(.*))?$/s;
const HEADING_OR_RULE = /^\s*(#{1,6}(\s|$)|(-{3,}|={3,}|\*{3,})\s*$)/;

export function playbookMarkdown(lines: readonly Line[]): string {
  const items = lines.map(
    ({ text, helpful, harmful }) => `- ${text} <!-- helpful ${helpful}, harmful ${harmful} -->\n`,
  );
  return `# Playbook\n\n${items.join('')}`;
}

export function checkPlaybookSize(place: string, bytes: number): void {
  if (bytes > MOST_BYTES) throw new Refusal(`${place}: it is past the limit of 2 MB for a playbook.`);
}

/** Each list item is a line, and so is any other row, unless it is indented to go on with the last. Headings are left aside. */
export function readPlaybook(place: string, markdown: string): WrittenLine[] {
  checkPlaybookSize(place, markdown.length);
  if (markdown.includes('\0')) throw new Refusal(`${place}: it is not text. A playbook is a Markdown list.`);
  const blocks: string[][] = [[]];
  for (const row of markdown.split(/\r\n|\r|\n/)) {
    const item = ITEM.exec(row);
    if (!row.trim() || HEADING_OR_RULE.test(row)) blocks.push([]);
    else if (item) blocks.push([item[1] ?? '']);
    else if (/^\s/.test(row)) blocks.at(-1)!.push(row);
    else blocks.push([row]);
  }
  return blocks.flatMap((rows): WrittenLine[] => {
    const whole = oneLine(rows.join(' '));
    const [counted, before, helpful, harmful, after] = COUNTS.exec(whole) ?? [];
    const text = counted ? oneLine(`${before} ${after}`) : whole;
    if (!text) return [];
    return [{ text, ...(counted && { counts: { helpful: Number(helpful), harmful: Number(harmful) } }) }];
  });
}
