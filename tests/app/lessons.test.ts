/** @module-tag full */
import { expect, test } from 'vitest';
import { GLOSSARY } from '../../src/lessons/glossary';
import { LESSON_NAMES, LESSONS } from '../../src/methods/lessons';
import { playLesson } from '../support/lessons';
import { alertIn, numberIn, usePage } from '../support/page';

const { open } = usePage();

async function opened(title: string) {
  const app = await open();
  await app.button('Lessons').click();
  await app.button(`Start ${title}`).click();
  await app.page.getByTestId('words').waitFor();
  return app;
}

test.each(LESSON_NAMES)('the lesson %s plays to its end from its recordings', async (name) => {
  const app = await open();
  const [, broken] = await playLesson(app, LESSONS[name], false);
  expect(broken).toContain('The unbroken run ended at');
  await expect.poll(() => app.page.workers().length).toBe(0);
});

test.each(['grpo', 'combee'] as const)('the lesson %s plays to its end live', async (name) => {
  expect(await playLesson(await open(), LESSONS[name], true)).toHaveLength(2);
});

test('a term is defined on hover and on focus, and the formula follows the selection', async () => {
  const app = await opened('GRPO');
  const { page } = app;
  await app.button('Next').click();
  const term = page.getByTestId('words').getByText('advantage', { exact: true });
  await term.hover();
  expect(await page.getByRole('tooltip').textContent()).toContain(GLOSSARY.advantage);
  await page.mouse.move(0, 0);
  await page.getByRole('tooltip').waitFor({ state: 'detached' });
  await term.press('Shift+Tab');
  await page.keyboard.press('Tab');
  expect(await page.getByRole('tooltip').textContent()).toContain(GLOSSARY.advantage);
  await page.keyboard.press('Escape');
  const advantages = async () => [
    Number(await page.locator('[data-quantity="A"] data').getAttribute('value')),
    numberIn(await page.getByTestId('advantage').textContent()),
  ];
  const [inFormula, inInspector] = await advantages();
  expect(inFormula).toBeGreaterThan(0);
  expect(inFormula).toBeCloseTo(inInspector, 3);
  await page.locator('.group button[style*="--down"]').first().click();
  const [other, otherInInspector] = await advantages();
  expect(other).toBeLessThan(0);
  expect(other).toBeCloseTo(otherInInspector, 3);
});

test('a recording scrubs and rewinds with no training, refuses what needs a model, and can go live', async () => {
  const app = await opened('AgentFlow');
  const { page } = app;
  await page.getByLabel('Timeline').fill('20');
  expect(await page.getByTestId('shown-step').textContent()).toBe('20');
  expect(await app.step()).toBe(20);
  await app.button('Reset').click();
  expect(await app.step()).toBe(0);
  await app.button('Credit lab').click();
  await app.button('Measure').click();
  await alertIn(app, 'this is a recording');

  await page.getByTestId('badge').click();
  await app.button('Run it live').click();
  await app.button('Live, seed 1').waitFor();
  await app.button('Step').click();
  await app.untilStep(1);
  expect(await page.getByTestId('badge').textContent()).not.toContain('Recording');
});

test('a lesson says nothing of another run', async () => {
  const app = await opened('GRPO');
  await app.chooseRecipe('tool-choice');
  await app.button('Open this part’s run').waitFor();
  expect(await app.page.getByTestId('words').count()).toBe(0);
  await app.button('Open this part’s run').click();
  await app.page.getByTestId('words').waitFor();
});

test('the run under way is saved when a lesson opens, and a recording that does not arrive can be tried again', async () => {
  const app = await open();
  await app.button('Step').click();
  await app.untilStep(1);
  await app.page.route('**/*.recording', (route) => route.fulfill({ status: 404 }), { times: 1 });
  await app.button('Lessons').click();
  await app.button('Start GRPO').click();
  await alertIn(app, 'the site answered 404');
  expect(app.failedLoads.splice(0)).toEqual([expect.stringContaining('grpo.recording')]);
  expect(await app.step()).toBe(1);
  await app.button('Try again').click();
  await app.page.getByTestId('words').waitFor();
  await app.button('Runs').click();
  await app.page
    .locator('.runs')
    .getByText('AgentFlow, seed 1')
    .or(app.page.locator('.runs input[value="AgentFlow, seed 1"]'))
    .waitFor();
  expect(await app.page.locator('.runs [aria-current="true"]').count()).toBe(0);
});
