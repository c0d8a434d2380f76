/** Installs Tessera in an empty folder, as a user does. It needs an npm registry. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { AppPage } from '../../scripts/appPage';
import { launchChrome } from '../../scripts/chrome';
import { playToTheEnd } from '../support/page';

const ROOT = join(import.meta.dirname, '../..');
const folder = mkdtempSync(join(tmpdir(), 'tessera-package-'));
const repository = join(folder, 'repository');

const PROGRAM = `
import { credit, train, type StepEvent } from 'tessera';
import type { Plugin } from 'tessera/plugin';

export const plugin: Plugin = { reward: (answer) => answer.length < 9 };
const steps: StepEvent[] = [];
for await (const each of train('grpo', { steps: 1, settings: { 'eval.tasks': 4 } }))
  if (each.event === 'step') steps.push(each);
const rollouts = [1, 0].map((reward) => ({ reward, sessions: [{ type: 'normal' as const }] }));
console.log(JSON.stringify([steps.length, credit({ rollouts }, 'dr-grpo')]));
// @ts-expect-error The types are real ones.
export const wrong = () => train('grpo', { steps: 'two' });
`;

/** Without what Vitest and `npm test` add to the environment. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(NODE_ENV|VITEST.*|npm_config_local_prefix)$/.test(name)),
);

async function run(cwd: string, command: string, ...args: string[]) {
  return (await promisify(execFile)(command, args, { cwd, env })).stdout;
}

beforeAll(async () => {
  // The working tree, committed or not, as a fresh clone would have it.
  const listed = await run(ROOT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const name of listed.split('\0').filter((each) => each && existsSync(join(ROOT, each))))
    cpSync(join(ROOT, name), join(repository, name));
  await run(repository, 'git', 'init');
  await run(repository, 'git', 'add', '.');
  await run(
    repository,
    'git',
    '-c',
    'user.name=Test',
    '-c',
    'user.email=test@example.com',
    'commit',
    '-qm',
    'All',
  );
});
afterAll(() => rmSync(folder, { recursive: true }));

const SOURCES = {
  'npm pack': async () => join(repository, (await run(repository, 'npm', 'pack', '--silent')).trim()),
  'a git URL': async () => `git+${pathToFileURL(repository)}`,
};

test.each(Object.entries(SOURCES))(
  'from %s, the command, the app and the library train',
  async (name, source) => {
    const home = join(folder, name);
    mkdirSync(home);
    await run(home, 'npm', 'install', '--prefix', '.', '--no-audit', '--no-fund', await source());
    const command = join(home, 'node_modules/.bin/tessera');
    expect(existsSync(join(home, 'node_modules/vite'))).toBe(false);

    const lines = (await run(home, command, 'train', 'flow-grpo', '--steps', '2', '--json'))
      .trim()
      .split('\n');
    const events = lines.map((line) => JSON.parse(line)).map(({ event, step }) => `${event} ${step}`);
    expect(events).toEqual(['eval 0', 'step 1', 'step 2', 'eval 2']);

    const server = spawn(command, ['serve', '--port', '0', '--json'], {
      cwd: home,
      env,
      stdio: ['ignore', 'pipe', 2],
    });
    const browser = await launchChrome();
    onTestFinished(async () => {
      server.kill();
      await browser.close();
    });
    const [said] = await Promise.race([once(server.stdout!, 'data'), once(server, 'exit')]);
    const app = await AppPage.open(browser, JSON.parse(String(said)).address);
    await app.set({ Steps: 2 });
    await playToTheEnd(app);
    expect([await app.step(), app.errors]).toEqual([2, []]);

    writeFileSync(join(home, 'program.mts'), PROGRAM);
    const tsc = join(ROOT, 'node_modules/typescript/bin/tsc');
    await run(
      home,
      process.execPath,
      tsc,
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      'program.mts',
    );
    expect(JSON.parse(await run(home, process.execPath, 'program.mjs'))).toEqual([1, [[0.5], [-0.5]]]);
  },
);
