/** Finds Firefox for its test, and installs it where it can. */
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { aptInstall, onPath } from './chrome';

const INSTALLED = [
  '/Applications/Firefox.app/Contents/MacOS/firefox',
  join(process.env.PROGRAMFILES ?? '', 'Mozilla Firefox/firefox.exe'),
];

const findFirefox = (): string | undefined =>
  [...['firefox-esr', 'firefox'].flatMap(onPath), ...INSTALLED].find(existsSync);

export function ensureFirefox(): string {
  if (process.env.FIREFOX_PATH) return process.env.FIREFOX_PATH;
  if (!findFirefox()) aptInstall('firefox-esr');
  const path = findFirefox();
  if (path) return path;
  throw new Error(
    'Firefox is needed, and could not be installed. Run "sudo apt-get install firefox-esr", or set FIREFOX_PATH.',
  );
}
