export const JSON_HELP = 'print one JSON object a line, and nothing else, on standard output';

/** For a flag that may be given several times. */
export const repeated = (value: string, all: string[] = []): string[] => [...all, value];

export const numberIn = (text?: string | number): number | undefined =>
  text === undefined ? undefined : Number(String(text).trim() || NaN);
