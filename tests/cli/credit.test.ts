import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { numberedLines } from '../../src/io/folder';
import { readLines } from '../../src/node/lines';
import { range } from '../../src/trace/statistics';
import { expectRefusal, jsonLines, tessera } from '../support/cli';
import { expectClose, scratch } from '../support/fixtures';
import { groupOf } from '../support/groups';

function fileWith(content: string | Buffer) {
  const path = join(scratch(), 'groups.jsonl');
  writeFileSync(path, content);
  return path;
}

const WORKED = JSON.stringify(groupOf([1, 1, 1, 0], [1, 3, 3, 5]));
const credit = (content: string | Buffer, estimator: string, ...flags: string[]) =>
  tessera(['credit', fileWith(content), '--estimator', estimator, ...flags]);

test('it prints advantages by rollout and session, with nulls for an unscored rollout', async () => {
  const unscored = JSON.stringify(groupOf([1, null, 0], [1, 2, 1]));
  const [worked, second] = jsonLines(await credit(`${WORKED}\r\n\r\n${unscored}`, 'mosaic', '--json'));
  expect(worked.advantages.map(({ length }) => length)).toEqual([1, 3, 3, 5]);
  expectClose(
    worked.advantages.map((row) => row.at(-1)),
    [0.6928, 0.5196, 0.5196, -1.732],
    1e-4,
  );
  expect(second.advantages[1]).toEqual([null, null]);
});

test("--set changes the estimator's weights, and people get a table", async () => {
  const { stdout } = await credit(
    Buffer.from(`\ufeff${WORKED}`, 'utf16le'),
    'mosaic',
    '--set',
    'credit.rho=0',
  );
  expect(stdout).toMatch(/line 1\nrollout +reward.*\n +1 +1 +0\.5773\n/);
});

test('a state may be any JSON value', async () => {
  const rollouts = [
    [1, [2]],
    [0, [2]],
    [0, '[2]'],
  ].map(([reward, state]) => ({ reward, sessions: [{ type: 'normal', state }] }));
  const [{ advantages }] = jsonLines(await credit(JSON.stringify({ rollouts }), 'hgpo', '--json'));
  expectClose(advantages.flat(), [1, -1, 0], 1e-5);
});

test.each([
  ['{"rollouts":[{"reward":"1","sessions":[]}]}', 'rollouts.0.reward'],
  ['{"rollouts":[{"reward":1e999,"sessions":[]}]}', 'rollouts.0.reward'],
  ['{"rollouts":[{"sessions":[]}]}', 'rollouts.0.reward is missing'],
  [
    '{"rollouts":[{"reward":1,"sessions":[{"type":"normal"},{"type":"summary"}]}]}',
    'rollouts.0.sessions.1.type',
  ],
  ['{"rollouts":[{"reward":1,"sessions":[{"type":"normal","gain":"high"}]}]}', 'rollouts.0.sessions.0.gain'],
  ['{"rollouts":[]}', 'rollouts: a group needs at least one'],
  ['{"rollouts":[{"reward":NaN', 'not valid JSON'],
])('%s is refused by line and field, before any result', async (line, mention) => {
  expectRefusal(
    await credit(`${WORKED}\n\n${line}\n`, 'mosaic', '--json'),
    'groups.jsonl, line 3: ',
    mention,
  );
});

test('an estimator says what it lacks, and so do a wrong name, a stray setting and an empty file', async () => {
  expectRefusal(await credit(WORKED, 'gigpo'), 'line 1: rollouts.0.sessions.0.state is missing');
  expectRefusal(await credit(WORKED, 'measured'), 'sessions.0.effect is missing', 'only the model');
  const gained = '{"rollouts":[{"reward":1,"sessions":[{"type":"normal"},{"type":"normal","gain":1}]}]}';
  expectRefusal(await credit(gained, 'probe'), 'sessions.1.phi is missing', 'beside each gain');
  expectRefusal(await credit(WORKED, 'gae'), 'one of: broadcast, mosaic');
  expectRefusal(await credit(WORKED, 'rloo', '--set', 'credit.rho=1'), 'rloo does not read credit.rho');
  expectRefusal(await credit('\n', 'rloo'), 'it has no groups');
  expectRefusal(await credit('x'.repeat(2 ** 24 + 1), 'rloo'), 'line 1: it is longer than the limit');
});

test('100,000 groups go through a heap that could not hold their file', { tags: ['full'] }, async () => {
  const sessions = range(2).map((at) => ({ type: 'normal', gain: at, state: 'a state '.repeat(16) }));
  const line = `${JSON.stringify({ rollouts: [0, 1].map((reward) => ({ reward, sessions })) })}\n`;
  const heapMiB = 48;
  expect(100_000 * line.length).toBeGreaterThan(1.25 * heapMiB * 2 ** 20);
  const args = ['credit', fileWith(line.repeat(100_000)), '--estimator', 'mosaic', '--json'];
  const lines = jsonLines(await tessera(args, { NODE_OPTIONS: `--max-old-space-size=${heapMiB}` }));
  expect(lines).toHaveLength(100_000);
  expectClose(lines.at(-1).advantages.flat(), [-1.1, -0.9, 0.9, 1.1], 1e-4);
});

test('lines that are read in pieces are the lines of the whole text, wherever a piece ends', async () => {
  const path = fileWith('');
  const tail = fc.array(fc.constantFrom('\r', '\n', '\r\n', 'é', '😀', 'a'), { maxLength: 8 });
  await fc.assert(
    fc.asyncProperty(fc.nat(5), tail, async (short, parts) => {
      const text = 'x'.repeat(2 ** 16 - short) + parts.join('');
      writeFileSync(path, text);
      const found = [];
      for await (const { place, line } of readLines(path)) found.push({ place, line });
      expect(found).toEqual(numberedLines(path, text));
    }),
    { seed: 1, numRuns: 200 },
  );
});
