/** @module-tag full */
import { expect, test } from 'vitest';
import { chatModel } from '../support/fixtures';
import { downloaded, playToTheEnd, servePageFor, usePage } from '../support/page';
import { standInHub } from '../support/servers';
import { standInTinker } from '../support/tinker';

const { open, profile } = usePage();

test('the page trains through the relay, outlasts a restart and a reload, measures and exports', async () => {
  const model = chatModel();
  const [{ hub, address }, engine] = [await standInHub(model), await standInTinker(model)];
  const app = await open(await servePageFor(engine.address), await profile());
  const { page } = app;
  await app.useEngine('test/model', address);
  await page.getByText('constrained decoding is off').waitFor();
  expect(hub.fetches.map(({ name }) => name).join()).not.toContain('safetensors');
  await app.set({
    Estimator: 'mosaic',
    Steps: 2,
    'Tasks a step': 1,
    'Group size': 2,
    'Turn limit': 1,
    'Tokens a reply': 3,
    'Held-out tasks': 1,
  });
  await app.untilReady();
  await app.button('Step').click();
  await app.untilStep(1);
  await app.untilPaused();
  engine.tinker.restart();
  await playToTheEnd(app);
  await page.getByText(/sampler and trainer differed by 0\.000/).waitFor();

  await page.getByText('saved 2').waitFor();
  await page.reload();
  await app.untilStep(2);
  await app.button('What if…').click();
  await app.button('Run the branch').click();
  await page.getByTestId('change').waitFor();
  await app.button('Close').last().click();
  await app.button('Credit lab').click();
  await page.getByLabel('Continuations from each cut').selectOption('16');
  await app.measure();
  await page.getByTestId('samples').filter({ hasText: '16' }).waitFor();
  await app.button('Runs').click();
  const zip = await downloaded(app, () => page.getByLabel('Export').selectOption('adapter'));
  expect(zip.toString('latin1')).toMatch(/^PK[^]*adapter_model\.safetensors/);
});
