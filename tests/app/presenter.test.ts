/** @module-tag full */
import '../../src/methods/views';
import { expect, test } from 'vitest';
import { targetOf } from '../../src/app/lessons/targets';
import { viewOf } from '../../src/app/state/methodViews';
import { LESSON_NAMES, LESSONS } from '../../src/methods/lessons';
import { hiddenPartOf, smallTextOn } from '../support/legibility';
import { usePage } from '../support/page';

const { open, site } = usePage();

const PROJECTORS = [
  { width: 1920, height: 1080 },
  { width: 1280, height: 720 },
];
/** Words by which a part speaks of a panel. */
const CITED = {
  group: /\b(tiles?|this group|the group|rows?)\b/i,
  inspector: /\binspector\b/i,
  curves: /\b(curves?|chart)\b/i,
};

const present = (lesson: string, part = 1) =>
  open(`${site().address}#lesson=${lesson}&part=${part}&mode=presenter`, undefined, ({ page }) =>
    page.getByTestId('words').waitFor(),
  );

test.each(LESSON_NAMES)(
  'every part of %s fits both projectors, with all that it cites in sight',
  async (name) => {
    const lesson = LESSONS[name];
    const { page } = await present(name);
    const selectorOf = (target) => targetOf(target, viewOf(lesson)).selector;
    for (const [index, part] of lesson.parts.entries()) {
      await page.getByRole('button', { name: new RegExp(`^Part ${index + 1}:`) }).click();
      await page.getByRole('heading', { name: part.title, level: 3 }).waitFor();
      await page.getByTestId('words').waitFor();
      if (part.formula) await page.locator('.katex').first().waitFor();
      // The words are longest once the run has ended.
      if (part.experiment)
        await page
          .getByLabel('Timeline')
          .press('End')
          .then(() => page.locator('.finding h4').waitFor());
      const words = await page.locator('.guide').innerText();
      const cited = Object.entries(CITED).flatMap(([panel, pattern]) =>
        pattern.test(words) ? selectorOf(panel) : [],
      );
      for (const quantity of await page.locator('.formula > button').all()) {
        await quantity.focus();
        cited.push((await page.locator('.formula style').last().textContent())!.split(' {')[0]);
      }
      const wanted = new Set([...cited, ...(part.look ? [selectorOf(part.look)] : [])]);
      async function faults() {
        const scrolling = await page.$$eval(
          '.presenter > .sidebar, .tiers, .whole-page, .lab-panels, .agreements, .rows, .formula',
          (all) =>
            all
              .filter(
                (each) =>
                  each.scrollHeight > each.clientHeight + 2 || each.scrollWidth > each.clientWidth + 2,
              )
              .map(({ className }) => `${className} scrolls`),
        );
        const hidden = await Promise.all([...wanted].map((selector) => hiddenPartOf(page, selector)));
        return [...scrolling, ...hidden.filter(Boolean), ...(await smallTextOn(page))];
      }
      for (const size of PROJECTORS) {
        await page.setViewportSize(size);
        await expect
          .poll(faults, { message: `part ${index + 1} at ${size.height}`, timeout: 20_000 })
          .toEqual([]);
      }
    }
  },
);

test('→ plays on and keeps the prediction that was chosen', async () => {
  const { page } = await present('agentflow', 3);
  await page.getByRole('radio').first().check();
  await page.keyboard.press('ArrowRight');
  await page.locator('.finding h4').waitFor();
  expect(await page.getByRole('radio').first().isChecked()).toBe(true);
});
