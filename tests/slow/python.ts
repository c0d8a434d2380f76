import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fixture } from '../support/fixtures';

const VENV = join(import.meta.dirname, '../../.venv');
const READY = join(VENV, 'ready');

/** `TESSERA_PYTHON` if it is set, and otherwise an environment of the project's own, made on first use. */
function interpreter() {
  if (process.env.TESSERA_PYTHON) return process.env.TESSERA_PYTHON;
  const python = join(VENV, process.platform === 'win32' ? 'Scripts/python.exe' : 'bin/python');
  if (!existsSync(READY)) {
    execFileSync('python3', ['-m', 'venv', VENV], { stdio: 'inherit' });
    execFileSync(python, ['-m', 'pip', 'install', '-q', '-r', fixture('reference/requirements.txt')], {
      stdio: 'inherit',
    });
    writeFileSync(READY, '');
  }
  return python;
}

export function python(script: string, args: string[], input = '') {
  return execFileSync(interpreter(), [fixture('reference', script), ...args], {
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}
