import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pythonWith } from '../../scripts/python';
import { fixture } from '../support/fixtures';

/** `TESSERA_PYTHON` if it is set, and otherwise an environment of the project's own. */
export function interpreter() {
  const requirements = readFileSync(fixture('reference/requirements.txt'), 'utf8').trim().split('\n');
  return process.env.TESSERA_PYTHON || pythonWith(join(import.meta.dirname, '../../.venv'), requirements);
}

export function python(script: string, args: string[], input = '') {
  return execFileSync(interpreter(), [fixture('reference', script), ...args], {
    input,
    encoding: 'utf8',
    stdio: 'pipe',
  });
}
