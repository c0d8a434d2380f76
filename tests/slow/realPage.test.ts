import { expect, test } from 'vitest';
import { stateIn } from '../support/fixtures';
import { fileOfOpenRun, playToTheEnd, usePage } from '../support/page';
import { standInHub } from '../support/servers';
import { smallestFolder } from './smallest';

const { open, profile } = usePage();

test('a real pretrained model downloads into the page and completes flow-grpo steps', async () => {
  const { address } = await standInHub(await smallestFolder());
  const app = await open(undefined, await profile());
  app.page.setDefaultTimeout(0);
  // The first trial is of the recipe on screen, and this one's is the quickest.
  await app.page.getByLabel('Recipe').selectOption('tool-choice');
  await app.getModel('test/model', address);
  await app.page.getByText('The plan is below').waitFor();
  await app.page.getByLabel('Recipe').selectOption('flow-grpo');
  await app.set({ Steps: 2, 'Tasks a step': 2, 'Turn limit': 2, 'Held-out tasks': 1 });
  await app.page.getByText('The plan is below').waitFor();
  console.log(await app.page.getByTestId('timing').textContent());
  await app.button('Step').click();
  await app.untilPaused();
  // A model this small seldom succeeds in all four roles. Mosaic's gains have signal even then, so the weights move.
  await app.set({ Estimator: 'mosaic' });
  await playToTheEnd(app);
  console.log(await app.page.getByTestId('timing').textContent());
  const { steps } = await stateIn(await fileOfOpenRun(app));
  console.log(steps.map(({ success, signal, gradientNorm }) => ({ success, signal, gradientNorm })));
  expect(steps).toMatchObject(Array(2).fill({ toolErrors: 0, unscored: 0, skipped: false }));
  expect(steps[1].gradientNorm).toBeGreaterThan(0);
});
