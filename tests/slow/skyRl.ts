/** A real SkyRL server, started as examples/cluster does. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, openSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { pythonWith } from '../../scripts/python';
import { freePort } from '../support/servers';
import { SMALLEST } from './smallest';

const ROOT = join(import.meta.dirname, '../..');

export async function startSkyRl() {
  const port = await freePort();
  const [address, state] = [`http://127.0.0.1:${port}`, mkdtempSync(join(tmpdir(), 'tessera-skyrl-'))];
  const env = {
    ...process.env,
    PATH: [dirname(pythonWith(join(ROOT, '.cache/uv'), ['uv'])), process.env.PATH].join(delimiter),
    CLUSTER_STATE: state,
    JAX_COMPILATION_CACHE_DIR: join(ROOT, '.cache/jax'),
  };
  let server;

  async function start() {
    const log = openSync(join(state, 'log'), 'a');
    server = spawn(join(ROOT, 'examples/cluster/start.sh'), [SMALLEST, '--port', String(port)], {
      env,
      detached: true,
      stdio: ['ignore', log, log],
    });
    while (!(await fetch(`${address}/api/v1/healthz`).catch(() => undefined))?.ok) {
      if (server.exitCode !== null) throw new Error(readFileSync(join(state, 'log'), 'utf8'));
      await setTimeout(500);
    }
  }
  /** With its engine, which is a second process. */
  async function kill() {
    process.kill(-server.pid, 'SIGKILL');
    await once(server, 'exit');
  }

  await start();
  return { address, start, kill, close: () => kill().then(() => rmSync(state, { recursive: true })) };
}
