/** `npm run bench:learning`: a recipe in the real page on several seeds, and again with its rewards shuffled. */
import { parseArgs } from 'node:util';
import type { Browser } from 'playwright-core';
import { AppPage } from '../scripts/appPage';
import { launchChrome } from '../scripts/chrome';
import { serveSite } from '../scripts/site';
import { mean } from '../src/trace/statistics';

const { values: options } = parseArgs({
  options: {
    recipe: { type: 'string', default: 'flow-grpo' },
    seeds: { type: 'string', default: '1,2,3,4,5' },
    backend: { type: 'string', default: 'wasm' },
    'no-control': { type: 'boolean' },
  },
});

interface Result {
  before: number;
  after: number;
  seconds: number;
  /** To measure a group of step 0, when rollouts are at their longest and least alike. */
  measureSeconds: number;
  /** Browsers report only tasks of over 50 ms, so 0 means that there was none. */
  longestTaskMs: number;
}

async function secondsFor(action: () => Promise<void>): Promise<number> {
  const started = performance.now();
  await action();
  return (performance.now() - started) / 1000;
}

async function learn(browser: Browser, address: string, seed: number, shuffled: boolean): Promise<Result> {
  const app = await AppPage.open(browser, address);
  await app.page.getByLabel('Recipe').selectOption(options.recipe);
  await app.set({ Seed: seed, 'Shuffle rewards': shuffled });
  await app.chooseBackend(options.backend === 'webgpu' ? 'WebGPU' : 'Wasm');
  app.page.setDefaultTimeout(0);
  const before = await app.reading('Held-out success');
  await app.button('Credit lab').click();
  const measureSeconds = await secondsFor(() => app.measure());
  await app.button('Training').click();
  const tasks = await app.page.evaluateHandle(() => {
    const durations = [0];
    const observer = new PerformanceObserver((list) =>
      durations.push(...list.getEntries().map((each) => each.duration)),
    );
    observer.observe({ type: 'longtask' });
    return durations;
  });
  const seconds = await secondsFor(() =>
    app
      .button('Play')
      .click()
      .then(() => app.untilPaused()),
  );
  const result = {
    before,
    after: await app.reading('Held-out success'),
    seconds,
    measureSeconds,
    longestTaskMs: Math.max(...(await tasks.jsonValue())),
  };
  await app.page.close();
  return result;
}

const site = await serveSite();
const browser = await launchChrome();
try {
  for (const shuffled of options['no-control'] ? [false] : [false, true]) {
    console.log(
      `\n${options.recipe}${shuffled ? ' with rewards shuffled' : ''} on ${options.backend}, Chromium ${browser.version()}`,
    );
    console.log('seed   before   after   seconds   measuring   longest task');
    const finals: number[] = [];
    for (const seed of options.seeds.split(',').map(Number)) {
      const { before, after, seconds, measureSeconds, longestTaskMs } = await learn(
        browser,
        site.address,
        seed,
        shuffled,
      );
      const task = longestTaskMs ? `${longestTaskMs.toFixed(0)} ms` : 'under 50 ms';
      console.log(
        `${String(seed).padStart(4)}    ${before.toFixed(3)}   ${after.toFixed(3)}   ${seconds.toFixed(1).padStart(7)}   ${measureSeconds.toFixed(1).padStart(7)} s   ${task}`,
      );
      finals.push(after);
    }
    console.log(`mean            ${mean(finals).toFixed(3)}`);
  }
} finally {
  await browser.close();
  await site.close();
}
