import type { Browser } from 'playwright-core';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { AppPage } from '../../scripts/appPage';
import { launchChrome } from '../../scripts/chrome';
import { serveSite, type Site } from '../../scripts/site';

/** Builds the site and starts a browser for a file of tests. A page that logs an error fails its test. */
export function usePage() {
  let browser: Browser;
  let site: Site;
  beforeAll(async () => {
    site = await serveSite();
    browser = await launchChrome();
  });
  afterAll(async () => {
    await browser?.close();
    await site?.close();
  });

  async function open(address = site.address, on = browser) {
    const app = await AppPage.open(on, address);
    onTestFinished(async () => {
      await app.page.close();
      expect(app.errors).toEqual([]);
    });
    return app;
  }
  return { open, browser: () => browser, site: () => site };
}

export const numberIn = (text: string | null) => parseFloat(text!.replace('−', '-'));

export async function playToTheEnd(app: AppPage) {
  await app.button('Play').click();
  await app.untilPaused();
}
