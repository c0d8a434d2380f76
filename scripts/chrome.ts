/** Finds Chrome or Chromium for the tests and benchmarks, and installs it where it can. */
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const COMMANDS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];
const INSTALLED = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  ...['PROGRAMFILES', 'PROGRAMFILES(X86)', 'LOCALAPPDATA'].map((name) =>
    join(process.env[name] ?? '', 'Google/Chrome/Application/chrome.exe'),
  ),
];

export function onPath(command: string): string[] {
  return (process.env.PATH ?? '').split(delimiter).map((folder) => join(folder, command));
}

function findChrome(): string | undefined {
  const { CHROME_PATH } = process.env;
  if (CHROME_PATH && !existsSync(CHROME_PATH))
    throw new Error(`CHROME_PATH is ${CHROME_PATH}, which does not exist.`);
  return (
    CHROME_PATH || [...COMMANDS.flatMap(onPath), ...INSTALLED, chromium.executablePath()].find(existsSync)
  );
}

/** Installs Debian packages if this process may. Returns whether it did. */
export function aptInstall(packages: string): boolean {
  if (process.getuid?.() !== 0 || !onPath('apt-get').some(existsSync)) return false;
  console.error(`Installing ${packages}…`);
  const command = `apt-get update -qq && apt-get install -y -qq --no-install-recommends ${packages}`;
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  return spawnSync(command, { shell: true, env, stdio: ['ignore', 'ignore', 2] }).status === 0;
}

/** Playwright's headless shell has no WebGPU, so it has to be the whole browser. */
const PLAYWRIGHT_INSTALL = 'npx playwright-core install chromium --no-shell';

export function ensureChrome(): string {
  // Ubuntu's `chromium` package is only a pointer to a snap, which a container cannot run.
  if (!findChrome() && !existsSync('/etc/lsb-release')) aptInstall('chromium');
  if (!findChrome()) spawnSync(PLAYWRIGHT_INSTALL, { shell: true, stdio: ['ignore', 2, 2] });
  const path = findChrome();
  if (path) return path;
  throw new Error(
    'Chrome or Chromium is needed, and could not be installed. ' +
      `Run "sudo apt-get install chromium" or "${PLAYWRIGHT_INSTALL}", or set CHROME_PATH.`,
  );
}

/** The flag gives WebGPU a software adapter on a machine with no GPU. */
export function launchChrome(webGpu = true): Promise<Browser> {
  return chromium.launch({
    executablePath: ensureChrome(),
    args: webGpu ? ['--enable-unsafe-webgpu'] : ['--disable-gpu'],
  });
}
