/** @module-tag full */
import { expect, test } from 'vitest';
import { GLOSSARY } from '../../src/lessons/glossary';
import { sum } from '../../src/trace/statistics';
import { findingsOn } from '../support/axe';
import { hiddenPartOf, smallTextOn } from '../support/legibility';
import { numberIn, playToTheEnd, usePage } from '../support/page';

const { open, profile, site, browser } = usePage();
const PATIENT = { timeout: 60_000 };

test('one click leads to what was learnt and to a session’s credit, and the full page is remembered', async () => {
  const context = await profile();
  const app = await open(undefined, context, undefined, true);
  const { page } = app;
  await page.setViewportSize({ width: 1280, height: 720 });
  await page.getByRole('heading', { name: /^Tessera trains a language-model agent/ }).waitFor();
  expect(await page.getByRole('region', { name: 'Inspector' }).count()).toBe(0);
  await page.getByRole('button', { name: /^Watch a toy agent learn/ }).click();
  expect(await page.getByTestId('learnt').textContent()).toMatch(
    /^It learnt to choose the right source \d+%/,
  );
  await app.untilPaused();
  const told = (await page.getByTestId('earned').textContent())!;
  const advantage = Number(await page.locator('.tile[aria-pressed="true"]').getAttribute('data-advantage'));
  expect(advantage).toBeGreaterThan(0);
  expect(told).toContain(`advantage is +${advantage.toFixed(2)}`);
  expect(told).toContain(`${await page.locator('.rows [aria-label="right"]').count()} were right`);
  for (const selector of ['.purpose', '.ways', '[data-testid="earned"]', '.group'])
    expect(await hiddenPartOf(page, selector)).toBeUndefined();
  expect([await findingsOn(page), await smallTextOn(page)]).toEqual([[], []]);

  await page.reload();
  await page.getByTestId('learnt').waitFor();
  await app.button('Show all panels').click();
  expect(await page.locator('.sidebar').innerText()).not.toContain('Try another seed');
  await page.waitForURL(/trained=60/);
  const address = page.url();
  await page.close();

  const later = await open(undefined, context, undefined, true);
  await later.page.getByRole('region', { name: 'Inspector' }).waitFor();
  await later.button('Go back to it').click();
  await later.untilStep(60);
  await later.page.close();

  const again = await open(address, context, (each) => each.untilStep(60));
  await again.untilPaused();
  await again.button('Runs').click();
  await again.page.locator('.runs [aria-current="true"]').waitFor();
  expect(await again.page.locator('.runs li').count()).toBe(1);
});

test('the real run is one click away, and its long passages fold, scroll into sight and are counted', async () => {
  const { page } = await open(undefined, undefined, undefined, true);
  await page.getByRole('button', { name: /^See a real model/ }).click();
  const spent = page.getByRole('region', { name: 'Tokens by role' });
  await spent.waitFor();
  await page.getByText('Nothing is training').waitFor();
  await page.locator('.rows .current .tile').last().click();
  expect(await hiddenPartOf(page, '.board td button[aria-pressed="true"]')).toBeUndefined();
  expect(await hiddenPartOf(page, '.exchange mark')).toBeUndefined();
  const folded = (await page.locator('.exchange').textContent())!;
  const [label, more] = /Show (\d+) more characters/.exec(folded)!;
  await page.getByRole('button', { name: label }).click();
  expect([...(await page.locator('.exchange').textContent())!].length).toBe(
    [...folded].length - label.length + Number(more),
  );
  const valuesOf = (selector) =>
    spent.locator(selector).evaluateAll((all) => all.map(({ value }) => Number(value)));
  expect(await valuesOf('summary data')).toHaveLength(4);
  expect(sum(await valuesOf('details > .spent data'))).toBe(sum(await valuesOf('summary data')));
});

test('Back and Forward move between views and parts, and leave the run alone', async () => {
  const app = await open();
  const { page } = app;
  const untilOn = (name) =>
    page.getByRole('navigation', { name: 'Pages' }).getByRole('button', { name, pressed: true }).waitFor();
  await app.button('Ask').click();
  await page.locator('.sidebar').getByRole('heading', { name: 'Ask' }).waitFor();
  await app.button('Step').click();
  await app.untilStep(1);
  await page.goBack();
  await untilOn('Training');
  await page.goForward();
  await untilOn('Ask');
  expect(await app.step()).toBe(1);

  await app.button('Lessons').click();
  await app.button('Start GRPO').click();
  await page.waitForURL(/part=1/);
  await app.button('Next').click();
  await page.waitForURL(/part=2/);
  await page.goBack();
  await page
    .getByRole('button', { name: /^Part 1/ })
    .and(page.locator('[aria-current="step"]'))
    .waitFor();
  await page.goBack();
  await untilOn('Lessons');
  expect(await page.locator('.guide').count()).toBe(0);
});

test('a term opens on a tap', async () => {
  const context = await browser().newContext({ hasTouch: true });
  const { page } = await open(undefined, context, undefined, true);
  await page.getByTestId('progress').getByText('held-out').tap();
  expect(await page.getByRole('tooltip').textContent()).toContain(GLOSSARY['held-out']);
});

test('the lab opens on the widest disagreement in its grid, and u and z(gain) open into their parts', async () => {
  const app = await open(`${site().address}#recipe=mosaic-fork&eval.tasks=4&page=credit-lab`);
  const { page } = app;
  const words = (await page.getByTestId('disagreement').textContent())!;
  const [high, low] = [...words.matchAll(/gives it ([+−]?\d\.\d+)/g)].map(([, value]) => numberIn(value));
  const columns = await Promise.all(
    ['broadcast', 'mosaic', 'gigpo'].map((name) =>
      page
        .getByRole('group', { name, exact: true })
        .locator('.tile')
        .evaluateAll((tiles) => tiles.map(({ dataset }) => Number(dataset.advantage))),
    ),
  );
  const gaps = columns[0].map(
    (_, at) => Math.max(...columns.map((each) => each[at])) - Math.min(...columns.map((each) => each[at])),
  );
  expect(high - low).toBeCloseTo(Math.max(...gaps), 1);
  expect(await hiddenPartOf(page, '.measure-controls')).toBeUndefined();

  await page
    .getByRole('group', { name: 'mosaic', exact: true })
    .locator('[data-type="subagent"][data-guarded="false"]')
    .first()
    .click();
  await page.getByText('Where these numbers come from').click();
  const partOf = async (label) =>
    numberIn(
      await page
        .locator('.workings dl > div', { has: page.getByText(label, { exact: true }) })
        .locator('.figure')
        .textContent(),
    );
  const [outcome, usage, gain] = (await page.getByTestId('term').allTextContents()).map(numberIn);
  const reward = numberIn(await page.locator('.rewards [aria-current="true"]').textContent());
  expect(outcome).toBeCloseTo(
    (reward - (await partOf('Mean of the rewards'))) / (await partOf('Spread of the rewards')),
    2,
  );
  expect(usage).toBeCloseTo(-0.2 * (await partOf('u')) * outcome, 3);
  expect(gain).toBeCloseTo(0.1 * (await partOf('z(gain)')), 3);

  await page.setViewportSize({ width: 1280, height: 800 });
  await app.button('Write an estimator').click();
  await app.button('Save').click();
  await page.getByRole('group', { name: 'mine' }).locator('.trained').first().waitFor();
  const isFigured = (tiles) =>
    tiles.every((tile) => [...tile.children].some((figure) => figure.checkVisibility()));
  expect(await page.locator('.column .tile.trained').evaluateAll(isFigured)).toBe(true);
  await page.getByLabel('Continuations from each cut').selectOption('16');
  await app.measure();
  expect(await page.locator('.agreement').first().locator('text').allTextContents()).toEqual(
    expect.arrayContaining(['advantage', 'measured effect']),
  );
});

test('a run that ends with no signal shows a step that had some', async () => {
  const app = await open(
    `${site().address}#recipe=grpo&rollout.tasks=2&eval.tasks=4&steps=40&train.learningRate@4=0&rollout.temperature@4=0.05`,
    undefined,
    (each) => each.untilStep(4),
  );
  await app.untilPaused();
  await playToTheEnd(app);
  await expect.poll(() => app.page.getByTestId('earned').textContent(), PATIENT).toMatch(/advantage is \+/);
  expect(Number(await app.page.getByTestId('shown-step').textContent())).toBeLessThan(40);
});
