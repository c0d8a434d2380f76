/** `npm run screenshot`: the README's picture, from a real run part of the way through. */
import { AppPage } from './appPage';
import { launchChrome } from './chrome';
import { serveSite } from './site';

const [LAST_STEP, SHOWN_STEP] = [40, 10];

const site = await serveSite();
const browser = await launchChrome();
try {
  const app = await AppPage.open(browser, site.address);
  await app.set({ Steps: LAST_STEP });
  await app.page.getByText('More settings').click();
  await app.button('Play').click();
  await app.untilPaused();
  await app.page.getByLabel('Timeline').fill(String(SHOWN_STEP));
  await app.page.locator('.rows .current .tile.trained').last().click();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/screenshot.png' });
} finally {
  await browser.close();
  await site.close();
}
