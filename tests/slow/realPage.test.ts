import { expect, test } from 'vitest';
import { stateIn } from '../support/fixtures';
import { downloaded, fileOfOpenRun, playToTheEnd, usePage } from '../support/page';
import { standInHub } from '../support/servers';
import { smallestFolder } from './smallest';

const { open, profile } = usePage();

test('a real pretrained model downloads into the page and completes flow-grpo steps', async () => {
  const { address } = await standInHub(await smallestFolder());
  const app = await open(undefined, await profile());
  app.page.setDefaultTimeout(0);
  // The first trial is of the recipe on screen, and this one's is the quickest.
  await app.chooseRecipe('tool-choice');
  await app.getModel('test/model', address);
  await app.page.getByText('The plan is below').waitFor();
  await app.chooseRecipe('flow-grpo');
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

test('the handbook’s questions and documents train a real pretrained model, whose adapter exports', async () => {
  const { address } = await standInHub(await smallestFolder());
  const app = await open(undefined, await profile());
  app.page.setDefaultTimeout(0);
  await app.button('Your tasks').click();
  await app.openTasks('examples/handbook/questions.csv');
  await app.page.getByLabel('Kind of reward').selectOption('f1');
  await app.openDocuments('examples/handbook/documents');
  await app.getModel('test/model', address, 'Choose a pretrained model…');
  await app.page.getByText('The plan is below').waitFor();
  console.log(await app.page.getByTestId('timing').textContent());
  await app.button('Dry run').click();
  await app.page.getByTestId('dry-advice').waitFor();
  console.log(await app.page.getByRole('region', { name: 'Dry run', exact: true }).innerText());
  await app.button('Step').click();
  await app.untilStep(1);
  await app.untilPaused();
  const { steps } = await stateIn(await fileOfOpenRun(app));
  console.log(steps.map(({ success, signal, gradientNorm }) => ({ success, signal, gradientNorm })));
  expect(steps[0].gradientNorm).toBeGreaterThan(0);
  await app.button('Runs').click();
  const zip = await downloaded(app, () => app.page.getByLabel('Export').selectOption('adapter'));
  expect(zip.toString('latin1')).toMatch(/^PK[^]*adapter_model\.safetensors/);
});
