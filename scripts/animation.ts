/** `npm run animation`: the README's picture of a first visit, from a real run. */
import { writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { PNG } from 'pngjs';
import { AppPage } from './appPage';
import { launchChrome } from './chrome';
import { serveSite } from './site';

type Palette = number[][];
// It has no types, and Node finds no named exports in it.
const { applyPalette, GIFEncoder, quantize } = createRequire(`${process.cwd()}/`)('gifenc') as {
  quantize(pixels: Uint8Array, colours: number): Palette;
  applyPalette(pixels: Uint8Array, palette: Palette): Uint8Array;
  GIFEncoder(): {
    writeFrame(indices: Uint8Array, width: number, height: number, options: object): void;
    finish(): void;
    bytes(): Uint8Array;
  };
};

const SIZE = { width: 1280, height: 720 };
const SHOWN_STEPS = [2, 5, 8, 10, 13, 15, 20, 30, 45];
const HOLD_MS = { first: 1800, step: 550, last: 5000 };

const site = await serveSite();
const browser = await launchChrome();
try {
  const app = await AppPage.open(browser, site.address, undefined, true);
  const gif = GIFEncoder();
  async function shoot(delay: number): Promise<void> {
    await app.page.mouse.move(0, 0);
    const { data } = PNG.sync.read(await app.page.screenshot());
    const pixels = new Uint8Array(data);
    const palette = quantize(pixels, 128);
    gif.writeFrame(applyPalette(pixels, palette), SIZE.width, SIZE.height, { palette, delay });
  }
  await app.page.setViewportSize(SIZE);
  await shoot(HOLD_MS.first);
  for (let step = 1; step <= SHOWN_STEPS.at(-1)!; step++) {
    await app.button('Step').click();
    await app.untilStep(step);
    await app.untilPaused();
    if (SHOWN_STEPS.includes(step)) await shoot(HOLD_MS.step);
  }
  await app.button('Play').click();
  await app.untilPaused();
  await shoot(HOLD_MS.last);
  gif.finish();
  writeFileSync('docs/images/first-run.gif', gif.bytes());
} finally {
  await browser.close();
  await site.close();
}
