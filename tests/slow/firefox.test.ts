import { launch } from 'puppeteer-core';
import { expect, onTestFinished, test } from 'vitest';
import { ensureFirefox } from '../../scripts/firefox';
import { serveApp } from '../support/page';

const PATIENCE_MS = 600_000;

/** Playwright drives only its own build of Firefox. Puppeteer drives the one that people have. */
async function openInFirefox(isIsolated: boolean) {
  const site = await serveApp(isIsolated);
  onTestFinished(() => site.close());
  const browser = await launch({
    browser: 'firefox',
    executablePath: ensureFirefox(),
    extraPrefsFirefox: { 'dom.webgpu.enabled': false },
    defaultViewport: { width: 1280, height: 720 },
    timeout: PATIENCE_MS,
    protocolTimeout: PATIENCE_MS,
  });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  page.setDefaultTimeout(PATIENCE_MS);
  const errors: unknown[] = [];
  page.on('pageerror', (error) => errors.push(error));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(site.address);
  return { page, errors };
}

test.each([
  ['with threads', true],
  ['on a plain static host', false],
])(
  'Firefox trains flow-grpo for 5 steps on Wasm %s, and has the run after a reload',
  async (_, isIsolated) => {
    const { page, errors } = await openInFirefox(isIsolated);
    const textOf = (selector: string) => page.$eval(selector, ({ textContent }) => textContent);
    const until = (selector: string, text: string) =>
      page.waitForFunction(
        (at, part) => document.querySelector(at)?.textContent.includes(part),
        {},
        selector,
        text,
      );
    const success = () => page.$eval('[aria-label="Held-out success"] data', ({ value }) => Number(value));

    await until('[data-testid="progress"]', 'Press Play');
    await page.locator('.page-bar > button').click();
    await page.waitForSelector('.sidebar');
    expect(await page.$eval('select[aria-label="Recipe"]', ({ value }) => value)).toBe('flow-grpo');
    expect(await textOf('#backend')).toMatch(/^Wasm.*no adapter/);
    expect((await textOf('#backend')).includes('not cross-origin isolated')).toBe(!isIsolated);
    const untrained = await success();

    await page.locator('.field:has([title="steps"]) input').fill('5');
    await page.keyboard.press('Enter');
    await page.locator('.transport .primary').click();
    await until('[data-testid="progress"]', 'after 5 steps');
    expect(await textOf('[data-testid="step"]')).toBe('5');
    const trained = await success();
    expect(trained).toBeGreaterThan(untrained);

    await until('[data-testid="saved"]', 'saved 5');
    await page.reload();
    await until('[data-testid="progress"]', 'after 5 steps');
    expect(await success()).toBe(trained);
    expect(errors).toEqual([]);
  },
);
