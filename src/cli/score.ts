import { z } from 'zod';
import { checkIds } from '../engine/budget';
import { wholeSequence } from '../engine/scorer';
import { numberedLines, parseJson } from '../io/folder';
import { loadAdapter } from '../models/adapter';
import type { Model } from '../models/model';
import { withBits, type Bits } from '../models/names';
import { openEngine, type DeviceOptions } from '../node/device';
import { diskFolder, readInput } from '../node/files';
import { locateModel } from '../node/locate';
import { withProgress } from '../node/progress';
import { naming, Refusal } from '../trace/refusal';
import { sum } from '../trace/statistics';

export interface ScoreOptions extends DeviceOptions {
  model: string;
  quantize?: string;
  adapter?: string;
}

const LINES_AT_ONCE = 32;
/** No token is this long, so a text beyond this many characters for each place in the context cannot fit. */
const LONGEST_TOKEN = 256;

const lineSchema = z
  .object({ ids: z.array(z.number()).optional(), text: z.string().optional() })
  .refine(({ ids, text }) => ids ?? text !== undefined, 'a line needs "ids" or "text"');

function idsOf({ ids, text = '' }: z.infer<typeof lineSchema>, { tokenizer, config }: Model): number[] {
  if (!ids && text.length > LONGEST_TOKEN * config.contextLength) {
    throw new Refusal(
      `${text.length} characters do not fit the model's context of ${config.contextLength} tokens.`,
    );
  }
  const found = ids ?? tokenizer.encode(text);
  checkIds(found, config.vocabulary, config.contextLength);
  return found;
}

function table(ids: number[], logprobs: number[], { tokenizer }: Model): string {
  const rows = ids.map((id, index) => {
    const logprob = index ? logprobs[index - 1].toFixed(4) : '';
    return `${String(id).padStart(7)} ${logprob.padStart(10)}   ${JSON.stringify(tokenizer.piece(id))}`;
  });
  return ['', '     id    logprob   token', ...rows, `  total ${sum(logprobs).toFixed(4).padStart(10)}`].join(
    '\n',
  );
}

/** Every line is checked before any is scored, so a refusal never follows half of the results. */
export async function score(path: string, options: ScoreOptions): Promise<void> {
  const lines = numberedLines(path, await readInput(path)).map(({ place, line }) => {
    return { place, parsed: parseJson(place, line, lineSchema) };
  });
  if (lines.length === 0) throw new Refusal(`${path}: it has no lines to score.`);
  const { model } = await locateModel(
    options.quantize ? withBits(options.model, Number(options.quantize) as Bits) : options.model,
  );
  const adapter =
    options.adapter === undefined ? undefined : await loadAdapter(diskFolder(options.adapter), model.config);
  const all: number[][] = [];
  for (const { place, parsed } of lines) all.push(await naming(place, () => idsOf(parsed, model)));

  const engine = await openEngine(options, model);
  const weights = adapter ? await engine.withAdapter(adapter) : engine.base;
  await withProgress('Scoring', all.length, async (progress) => {
    for (let first = 0; first < all.length; first += LINES_AT_ONCE) {
      const batch = all.slice(first, first + LINES_AT_ONCE);
      const results = await naming(model.path, () => engine.score(weights, batch.map(wholeSequence)));
      results.forEach((logprobs, index) => {
        const ids = batch[index];
        progress.print(options.json ? JSON.stringify({ ids, logprobs }) : table(ids, logprobs, model));
      });
      progress.update(first + batch.length);
    }
  });
}
