/** Multi2's data sets as JSON Lines. A row with a `reward` is a transition, and any other is a demonstration. */
import { z } from 'zod';
import { conform, numberedLines, parseJson, textFile, type OutputFile } from '../../io/folder';
import { Refusal } from '../../trace/refusal';
import { QUALITIES, type DataSet } from './dataSet';
import { FLAT, SYSTEM_1, SYSTEM_2 } from './workflow/episode';

/** Imported rows are stored in the run file's header, which has a limit of its own. */
const MOST_CHARACTERS = 20_000_000;

export function checkDataSize(path: string, characters: number): void {
  if (characters > MOST_CHARACTERS)
    throw new Refusal(`${path}: it takes the data set past the limit of 20 million characters.`);
}

const text = z.string().min(1, 'it is empty');
const demonstration = z.object({
  role: z.enum([SYSTEM_1, SYSTEM_2, FLAT]),
  goal: text,
  aim: z.string(),
  observation: z.string(),
  reply: z.string(),
});
const transition = demonstration.extend({
  quality: z.enum(QUALITIES).optional(),
  reward: z.number().min(-1e6).max(1e6),
  next: z.string().nullable(),
});
export const dataSetSchema: z.ZodType<DataSet> = z.object({
  demonstrations: z.array(demonstration),
  transitions: z.array(transition),
});

/** For what an environment showed. A planner's reward there is a sum of several, so it may pass a file's limit. */
export const shownDataSchema: z.ZodType<DataSet> = z.object({
  demonstrations: z.array(demonstration),
  transitions: z.array(transition.extend({ reward: z.number() })),
});

export function dataFiles(data: DataSet): OutputFile[] {
  return Object.entries(data)
    .filter(([, rows]) => rows.length > 0)
    .map(([kind, rows]) =>
      textFile(`${kind}.jsonl`, rows.map((row: object) => `${JSON.stringify(row)}\n`).join('')),
    );
}

export function parseDataSet(files: { path: string; text: string }[]): DataSet {
  const data: DataSet = { demonstrations: [], transitions: [] };
  let characters = 0;
  for (const { path, text } of files) {
    checkDataSize(path, (characters += text.length));
    const lines = numberedLines(path, text);
    if (lines.length === 0) throw new Refusal(`${path}: it has no rows.`);
    for (const { place, line } of lines) {
      const row = parseJson(place, line, z.looseObject({}));
      if ('reward' in row || 'next' in row) data.transitions.push(conform(place, row, transition));
      else data.demonstrations.push(conform(place, row, demonstration));
    }
  }
  return data;
}
