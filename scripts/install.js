// Installs the dependencies when they are missing or older than the lock file.
// Plain JavaScript, because it runs before anything is installed.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

const readJson = (path) => JSON.parse(readFileSync(join(root, path), 'utf8'));
const stamp = join(root, 'node_modules', '.tessera-lock-hash');
const lock = readJson('package-lock.json');
const lockHash = createHash('sha256').update(JSON.stringify(lock)).digest('hex');

/** True when someone has already run `npm ci` or `npm install` by hand. */
function matchesLock() {
  if (!existsSync(join(root, 'node_modules', '.package-lock.json'))) return false;
  const installed = readJson('node_modules/.package-lock.json').packages;
  return Object.entries(lock.packages).every(
    ([path, wanted]) => !path || wanted.optional || installed[path]?.version === wanted.version,
  );
}

if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== lockHash) {
  if (!matchesLock()) {
    console.error('Installing dependencies…');
    // npm's output goes to standard error, so that `--json` output stays clean.
    const { status } = spawnSync('npm ci --include=dev --no-audit --no-fund', {
      cwd: root,
      shell: true,
      stdio: ['ignore', 2, 2],
    });
    if (status !== 0) process.exit(status ?? 1);
  }
  writeFileSync(stamp, lockHash);
}
