/** @module-tag full */
import { expect, test } from 'vitest';
import { findingsOn } from '../support/axe';
import { smallTextOn } from '../support/legibility';
import { usePage } from '../support/page';
import { TOURS } from '../support/tours';

const { open } = usePage();

const PROJECTOR = { width: 1280, height: 720 };
const SMALLER = [
  { width: 1024, height: 768 },
  { width: 768, height: 1024 },
  { width: 375, height: 667 },
];

test.each(Object.keys(TOURS))(
  '%s: no view has a serious finding in either theme, or overflows on a projector, a tablet or a phone',
  async (name) => {
    const app = await open();
    const { page } = app;
    const overflow = () =>
      page.evaluate(() => ({
        page: document.documentElement.scrollWidth - innerWidth,
        panels: [...document.querySelectorAll('.panel')]
          .filter((panel) => getComputedStyle(panel).overflowY === 'visible')
          .filter(({ scrollHeight, clientHeight }) => scrollHeight > clientHeight + 2)
          .map(({ className }) => className),
      }));
    await page.setViewportSize(PROJECTOR);
    await TOURS[name](app, async (view) => {
      expect.soft(await findingsOn(page), view).toEqual([]);
      expect.soft(await smallTextOn(page), view).toEqual([]);
      for (const size of [...SMALLER, PROJECTOR]) {
        await page.setViewportSize(size);
        await expect
          .poll(overflow, { message: `${view}, at ${size.width}`, timeout: 30_000 })
          .toEqual({ page: 0, panels: [] });
      }
    });
  },
);

test('the check finds a nameless button, and text that is faint in only one theme', async () => {
  const { page } = await open();
  await page
    .locator('header')
    .evaluate((header) =>
      header.insertAdjacentHTML('beforeend', '<button></button><p style="color:#333">Faint</p>'),
    );
  expect((await findingsOn(page)).map((finding) => finding.split(':')[0])).toEqual([
    'dark, button-name',
    'dark, color-contrast',
    'light, button-name',
  ]);
});
