import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Papa from 'papaparse';
import { expect, test } from 'vitest';
import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { expectClose, fixture, scratch } from '../support/fixtures';

const rollouts = (name: string, ...flags: string[]) =>
  tessera(['rollouts', fixture('rollouts', name), ...flags]);

test('it says what a folder holds, and which estimators that cannot support and why', async () => {
  const { stdout, status } = await rollouts('trl');
  expect(status).toBe(0);
  expect(stdout).toContain('TRL’s logged completions: 16 rollouts in 4 groups, 4 with signal.');
  expect(stdout).toMatch(/rloo +yes\n +gigpo +no: .*each rollout is one reply/);
  expectRefusal(await rollouts('verl', '--estimator', 'mosaic'), 'cannot support mosaic', 'log-probability');
});

test('--json gives each group’s advantages, with none for an unscored rollout', async () => {
  const [first] = jsonLines(await rollouts('verl', '--json'));
  expect(first).toMatchObject({ step: 7, rewards: [null, 0.5, 0.375, 0.625] });
  expect(Object.keys(first.advantages)).toEqual(['broadcast', 'dr-grpo', 'rloo']);
  expect(first.advantages.rloo).toEqual([[null], [0], [-0.1875], [0.1875]]);
});

test('--csv has a row for each session, in which text is never a formula and numbers stay numbers', async () => {
  const { stdout } = await rollouts('chat.jsonl', '--csv', '--estimator', 'dr-grpo');
  const rows = Papa.parse<Record<string, string>>(stdout.trimEnd(), { header: true }).data;
  expect(rows).toHaveLength(17);
  expect(rows.slice(-2).map((row) => [row.reply, row['dr-grpo']])).toEqual([
    ["'=SUM(1,1)", '-0.25'],
    ["'@déjà vu", ''],
  ]);
});

test('our own exported trajectories give back the advantages that trained, subagents and all', async () => {
  const folder = scratch();
  const run = join(folder, 'fork.run');
  const settings = set({ 'credit.estimator': 'gigpo', 'rollout.tasks': 2, 'eval.tasks': 2 });
  jsonLines(
    await tessera([
      'train',
      'mosaic-fork',
      '--steps',
      '1',
      '--backend',
      'wasm',
      '--out',
      run,
      '--json',
      ...settings,
    ]),
  );
  jsonLines(await tessera(['export', run, '--to', folder, '--json']));
  const file = join(folder, 'trajectories.jsonl');
  expect(readFileSync(file, 'utf8')).toContain('subagent 2');
  const groups = jsonLines(await tessera(['rollouts', file, '--json', '--estimator', 'gigpo']));
  expectClose(
    groups.flatMap(({ advantages }) => advantages.gigpo.flat()),
    groups.flatMap(({ logged }) => logged.flat()),
    1e-9,
  );
});
