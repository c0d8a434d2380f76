/** From a trainer's files to groups of rollouts. */
import type { ModelFile } from '../../models/folder';
import { Refusal } from '../../trace/refusal';
import { mean, range, sum } from '../../trace/statistics';
import { BadCell } from '../tables/cells';
import { readTable } from '../tables/read';
import { checkRowCount, MOST_FILE_BYTES, some, type Table } from '../tables/table';
import { formatWith, withUsualNames, type Format, type Reader } from './formats';
import { numberIn } from './numbers';
import { MOST_LOG_FILES, type Log, type LoggedGroup, type LoggedRollout } from './rollouts';

/** Each estimator is worked out while the page waits. */
const MOST_SESSIONS = 4096;

/** The rewards were 32-bit numbers. */
const ROUNDING = 1e-3;

/** A prompt that was drawn twice in a step shows as a group of twice the usual size, in which each half adds up to 0. */
function splitRepeats(groups: LoggedGroup[]): LoggedGroup[] {
  const size = groups.reduce((least, { rollouts }) => Math.min(least, rollouts.length), Infinity);
  if (size < 2) return groups;
  const isCentred = ({ rollouts }: LoggedGroup): boolean =>
    Math.abs(mean(rollouts.map(({ logged }) => logged?.[0] ?? 0))) < ROUNDING;
  return groups.flatMap((group) => {
    if (group.rollouts.length % size) return group;
    const parts = range(group.rollouts.length / size).map((at) => ({
      ...group,
      rollouts: group.rollouts.slice(at * size, (at + 1) * size),
    }));
    return parts.every(isCentred) ? parts : group;
  });
}

function formatOf({ path, columns, rows }: Table): Format {
  const broken = rows.find(({ fault }) => fault);
  if (broken) throw new Refusal(`${path}, ${broken.place}: ${broken.fault}.`);
  const format = formatWith(columns);
  if (!format)
    throw new Refusal(
      `${path}: its columns are ${some(columns)}. Rollouts need verl's input, output and score, ` +
        "or TRL's prompt, completion and advantage, or messages and reward.",
    );
  return format;
}

function groupsIn({ path, rows }: Table, format: Format, read: Reader, notes: Set<string>): LoggedGroup[] {
  const groups = new Map<string, LoggedGroup>();
  const begun = new Map<string, LoggedRollout>();
  const fileName = path.split(/[/\\]/).at(-1);
  let place = rows[0].place;
  try {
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
      const added = { ...rollout, place: `${fileName}, ${place}` };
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
    ({ rollouts }) => sum(rollouts.map(({ sessions }) => sessions.length || 1)) > MOST_SESSIONS,
  );
  if (huge)
    throw new Refusal(`${huge.rollouts[0].place}: its group is past the limit of ${MOST_SESSIONS} sessions.`);
  return found;
}

/** Trainers write a file for each step. No group spans two files. */
export async function readLog(name: string, files: ModelFile[]): Promise<Log> {
  if (files.length === 0) throw new Refusal(`${name}: it has no files.`);
  if (files.length > MOST_LOG_FILES)
    throw new Refusal(`${name}: it is past the limit of 100,000 files. Open fewer steps.`);
  if (sum(files.map(({ size }) => size)) > MOST_FILE_BYTES)
    throw new Refusal(`${name}: it is past the limit of 128 MiB. Open fewer steps.`);
  const notes = new Set<string>();
  const alike = new Map<string, { format: Format; tables: Table[] }>();
  let rows = 0;
  for (const file of files.toSorted((a, b) => a.path.localeCompare(b.path, 'en', { numeric: true }))) {
    const table = withUsualNames(
      await readTable(file, { recognise: (names) => (formatWith(names) ? 2 : 0) }),
    );
    checkRowCount(name, (rows += table.rows.length));
    for (const note of table.notes) notes.add(note);
    const [format, key] = [formatOf(table), JSON.stringify(table.columns)];
    if (!alike.get(key)?.tables.push(table)) alike.set(key, { format, tables: [table] });
  }
  const found = [...alike.values()].flatMap(({ format, tables }) => {
    const read = format.reader(tables, notes);
    return tables.flatMap((table) => groupsIn(table, format, read, notes));
  });
  // Files with other columns were read apart.
  const groups = found.toSorted((a, b) => (a.step ?? 0) - (b.step ?? 0));
  const formats = new Set([...alike.values()].map(({ format }) => format.name));
  if (groups.every(({ rollouts }) => rollouts.length === 1))
    notes.add(
      'Every group has one rollout, so there is nothing to compare it with. This may be a validation dump.',
    );
  return { name, format: [...formats].join(' and '), groups, notes: [...notes] };
}
