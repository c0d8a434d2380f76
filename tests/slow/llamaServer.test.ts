import { execFileSync, spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ChatServer } from '../../src/models/server';
import { range } from '../../src/trace/statistics';
import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { scratch } from '../support/fixtures';
import { serve } from '../support/servers';
import { python } from './python';
import { smallestFolder } from './smallest';

const KEY = 'a-key-for-this-test';

/** `LLAMA_SERVER` if it is set, and otherwise conda-forge's. */
function llamaServer() {
  const prefix = join(import.meta.dirname, '../../.cache/llama.cpp');
  const path = process.env.LLAMA_SERVER || join(prefix, 'bin/llama-server');
  if (!existsSync(path))
    execFileSync(
      'micromamba',
      ['create', '-y', '-q', '-p', prefix, '-c', 'conda-forge', 'llama.cpp=*=cpu*'],
      { stdio: 'inherit' },
    );
  return path;
}

/** Starts it on loopback with the smallest model, and returns its address. */
async function startServer() {
  const gguf = join(scratch(), 'model.gguf');
  python('make_gguf.py', [await smallestFolder(), gguf]);
  const { address: origin, close } = await serve(() => undefined);
  close();
  // With a thread for each core it spins against the trainer's.
  const options = `--host 127.0.0.1 --port ${new URL(origin).port} --api-key ${KEY} -c 4096 -np 2 -t 1`;
  const child = spawn(llamaServer(), ['-m', gguf, ...options.split(' ')], {
    stdio: 'ignore',
    env: { ...process.env, OMP_NUM_THREADS: '1' },
  });
  onTestFinished(() => void child.kill());
  await vi.waitUntil(
    () =>
      fetch(`${origin}/health`).then(
        ({ ok }) => ok,
        () => false,
      ),
    { timeout: 120_000, interval: 500 },
  );
  return `${origin}/v1`;
}

test('a real llama-server plays the frozen roles and the judge while the planner trains', async () => {
  const [address, run, to] = [await startServer(), join(scratch(), 'a.run'), scratch()];
  const ask = new ChatServer({ address, model: 'smol', key: KEY, maxTokens: 16 }).batch();
  expect((await ask('What is the capital of France?')).text).toContain('Paris');

  const settings = ['rollout.tasks=1', 'rollout.groupSize=4', 'rollout.maxTurns=1', 'eval.tasks=1'].flatMap(
    (each) => ['--set', each],
  );
  const flags = [
    'flow-grpo',
    '--steps',
    '2',
    ...settings,
    '--server',
    address,
    '--server-model',
    'smol',
    '--server-tokens',
    '8',
    '--json',
  ];
  expectRefusal(
    await tessera(['train', ...flags], { TESSERA_SERVER_KEY: 'another-key' }),
    '401',
    'Check the key',
  );
  const lines = jsonLines(
    await tessera(['train', ...flags, '--server-roles', 'executor,verifier,generator,judge', '--out', run], {
      TESSERA_SERVER_KEY: KEY,
    }),
  );
  expect(lines.filter(({ event }) => event === 'step')).toHaveLength(2);
  expect(readFileSync(run, 'latin1')).not.toContain(KEY);
  jsonLines(await tessera(['export', run, '--to', to, '--only', 'trajectories', '--json']));
  const { sessions } = JSON.parse(readFileSync(join(to, 'trajectories.jsonl'), 'utf8').split('\n')[0]);
  for (const { trained, ids, turns } of sessions)
    expect([ids.length > 0, turns[0].text.length > 0]).toEqual([trained, true]);
});

test.each(['combee-ace', 'combee-gepa'])(
  '%s runs on a real llama-server, which counts its tokens',
  async (recipe) => {
    const [address, tasks] = [await startServer(), join(scratch(), 'tasks.jsonl')];
    const rows = range(30).map((n) => ({
      question: `What is ${n} + 7? Reply with the number alone.`,
      answer: n + 7,
    }));
    writeFileSync(tasks, JSON.stringify(rows));
    const small = set({
      'combee.batch': 4,
      'combee.validationTasks': 4,
      'combee.context': 2048,
      'combee.replyTokens': 96,
      'eval.tasks': 4,
    });
    const server = ['--server', address, '--server-model', 'smol', '--server-tokens', '16'];
    const lines = jsonLines(
      await tessera(['train', recipe, '--steps', '2', '--tasks', tasks, ...small, ...server, '--json'], {
        TESSERA_SERVER_KEY: KEY,
      }),
    );
    const steps = lines.filter(({ event }) => event === 'step');
    expect(steps.map(({ unscored }) => unscored)).toEqual([0, 0]);
    // Each task is answered and reflected on.
    for (const { combee } of steps) expect(combee.spent.calls).toBeGreaterThanOrEqual(8);
    const { calls, serverTokens } = lines.at(-1).spent;
    expect(serverTokens / calls).toBeGreaterThan(30);
  },
);
