/** The xlsx library gives a cell's stored value, which is not always what was typed: 7 for 007, and nothing for #N/A. */
import { BadCell } from './cells';

/** Excel keeps no more, and stores noise beyond them. */
const DIGITS = 15;
const DAY_SECONDS = 86_400;
/** It marks a fault on its way through the library. It is a noncharacter, so no user's text has it. */
const FAULT = '\ufdd0';

/** Those of Excel's own formats that matter here. */
const BUILT_IN: Record<string, string> = {
  9: '0%',
  10: '0.00%',
  18: 'h:mm',
  19: 'h:mm:ss',
  20: 'h:mm',
  21: 'h:mm:ss',
  46: '[h]:mm:ss',
};

/** A cell that is not empty: its attributes, and what is inside it. */
const CELL =
  /<((?:\w+:)?)c (?=([^<>]*))\2(?<!\/)>((?:<(?:\w+:)?f\b[^<>]*>(?:[^<]*<\/(?:\w+:)?f>)?)?)(?:<\1v>([^<]*)<\/\1v>|<\1v ?\/>)?<\/\1c>/g;

type Show = (value: number) => string;

export const withoutNoise = (value: number): number => Number(value.toPrecision(DIGITS));

export const attributeOf = (tag: string, name: string): string | undefined =>
  tag.split(` ${name}="`, 2)[1]?.split('"', 1)[0];

function clock(days: number, hasSeconds: boolean): string {
  const seconds = Math.round(days * DAY_SECONDS);
  const rest = [Math.floor(seconds / 60) % 60, ...(hasSeconds || seconds % 60 ? [seconds % 60] : [])];
  return [Math.floor(seconds / 3600), ...rest.map((part) => String(part).padStart(2, '0'))].join(':');
}

/** No format rounds a value here, since the digits that it hides were typed too. */
function showFor(format: string): Show | undefined {
  if (/^00+$/.test(format))
    return (value) =>
      String(withoutNoise(value)).replace(/\d+/, (whole) => whole.padStart(format.length, '0'));
  if (/^[#0,.]+(\\? )?%(;|$)/.test(format)) return (value) => `${withoutNoise(100 * value)}%`;
  if (/^(\[\$[^\]]*\])?\[?hh?\]?:mm/i.test(format)) return (value) => clock(value, /:ss/i.test(format));
  return undefined;
}

/** By the number of a cell's style. */
export function showsIn(styles: string): (Show | undefined)[] {
  const formats = { ...BUILT_IN };
  for (const [tag] of styles.matchAll(/<(?:\w+:)?numFmt [^<>]*/g))
    formats[Number(attributeOf(tag, 'numFmtId'))] = attributeOf(tag, 'formatCode') ?? '';
  const ofCells = styles.split(/<\/?(?:\w+:)?cellXfs\b/)[1] ?? '';
  return [...ofCells.matchAll(/<(?:\w+:)?xf\b[^<>]*/g)].map(([tag]) =>
    showFor(formats[Number(attributeOf(tag, 'numFmtId'))] ?? ''),
  );
}

/** A sheet's XML, with text in place of each cell that the library would change or lose. */
export function withShownCells(sheet: string, shows: (Show | undefined)[]): string {
  if (!shows.some(Boolean) && !/ t="e"|[<:]f[ >]/.test(sheet)) return sheet;
  return sheet.replace(CELL, (cell, prefix: string, attributes: string, formula: string, stored?: string) => {
    const [place, type = 'n', style] = ['r', 't', 's'].map((name) => attributeOf(` ${attributes}`, name));
    const asText = (text: string): string =>
      `<${prefix}c r="${place}" t="str"><${prefix}v>${text}</${prefix}v></${prefix}c>`;
    if (type === 'e') return asText(`${FAULT}is the error ${stored}`);
    if (type !== 'n') return cell;
    if (!stored)
      return formula
        ? asText(`${FAULT}is a formula with no result, so save the file from a spreadsheet`)
        : cell;
    const show = shows[Number(style)];
    return show ? asText(show(Number(stored))) : cell;
  });
}

/** A cell as the library gives it. Its times fall a millisecond short. */
export function shownCell(cell: unknown): unknown {
  if (cell instanceof Date) return new Date(1000 * Math.round(cell.getTime() / 1000));
  return typeof cell === 'string' && cell[0] === FAULT ? new BadCell(cell.slice(1)) : cell;
}
