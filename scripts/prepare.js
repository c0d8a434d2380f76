// npm runs this before `npm pack`, and when Tessera is installed from a git URL.
import { realpathSync } from 'node:fs';

const { npm_command: command, INIT_CWD: startedIn = '.' } = process.env;

// It also runs after `npm ci` in a checkout, which needs nothing built.
if (command !== 'ci' || realpathSync(startedIn) !== realpathSync('.')) {
  const { importBundled } = await import('./bundle.js');
  await importBundled('scripts/buildPackage.ts');
}
