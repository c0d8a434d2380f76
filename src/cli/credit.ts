/** The command `credit`: advantages for groups from any trainer, with no model. */
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import type { Credit, CreditGroup, CreditParameters } from '../credit/estimator';
import { ESTIMATORS, type EstimatorName } from '../credit/estimators';
import { parseJson } from '../models/folder';
import { creditParameters } from '../run/method';
import { settingsFor } from '../run/recipes';
import { parseSetting } from '../run/settings';
import { Refusal } from '../trace/refusal';
import { readLines } from './lines';
import { settingsFromFlags } from './target';

export interface CreditOptions {
  estimator: string;
  set?: string[];
  json?: boolean;
}

/** Squares of larger numbers would overflow in a standard deviation. */
const LARGEST = 1e100;
const OUTPUT_CHARACTERS = 2 ** 16;

const number = z.number().min(-LARGEST).max(LARGEST);
const absentAsUndefined = <T>(value: T | null | undefined): T | undefined => value ?? undefined;
const groupSchema = z.object({
  rollouts: z
    .array(
      z.object({
        reward: number.nullable(),
        sessions: z.array(
          z.object({
            type: z.enum(['normal', 'compaction', 'subagent']),
            gain: number.nullish().transform(absentAsUndefined),
            effect: number.nullish().transform(absentAsUndefined),
            state: z
              .unknown()
              .optional()
              .transform((state) =>
                state === undefined || state === null ? undefined : JSON.stringify(state),
              ),
          }),
        ),
      }),
    )
    .min(1, 'a group needs at least one rollout'),
});

const WHY_NEEDED = {
  state: 'compares sessions that start from the same state',
  effect: "needs each session's measured effect, and only the model that played it can measure that",
};

function checkNeeds(place: string, { rollouts }: CreditGroup, name: EstimatorName): void {
  const { needs } = ESTIMATORS[name];
  // Any session may lack a gain, since the one that answers does.
  if (needs !== 'state' && needs !== 'effect') return;
  rollouts.forEach(({ reward, sessions }, rollout) => {
    const lacking = reward === null ? -1 : sessions.findIndex((session) => session[needs] === undefined);
    if (lacking >= 0) {
      const field = `rollouts.${rollout}.sessions.${lacking}.${needs}`;
      throw new Refusal(`${place}: ${field} is missing. ${name} ${WHY_NEEDED[needs]}.`);
    }
  });
}

async function* readGroups(
  path: string,
  name: EstimatorName,
): AsyncGenerator<{ place: string; group: CreditGroup }> {
  let isEmpty = true;
  for await (const { place, line } of readLines(path)) {
    const group = parseJson(place, line, groupSchema);
    checkNeeds(place, group, name);
    isEmpty = false;
    yield { place, group };
  }
  if (isEmpty) throw new Refusal(`${path}: it has no groups.`);
}

function parametersFor(name: EstimatorName, set?: string[]): CreditParameters {
  const given = settingsFromFlags({ set });
  const read = (ESTIMATORS[name].parameters ?? []).map((parameter) => `credit.${parameter}`);
  const unread = Object.keys(given).find((key) => !read.includes(key));
  if (unread)
    throw new Refusal(`${name} does not read ${unread}. It reads ${read.join(', ') || 'no settings'}.`);
  return creditParameters(settingsFor('mosaic-compact', true, given));
}

function table(place: string, { rollouts }: CreditGroup, credits: (Credit[] | null)[]): string {
  const rows = rollouts.map(({ reward }, index) => {
    const cells = credits[index]?.map(
      ({ advantage, guard }) => advantage.toFixed(4).padStart(8) + (guard ? '*' : ' '),
    );
    return `${String(index + 1).padStart(7)} ${String(reward ?? '–').padStart(8)}  ${cells?.join(' ') ?? ' unscored'}`.trimEnd();
  });
  const note = credits.flat().some((credit) => credit?.guard) ? ['* a guard set its gain term to 0'] : [];
  return [place, 'rollout   reward   advantage of each session', ...rows, ...note, ''].join('\n');
}

function jsonLine({ rollouts }: CreditGroup, credits: (Credit[] | null)[]): string {
  const advantages = rollouts.map(({ sessions }, rollout) =>
    sessions.map((_, session) => credits[rollout]?.[session].advantage ?? null),
  );
  return JSON.stringify({ advantages });
}

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, 'drain');
}

export async function credit(path: string, { estimator, set, json }: CreditOptions): Promise<void> {
  const name = parseSetting('credit.estimator', estimator)['credit.estimator']!;
  const parameters = parametersFor(name, set);

  // A file is checked whole first, so that a refusal never follows half of the results. A pipe can be read only once.
  const canReread = path !== '-' && (await stat(path).catch(() => undefined))?.isFile();
  if (canReread) for await (const checked of readGroups(path, name)) void checked;

  let output = '';
  for await (const { place, group } of readGroups(path, name)) {
    const credits = ESTIMATORS[name](group, parameters);
    output += `${json ? jsonLine(group, credits) : table(place, group, credits)}\n`;
    if (canReread && output.length < OUTPUT_CHARACTERS) continue;
    await write(output);
    output = '';
  }
  await write(output);
}
