/** `npm run bench:first-visit`: what a new browser fetches from a plain host at 10 Mbit/s, and how soon the page is ready. */
import { rm } from 'node:fs/promises';
import { AppPage } from '../scripts/appPage';
import { launchChrome } from '../scripts/chrome';
import { buildSite } from '../scripts/site';
import { StaticHost } from '../scripts/staticHost';
import { printTable } from './study';

const LINE = { bitsPerSecond: 10e6, roundTripMs: 20 };
const VISITS = 5;
/** What is on the page at each moment of interest. */
const MOMENTS = { drawn: '[data-status]', loaded: '[data-status="paused"]', measured: 'figure data' };

type Times = Record<keyof typeof MOMENTS, number>;

/** The page times itself, since the driver looks only now and then. */
function noteMoments(moments: typeof MOMENTS): void {
  const times: Record<string, number> = {};
  Object.assign(window, { times });
  new MutationObserver(() => {
    for (const [name, selector] of Object.entries(moments))
      if (document.querySelector(selector)) times[name] ??= performance.now();
  }).observe(document, { subtree: true, childList: true, attributes: true });
}

async function secondsIn({ page }: AppPage): Promise<string[]> {
  const times = await page.evaluate(() => (window as unknown as { times: Times }).times);
  return [times.drawn, times.loaded, times.measured].map((ms) => (ms / 1000).toFixed(2));
}

const folder = await buildSite();
const rows: string[][] = [];
for (let visit = 1; visit <= VISITS; visit++) {
  const [host, browser] = [await StaticHost.open(folder, LINE), await launchChrome()];
  try {
    const context = await browser.newContext();
    await context.addInitScript(noteMoments, MOMENTS);
    const app = await AppPage.open(context, host.address);
    const megabytes = (): string => (host.bytesSent / 1e6).toFixed(3);
    rows.push([`First visit ${visit}`, megabytes(), ...(await secondsIn(app))]);
    if (visit < VISITS) continue;

    await app.page.getByText('Ready for use offline').waitFor();
    const whole = await app.page.evaluate(() => performance.now() / 1000);
    rows.push(['Until all is kept', megabytes(), '', '', whole.toFixed(2)]);
    host.cut();
    host.bytesSent = 0;
    await app.page.reload();
    await app.untilReady();
    rows.push(['Reload, line cut', megabytes(), ...(await secondsIn(app))]);
  } finally {
    await browser.close();
    host.close();
  }
}
await rm(folder, { recursive: true });
printTable(
  `At ${LINE.bitsPerSecond / 1e6} Mbit/s and ${LINE.roundTripMs} ms a round trip`,
  ['Visit', 'MB', 'Drawn, s', 'Play works, s', 'First evaluation, s'],
  rows,
);
