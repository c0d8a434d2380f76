import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeTogether } from '../../src/node/writing';
import { range } from '../../src/trace/statistics';
import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { chatModel, fixture, readJsonFile, scratch } from '../support/fixtures';
import { fileWith } from '../support/own';
import { rewritten } from '../support/runFiles';

/** An adapter of Pocket at step 2, and a playbook. */
const [ADAPTER, PLAYBOOK] = ['traces', 'combee'].map((name) => fixture(`format-1-${name}.run`));
const SMALL = set({ 'rollout.tasks': 1, 'rollout.groupSize': 2, 'eval.tasks': 2 });
const WASM = ['--backend', 'wasm', '--json'];

const exportTo = (to: string, run: string, ...flags: string[]) =>
  tessera(['export', run, '--to', to, '--json', ...flags]);
const namesIn = (folder: string) => readdirSync(folder).filter((name) => !name.startsWith('.'));

test("--force leaves nothing of another run's export, and removes no file of the user's", async () => {
  const [to, full] = [scratch(), join(scratch(), 'full.run')];
  jsonLines(await tessera(['train', 'flow-grpo', ...SMALL, ...WASM, '--steps', '0', '--out', full]));
  jsonLines(await exportTo(to, ADAPTER));
  mkdirSync(join(to, 'data'));
  writeFileSync(join(to, 'data/mine.csv'), 'mine');
  expectRefusal(await exportTo(to, full, '--only', 'model', '--force'), 'adapter', 'from another run');
  expectRefusal(await exportTo(to, PLAYBOOK, '--only', 'playbook'), 'from another run');

  expect((await exportTo(to, full, '--force')).stderr).toContain(': adapter, gguf, trajectories.jsonl.');
  expect(namesIn(to)).toEqual(['data', 'metrics.csv', 'model']);

  jsonLines(await exportTo(to, PLAYBOOK, '--force'));
  writeFileSync(join(to, 'playbook.md'), '- my own line');
  expectRefusal(await exportTo(to, full, '--force'), 'playbook.md', 'may be your own');
  expect(namesIn(to)).toEqual(['data', 'metrics.csv', 'playbook.md', 'trajectories.jsonl']);
});

test('parts of one run may be exported one by one, and those of an earlier step are named', async () => {
  const [to, run] = [scratch(), join(scratch(), 'a.run')];
  cpSync(ADAPTER, run);
  jsonLines(await exportTo(to, run, '--only', 'adapter'));
  expect(await exportTo(to, run, '--only', 'trajectories')).toMatchObject({ status: 0, stderr: '' });
  jsonLines(await tessera(['train', run, '--steps', '3', ...SMALL, ...WASM]));
  expect((await exportTo(to, run, '--only', 'metrics')).stderr).toContain(
    'from step 2: adapter, trajectories.jsonl.',
  );
});

test('an export that has no list is not mixed with, and the base model is never replaced', async () => {
  const to = scratch();
  cpSync(fixture('qwen3/adapter'), join(to, 'adapter'), { recursive: true });
  expectRefusal(await exportTo(to, PLAYBOOK, '--force'), 'adapter_config.json', 'Move it');
  cpSync(fixture('../../public/models/pocket'), join(to, 'model'), { recursive: true });
  expectRefusal(await exportTo(to, ADAPTER, '--force', '--model', join(to, 'model')), 'base model');
});

test('trajectories say which steps they lack', async () => {
  const run = join(scratch(), 'a.run');
  const thinned = rewritten(readFileSync(fixture('format-1-multi2.run')), (record) => {
    record.kept = record.kept.filter(({ step }) => step === 2);
  });
  writeFileSync(run, thinned);
  expect((await exportTo(scratch(), run, '--only', 'trajectories')).stderr).toBe(
    'The trajectories lack 3 of 4 steps, whose traces the run did not keep: 1, 3–4.\n',
  );
});

test('files that are written together are replaced together or not at all', async () => {
  const path = fileWith('a.txt', 'old');
  function* failing() {
    yield Buffer.from('half');
    throw new Error('no more');
  }
  const files = [
    { path, content: () => [Buffer.from('new')] },
    { path: `${path}2`, content: failing },
  ];
  await expect(writeTogether(files)).rejects.toThrow('no more');
  expect([readFileSync(path, 'utf8'), readdirSync(join(path, '..'))]).toEqual(['old', ['a.txt']]);
});

test("a warmed run exports its frozen roles' adapter, its answers and its scores", async () => {
  const lines = (row: (at: number) => object) =>
    range(8)
      .map((at) => JSON.stringify(row(at)))
      .join('\n');
  const tasks = fileWith(
    'q.jsonl',
    lines((at) => ({ question: `Say w${at}.`, answer: `w${at}` })),
  );
  const shown = fileWith(
    'd.jsonl',
    lines((at) => ({ question: `Say w${at}.`, replies: [`w${at}`] })),
  );
  const [run, early, to] = [join(scratch(), 'a.run'), scratch(), scratch()];
  const own = [
    '--model',
    chatModel(),
    '--tasks',
    tasks,
    '--demonstrations',
    shown,
    '--reward',
    'exact',
    ...SMALL,
    ...WASM,
  ];
  const warmUp = set({ 'warmup.steps': 2, 'warmup.tasks': 2, 'rollout.maxTokens': 4 });
  jsonLines(await tessera(['train', 'grpo', ...own, ...warmUp, '--steps', '1', '--out', run]));
  expect((await exportTo(early, run)).stderr).toContain(
    'no warm-up, and starts from weights that have had 1 of its 2',
  );
  expect(existsSync(join(early, 'adapter-frozen-roles'))).toBe(false);

  const last = jsonLines(await tessera(['train', run, '--steps', '2', ...WASM])).at(-1);
  expect((await exportTo(to, run)).stderr).toMatch(/^The TRL project lacks the reward exact[^\n]*\n$/);
  const weightsIn = (folder: string) => readFileSync(join(to, folder, 'adapter_model.safetensors'));
  expect(weightsIn('adapter-frozen-roles').equals(weightsIn('adapter'))).toBe(true);
  expect(readJsonFile(join(to, 'trl/settings.json')).grpo.max_steps).toBe(1);
  expect(readFileSync(join(to, 'answers.csv'), 'utf8').match(/Say w\d/g)).toHaveLength(last.tasks);
  const [heads, ...rows] = readFileSync(join(to, 'metrics.csv'), 'utf8')
    .split('\n')
    .map((row) => row.split(','));
  expect(['heldOutReward', 'heldOutF1', 'heldOutHigh'].map((name) => rows[2][heads.indexOf(name)])).toEqual(
    [last.reward, last.f1, last.interval[1]].map(String),
  );
});
