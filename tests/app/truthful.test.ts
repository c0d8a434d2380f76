/** @module-tag full */
import { expect, test } from 'vitest';
import { chatModel } from '../support/fixtures';
import { hiddenPartOf } from '../support/legibility';
import { example } from '../support/own';
import { alertIn, downloaded, playToTheEnd, usePage } from '../support/page';
import { standInHub } from '../support/servers';

const { open, profile, site } = usePage();
const PATIENT = { timeout: 60_000 };
const at = (fragment: string) => `${site().address}#${fragment}`;
const untilWords = ({ page }) => page.getByTestId('words').waitFor();

test('a broken lesson’s figures say so, its embed has the inspector, and its settings end with it', async () => {
  const app = await open(at('lesson=mosaic&part=6'), undefined, untilWords);
  const { page } = app;
  await app.button('Share').click();
  expect(await page.getByLabel('HTML to embed').inputValue()).toMatch(/embed=[\w,]*inspector/);
  const figure = await downloaded(app, () => app.button('Held-out success as SVG').click());
  expect(String(figure)).toContain('broken on purpose');
  await app.button('Close').click();
  await app.button('Compare').click();
  await app.untilReady();
  expect(await page.getByLabel('Shuffle rewards').isChecked()).toBe(false);
  expect(await page.getByLabel('Steps', { exact: true }).inputValue()).toBe('40');
});

test('beside a sheet, nothing speaks of the built-in tasks or trains them', async () => {
  const app = await open();
  await app.button('Your tasks').click();
  await app.openTasks(example('handbook/questions.csv'));
  expect(await app.page.locator('.sidebar').innerText()).not.toMatch(/it solves|Press Play/);
  expect([await app.button('Play').isDisabled(), await app.button('Step').isDisabled()]).toEqual([
    true,
    true,
  ]);
});

test('Ask, What if and the settings never keep what is no longer so', async () => {
  const app = await open(at('recipe=flow-grpo&steps=2&rollout.tasks=2&eval.tasks=4'));
  const { page } = app;
  await app.button('What if…').click();
  await app.button('Run the branch').click();
  await page.getByTestId('change').waitFor();
  await page.getByLabel('Edited text').fill('something else');
  expect(await page.getByTestId('change').count()).toBe(0);
  await app.button('Close').last().click();

  await playToTheEnd(app);
  await app.button('Ask').click();
  await page.getByText('drawn afresh for each question').waitFor();
  await page.getByLabel('Question', { exact: true }).fill('Who is the mother of the friend of Ada?');
  await app.button('Ask both').click();
  await alertIn(app, 'does not know "mother"');

  await app.set({ Steps: 1 });
  await alertIn(app, 'already at step 2');
  await app.chooseRecipe('tool-choice');
  await app.untilReady();
  expect([
    await page.getByRole('alert').count(),
    await page.getByLabel('Steps', { exact: true }).inputValue(),
  ]).toEqual([0, '30']);
});

test('a paused ACE run shows no step under way, and Compare gives it no estimator', async () => {
  const context = await profile();
  const first = await open(at('recipe=mosaic-fork&steps=1&rollout.tasks=1&eval.tasks=2'), context);
  await playToTheEnd(first);
  await first.page.getByText('saved 1').waitFor();
  await first.page.close();

  const app = await open(at('recipe=combee-ace&steps=6&eval.tasks=2'), context);
  const { page } = app;
  for (let step = 1; step <= 6; step++) {
    await app.button('Step').click();
    await app.untilStep(step);
    await app.untilPaused();
    expect(await page.locator('.flow-panel').innerText()).not.toContain(`Step ${step + 1}`);
  }
  await app.button('Edit…').click();
  await page.getByLabel('Playbook, as Markdown').fill('friend @archive\nmentor @census');
  await app.button('Save').click();
  await page.locator('.playbook').getByText('mentor @census', { exact: true }).waitFor();

  await app.button('Compare').click();
  await page.getByLabel('Add a saved run').selectOption({ label: 'Forking, seed 1, step 1' });
  await page.locator('.arms').getByText('Forking').waitFor();
  expect(await page.locator('.arms thead').innerText()).not.toMatch(/Estimator|Learning rate/);
  await app.button('Runs').click();
  const row = page.getByRole('listitem', { name: 'Forking, seed 1' });
  expect(await row.locator('.note').first().textContent()).toMatch(/^Forking on/);
  expect(await row.locator('option[value="adapter"]').textContent()).toContain('it trained all the weights');
});

test('the recommended model opens on the recipe that is recommended, and a refusal is in sight', async () => {
  const { hub, address } = await standInHub(chatModel());
  hub.intercept = (request) =>
    void (request.url = request.url!.replace(/HuggingFaceTB\/[^/]+/, 'test/model'));
  const app = await open(undefined, await profile());
  const { page } = app;
  await app.getModel('HuggingFaceTB/SmolLM2-135M-Instruct', address);
  await expect
    .poll(() => page.getByLabel('Recipe', { exact: true }).inputValue(), PATIENT)
    .toBe('tool-choice');
  await page.getByText('The plan is below').waitFor();
  await app.set({ 'Held-out tasks': 1, 'Memory budget, GB': 0.01, 'Tokens a reply': 3000 });
  await alertIn(app, 'memory budget');
  await page.getByLabel('Runs a task').scrollIntoViewIfNeeded();
  expect(await hiddenPartOf(page, '.errors [role="alert"]')).toBeUndefined();
});

test('a written estimator’s error has its line', async () => {
  const app = await open(at('recipe=grpo&eval.tasks=2&page=credit-lab'));
  await app.button('Write an estimator').click();
  await app.page
    .getByLabel('Estimator’s code')
    .fill('export default function () {\n  const fine = 1;\n  return missing;\n}');
  await alertIn(app, /missing.*at line 3/);
});
