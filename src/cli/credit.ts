/** The command `credit`: advantages for groups from any trainer, with no model. */
import { stat } from 'node:fs/promises';
import { z } from 'zod';
import type { CreditGroup, CreditSession } from '../credit/estimator';
import { ESTIMATORS, type EstimatorName } from '../credit/estimators';
import { conform, parseJson } from '../io/folder';
import { readLines } from '../node/lines';
import { Refusal } from '../trace/refusal';
import { advantagesOf, creditTable } from './creditOutput';
import { estimatorFrom, type EstimatorOptions } from './estimatorOptions';
import { OUTPUT_CHARACTERS, write } from './output';

export interface CreditOptions extends EstimatorOptions {
  json?: boolean;
}

/** Squares of larger numbers would overflow in a standard deviation. */
const LARGEST = 1e100;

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
            role: z.string().optional().catch(undefined),
            tokens: z.int().nonnegative().optional().catch(undefined),
            gain: number.nullish().transform(absentAsUndefined),
            effect: number.nullish().transform(absentAsUndefined),
            // Only one estimator reads each, and a trainer's own field may have such a name.
            phi: number.optional().catch(undefined),
            value: number.optional().catch(undefined),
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
  phi: "needs, beside each gain, the right answer's log-probability at the session's start",
  state: 'compares sessions that start from the same state',
  effect: "needs each session's measured effect, and only the model that played it can measure that",
  value: "needs the reward that a critic expected at each session's start",
};

function checkNeeds(place: string, { rollouts }: CreditGroup, name: EstimatorName): void {
  const { needs } = ESTIMATORS[name];
  // Any session may lack a gain, since the one that answers does.
  if (!needs || needs === 'gain') return;
  const lacks = (session: CreditSession): boolean =>
    session[needs] === undefined && (needs !== 'phi' || session.gain !== undefined);
  rollouts.forEach(({ reward, sessions }, rollout) => {
    const lacking = reward === null ? -1 : sessions.findIndex(lacks);
    if (lacking >= 0) {
      const field = `rollouts.${rollout}.sessions.${lacking}.${needs}`;
      throw new Refusal(`${place}: ${field} is missing. ${name} ${WHY_NEEDED[needs]}.`);
    }
  });
}

export function checkedGroup(place: string, given: unknown, name: EstimatorName): CreditGroup {
  const group = conform(place, given, groupSchema);
  checkNeeds(place, group, name);
  return group;
}

async function* readGroups(
  path: string,
  name?: EstimatorName,
): AsyncGenerator<{ place: string; group: CreditGroup }> {
  let isEmpty = true;
  for await (const { place, line } of readLines(path)) {
    const group = parseJson(place, line, groupSchema);
    if (name) checkNeeds(place, group, name);
    isEmpty = false;
    yield { place, group };
  }
  if (isEmpty) throw new Refusal(`${path}: it has no groups.`);
}

export async function credit(path: string, options: CreditOptions): Promise<void> {
  const chosen = await estimatorFrom(options);
  if (!chosen) throw new Refusal('name an estimator with --estimator, or give your own with --plugin.');
  const { name, estimate } = chosen;

  // A file is checked whole first, so that a refusal never follows half of the results. A pipe can be read only once.
  const canReread = path !== '-' && (await stat(path).catch(() => undefined))?.isFile();
  if (canReread) for await (const checked of readGroups(path, name)) void checked;

  let output = '';
  for await (const { place, group } of readGroups(path, name)) {
    const credits = estimate(group);
    output += `${options.json ? JSON.stringify({ advantages: advantagesOf(group, credits) }) : creditTable(place, group, credits)}\n`;
    if (canReread && output.length < OUTPUT_CHARACTERS) continue;
    await write(output);
    output = '';
  }
  await write(output);
}
