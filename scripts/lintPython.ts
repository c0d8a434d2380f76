/** `npm run lint:python`: ruff on all the Python, and mypy on what is shipped. */
import { spawnSync } from 'node:child_process';
import { pythonWith } from './python';

const python = pythonWith('.cache/python-lint', ['ruff==0.17.8', 'mypy==2.5.0']);
const checks = [
  'ruff check --no-cache',
  'ruff format --check --no-cache --exclude *.md',
  'mypy --cache-dir .cache/mypy',
];
for (const check of checks) {
  if (spawnSync(python, ['-m', ...check.split(' ')], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
