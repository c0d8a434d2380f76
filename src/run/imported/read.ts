/** From a trainer's files to groups of rollouts. */
import type { ModelFile } from '../../models/folder';
import { Refusal } from '../../trace/refusal';
import { sum } from '../../trace/statistics';
import { BadCell } from '../tables/cells';
import { readTable } from '../tables/read';
import { checkRowCount, MOST_FILE_BYTES, some, type Table } from '../tables/table';
import { formatWith } from './formats';
import { numberIn } from './numbers';
import type { Log, LoggedGroup, LoggedRollout } from './rollouts';

/** Each estimator is worked out while the page waits. */
const MOST_SESSIONS = 4096;

/** A prompt that was drawn twice in a step shows as a group of twice the usual size. */
function splitRepeats(groups: LoggedGroup[]): LoggedGroup[] {
  const size = groups.reduce((least, { rollouts }) => Math.min(least, rollouts.length), Infinity);
  if (size < 2 || groups.some(({ rollouts }) => rollouts.length % size)) return groups;
  return groups.flatMap((group) =>
    Array.from({ length: group.rollouts.length / size }, (_, at) => ({
      ...group,
      rollouts: group.rollouts.slice(at * size, (at + 1) * size),
    })),
  );
}

function groupsIn(table: Table, notes: Set<string>): Pick<Log, 'format' | 'groups'> {
  const { path, columns, rows } = table;
  const format = formatWith(columns);
  const broken = rows.find(({ fault }) => fault);
  if (broken) throw new Refusal(`${path}, ${broken.place}: ${broken.fault}.`);
  if (!format)
    throw new Refusal(
      `${path}: its columns are ${some(columns)}. Rollouts need verl's input, output and score, or TRL's prompt, completion and advantage, or messages and reward.`,
    );
  const groups = new Map<string, LoggedGroup>();
  const begun = new Map<string, LoggedRollout>();
  let place = rows[0].place;
  try {
    const read = format.reader(table, notes);
    for (const row of rows) {
      place = row.place;
      const { group, rolloutId, rollout, ...task } = read(row.cells);
      const step = numberIn(row.cells, 'step') ?? undefined;
      const key = `${step} ${group}`;
      const earlier = rolloutId === undefined ? undefined : begun.get(`${rolloutId} ${key}`);
      if (earlier) {
        earlier.messages.push(...rollout.messages);
        earlier.sessions.push(...rollout.sessions);
        earlier.reward = rollout.reward;
        notes.add('A rollout with several outputs has a session for each, and the score of its last.');
        continue;
      }
      const added = { ...rollout, place };
      if (rolloutId !== undefined) begun.set(`${rolloutId} ${key}`, added);
      (groups.get(key) ?? groups.set(key, { step, ...task, rollouts: [] }).get(key)!).rollouts.push(added);
    }
  } catch (error) {
    throw error instanceof BadCell
      ? new Refusal(`${path}, ${place}: ${error.message.replace(/^is /, 'a text is ')}.`)
      : error;
  }
  const found = format.isOrdered ? splitRepeats([...groups.values()]) : [...groups.values()];
  const huge = found.find(
    ({ rollouts }) =>
      rollouts.length + sum(rollouts.map(({ sessions }) => sessions.length)) > 2 * MOST_SESSIONS,
  );
  if (huge)
    throw new Refusal(
      `${path}, ${huge.rollouts[0].place}: its group is past the limit of ${MOST_SESSIONS} sessions.`,
    );
  return { format: format.name, groups: found };
}

/** Trainers write a file for each step. No group spans two files. */
export async function readLog(name: string, files: ModelFile[]): Promise<Log> {
  if (files.length === 0) throw new Refusal(`${name}: it has no files.`);
  if (sum(files.map(({ size }) => size)) > MOST_FILE_BYTES)
    throw new Refusal(`${name}: it is past the limit of 128 MiB. Open fewer steps.`);
  const [notes, formats, parts] = [new Set<string>(), new Set<string>(), [] as LoggedGroup[][]];
  let rows = 0;
  for (const file of files.toSorted((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }))) {
    const table = await readTable(file, { recognise: (names) => (formatWith(names) ? 2 : 0) });
    checkRowCount(name, (rows += table.rows.length));
    for (const note of table.notes) notes.add(note);
    const { format, groups } = groupsIn(table, notes);
    formats.add(format);
    parts.push(groups);
  }
  const groups = parts.flat();
  if (groups.every(({ rollouts }) => rollouts.length === 1))
    notes.add(
      'Every group has one rollout, so there is nothing to compare it with. This may be a validation dump.',
    );
  return { name, format: [...formats].join(' and '), groups, notes: [...notes] };
}
