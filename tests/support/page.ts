import { readFileSync } from 'node:fs';
import type { Browser, BrowserContext } from 'playwright-core';
import { afterAll, beforeAll, expect, inject, onTestFinished } from 'vitest';
import { AppPage } from '../../scripts/appPage';
import { launchChrome } from '../../scripts/chrome';
import { serveBuilt, type Site } from '../../scripts/site';
import { relayTo } from '../../src/cli/relay';
import { siteListener } from '../../src/cli/serve';
import { serve } from './servers';

export const serveApp = (isolated = true) => serveBuilt(inject('site'), isolated);

/** The site as `tessera serve --engine` serves it. */
export async function servePageFor(engine: string) {
  return `${(await serve(siteListener(inject('site'), relayTo(engine)))).address}/`;
}

/** Serves the site and starts a browser for a file of tests. A page that logs an error fails its test. */
export function usePage() {
  let browser: Browser;
  let site: Site;
  beforeAll(async () => {
    site = await serveApp();
    browser = await launchChrome();
  });
  afterAll(async () => {
    await browser?.close();
    await site?.close();
  });

  async function open(
    address = site.address,
    on: Browser | BrowserContext = browser,
    untilOpen?: (app: AppPage) => Promise<void>,
    isNewcomer = false,
  ) {
    const app = await AppPage.open(on, address, untilOpen, isNewcomer);
    onTestFinished(async () => {
      await app.page.close();
      expect(app.errors).toEqual([]);
      // A stand-in server, at another address, fails some requests on purpose.
      const { origin } = new URL(address);
      expect(app.failedLoads.filter((url) => url.startsWith(`${origin}/`))).toEqual([]);
    });
    return app;
  }
  async function profile() {
    const context = await browser.newContext();
    onTestFinished(() => context.close());
    return context;
  }
  /** The limit lasts as long as the tab that set it. */
  async function limitStorage(context: BrowserContext, quotaSize: number) {
    const session = await context.newCDPSession(await context.newPage());
    await session.send('Storage.overrideQuotaForOrigin', { origin: new URL(site.address).origin, quotaSize });
  }
  return { open, profile, limitStorage, browser: () => browser, site: () => site };
}

export const numberIn = (text: string | null) => parseFloat(text!.replace('−', '-'));

export const alertIn = (app: AppPage, text: string | RegExp) =>
  app.page.getByRole('alert').filter({ hasText: text }).waitFor();

export async function downloaded(app: AppPage, action: () => Promise<unknown>) {
  const [download] = await Promise.all([app.page.waitForEvent('download'), action()]);
  return readFileSync(await download.path());
}

export async function fileOfOpenRun(app: AppPage) {
  await app.button('Runs').click();
  const row = app.page.locator('.runs [aria-current="true"]');
  const file = await downloaded(app, () => row.getByLabel('Download').click());
  await app.button('Close').click();
  return file;
}

export async function playToTheEnd(app: AppPage) {
  await app.button('Play').click();
  await app.untilPaused();
}
