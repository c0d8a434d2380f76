import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { expectRefusal, jsonLines, tessera } from '../support/cli';
import { scratch } from '../support/fixtures';

function saved(name: string, text: string) {
  const path = join(scratch(), name);
  writeFileSync(path, text);
  return path;
}

test('tasks shows what was understood, with control characters made harmless', async () => {
  const path = saved(
    'quiz.csv',
    'Quiz\nQuestion;Answer;Level\n"Who\x1b[2J\nis it?";Bond;1\nWhere?;Paris;2\nWhere?;Paris;2\n',
  );
  const { status, stdout } = await tessera(['tasks', path]);
  expect(status).toBe(0);
  expect(stdout.split('\n').slice(0, 10)).toEqual([
    `${path}: 3 tasks in semicolon-separated text.`,
    'Question: Question. Answer: Answer.',
    'Split: 1 to train on, and 1 held out.',
    'The answers suit --reward exact.',
    'Left out, as above the header in row 2: row 1.',
    'Not read: Level.',
    'Duplicate questions: 1, such as "Where?". Each is one task, on one side of the split.',
    '',
    '   1  Who [2J ⏎ is it?',
    '      → Bond',
  ]);
});

test('--json prints every task of JSON Lines named .json, and warns of duplicates across the split', async () => {
  const train = saved(
    'train.json',
    '{"prompt": "Who?", "target": "007"}\n{"prompt": "Half?", "target": "1,5"}\n',
  );
  const result = await tessera([
    'tasks',
    train,
    '--json',
    '--held-out',
    saved('test.csv', 'question,answer\nwho,x\n'),
  ]);
  expect(jsonLines(result)).toEqual([
    { question: 'Who?', answers: ['007'] },
    { question: 'Half?', answers: ['1,5'] },
    { question: 'who', answers: ['x'], isHeldOut: true },
  ]);
  expect(result.stderr).toContain('Duplicates across the split');
});

test('a bad row is refused by its number, or skipped by name', async () => {
  const path = saved('quiz.csv', 'a|b,q\n,r\n');
  const flags = ['tasks', path, '--no-header', '--question', '2', '--answer', '1', '--separator', '|'];
  expectRefusal(await tessera(flags), `${path}, row 2: column 1 is missing`);
  const result = await tessera([...flags, '--skip-bad-rows', '--json']);
  expect(jsonLines(result)).toEqual([{ question: 'q', answers: ['a', 'b'] }]);
  expect(result.stderr).toContain('Skipped row 2');
});

test('--try scores a reply', async () => {
  const path = saved('quiz.csv', 'question,answer\nq,1\nr,2.5\n');
  const flags = ['--reward', 'number:0.1', '--task', '2', '--try', 'About 2.45', '--json'];
  expect(jsonLines(await tessera(['tasks', path, ...flags]))).toEqual([
    { event: 'reward', reward: 1, success: true },
  ]);
});
