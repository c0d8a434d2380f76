/** @module-tag full */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { AppPage } from '../../scripts/appPage';
import { jsonLines, tessera } from '../support/cli';
import { fixture, scratch, stateIn, withRecord } from '../support/fixtures';
import { alertIn, downloaded, fileOfOpenRun, playToTheEnd, usePage } from '../support/page';

const { open, profile, limitStorage } = usePage();

const SMALL = { 'Tasks a step': 2, 'Held-out tasks': 2 };
const row = (app: AppPage, name: string) => app.page.getByRole('listitem', { name, exact: true });
const asFile = (name: string, buffer: Buffer) => ({ name, buffer, mimeType: 'application/octet-stream' });

async function trainedTo(steps: number, context?) {
  const app = await open(undefined, context);
  await app.set({ ...SMALL, Steps: steps });
  await playToTheEnd(app);
  return app;
}

test('a run that is reloaded, paused and mid-step, ends with the very weights of one that never was', async () => {
  const app = await trainedTo(2);
  await app.page.getByLabel('Timeline').fill('1');
  await app.button('Pin').click();
  await app.button('Pinned step 1').click();
  const group = await app.page.locator('.rows').innerText();
  await fileOfOpenRun(app);
  await app.page.reload();
  await app.untilPaused();
  expect(await app.step()).toBe(2);
  await app.button('Pinned step 1').click();
  expect(await app.page.locator('.rows').innerText()).toBe(group);
  await app.button('Credit lab').click();
  await app.measure();
  expect(await app.page.getByTestId('samples').textContent()).toContain('32');

  await app.set({ Steps: 5000 });
  await app.button('Play').click();
  await app.untilStep(5);
  await app.page.reload();
  await app.untilPaused();
  const steps = (await app.step()) + 2;
  await app.set({ Steps: steps });
  await playToTheEnd(app);
  const straight = await stateIn(await fileOfOpenRun(await trainedTo(steps)));
  expect(await stateIn(await fileOfOpenRun(app))).toEqual(straight);
  expect(straight.steps).toHaveLength(steps);
});

test('a run whose GPU device is destroyed mid-step goes on to the very same weights, and a second loss offers Wasm', async () => {
  async function onWebGpu() {
    const app = await open();
    await app.chooseRecipe('grpo');
    await app.set({ ...SMALL, Steps: 3 });
    await app.chooseBackend('WebGPU');
    return app;
  }
  /** The device is destroyed as the step's backward pass and update are on their way to it. */
  const destroyInUpdate = (app: AppPage) =>
    app.page
      .workers()
      .findLast((worker) => worker.url().includes('trainer'))!
      .evaluate(() => {
        let isDue = false;
        const { setPipeline } = GPUComputePassEncoder.prototype;
        GPUComputePassEncoder.prototype.setPipeline = function (pipeline) {
          isDue ||= pipeline.label.startsWith('adamw');
          return setPipeline.call(this, pipeline);
        };
        const { createCommandEncoder } = GPUDevice.prototype;
        GPUDevice.prototype.createCommandEncoder = function () {
          if (isDue) this.destroy();
          return createCommandEncoder.call(this);
        };
      });

  const [straight, app] = [await onWebGpu(), await onWebGpu()];
  await playToTheEnd(straight);
  await app.button('Step').click();
  await app.untilPaused();
  await destroyInUpdate(app);
  await app.button('Play').click();
  await app.page.getByText('The GPU device was lost.').waitFor();
  await app.untilPaused();
  expect(await app.step()).toBe(3);
  expect(await stateIn(await fileOfOpenRun(app))).toEqual(await stateIn(await fileOfOpenRun(straight)));

  await app.set({ Steps: 8 });
  await destroyInUpdate(app);
  await app.button('Play').click();
  await app.button('Go on with Wasm').click();
  await app.untilPaused();
  expect(await app.step()).toBeGreaterThanOrEqual(3);
  expect(await app.page.getByTestId('badge').textContent()).toMatch(/^Wasm/);
});

test('runs are listed, renamed, reopened, exported and deleted, and their files go to and from the command line', async () => {
  const app = await trainedTo(2);
  const path = join(scratch(), 'from the page.run');
  writeFileSync(path, await fileOfOpenRun(app));
  jsonLines(await tessera(['train', '--resume', path, '--steps', '3', '--out', path, '--json']));
  await app.button('Reset').click();
  await app.untilReady();

  await app.button('Runs').click();
  await row(app, 'AgentFlow, seed 1').getByLabel('Name').fill('<b>mine</b>');
  await app.page.keyboard.press('Enter');
  const exported = (part: string) =>
    downloaded(app, () => row(app, '<b>mine</b>').getByLabel('Export').selectOption(part));
  expect((await exported('metrics')).toString().trim().split('\n')).toHaveLength(4);
  expect((await exported('model')).toString('latin1')).toMatch(/^PK[^]*model\/model\.safetensors/);

  await app.page.getByLabel('Import run files…').setInputFiles([path, fixture('format-1.run')]);
  await row(app, 'format-1').getByRole('button', { name: 'Open' }).click();
  await app.untilStep(20);
  await app.untilPaused();
  expect(await app.page.locator('.rows li').count()).toBeGreaterThan(1);
  await app.button('Runs').click();
  await row(app, 'from the page').getByRole('button', { name: 'Open' }).click();
  await app.page.getByTestId('shown-step').filter({ hasText: /^3$/ }).waitFor();
  expect(await app.page.getByLabel('Timeline').getAttribute('min')).toBe('0');

  await app.button('Runs').click();
  await row(app, '<b>mine</b>').getByLabel('Delete').click();
  await app.button('Delete for good').click();
  await expect.poll(() => app.page.locator('.runs li').count(), { timeout: 60_000 }).toBe(2);
  expect(await app.page.getByTestId('where').textContent()).toMatch(/private window.*download/);
});

test('a second tab can neither open nor delete a run, until the first has closed', async () => {
  const context = await profile();
  const first = await trainedTo(2, context);
  const second = await open(undefined, context);
  await second.button('Runs').click();
  const run = row(second, 'AgentFlow, seed 1');
  await run.getByRole('button', { name: 'Open' }).click();
  await alertIn(second, /open in another tab.*Close that tab, or copy/);
  await run.getByLabel('Delete').click();
  await second.button('Delete for good').click();
  await alertIn(second, 'it was not deleted');
  await run.getByLabel('Copy').click();
  await row(second, 'AgentFlow, seed 1 (copy)').waitFor();
  await first.page.close();
  await run.getByRole('button', { name: 'Open' }).click();
  await second.untilStep(2);
});

test('a full store keeps the earlier save, says so, and still gives the newer run as a file', async () => {
  const context = await profile();
  await limitStorage(context, 20e6);
  const app = await trainedTo(12, context);
  // Each pinned step adds its 1.5 MB of weights to the file.
  for (let step = 0; step < 12; step++) {
    await app.page.getByLabel('Timeline').fill(String(step));
    await app.button('Pin').click();
    await app.button(`Pinned step ${step}`).waitFor();
  }
  await app.set({ Steps: 13 });
  await playToTheEnd(app);
  await alertIn(app, /storage is full.*Earlier saves are untouched.*Download/);
  await app.button('Reset').click();
  await app.button('Runs').click();
  const file = await downloaded(app, () => row(app, 'AgentFlow, seed 1').getByLabel('Download').click());
  expect((await stateIn(file)).steps).toHaveLength(13);

  // The tab keeps the run's lock for as long as it holds steps that are not stored.
  await app.page.close();
  const other = await open(undefined, context);
  await other.button('Runs').click();
  await row(other, 'AgentFlow, seed 1').getByRole('button', { name: 'Open' }).click();
  await other.untilStep(1);
  expect(await other.step()).toBeLessThan(13);
});

test('where storage is denied, it trains, says that nothing is saved, and gives the run as a file', async () => {
  const context = await profile();
  await context.addInitScript(() => {
    const deny = () => {
      throw new DOMException('denied', 'SecurityError');
    };
    for (const name of ['indexedDB', 'sessionStorage']) Object.defineProperty(window, name, { get: deny });
    LockManager.prototype.request = async () => deny();
  });
  const app = await trainedTo(2, context);
  await alertIn(app, /no storage.*private windows.*Download/);
  expect((await stateIn(await fileOfOpenRun(app))).steps).toHaveLength(2);
});

test('a damaged file and one from a newer version are each refused by name, and the others are imported', async () => {
  const app = await open();
  const good = readFileSync(fixture('format-1-traces.run'));
  await app.button('Runs').click();
  await app.page.getByLabel('Import run files…').setInputFiles([
    asFile('damaged.run', Buffer.from(good).fill(7, 90_000, 90_004)),
    asFile(
      'newer.run',
      withRecord(good, (record) => (record.format = 2)),
    ),
    asFile('good.run', good),
  ]);
  await alertIn(
    app,
    /damaged\.run: it is damaged.*earlier copy[^]*newer\.run: it has format 2.*Update Tessera/,
  );
  expect(await app.page.locator('.runs li').count()).toBe(1);
  await row(app, 'good').getByRole('button', { name: 'Open' }).click();
  await app.untilStep(2);
});

test('Ask shows both agents on the memory board, and explains a question that the world cannot answer', async () => {
  const app = await trainedTo(1);
  await app.button('Ask').click();
  await app.page.getByLabel('Question', { exact: true }).fill('What is the capital of France?');
  await app.button('Ask both').click();
  await alertIn(app, 'such as');
  await app.page.getByLabel('Question', { exact: true }).fill("ada's rival");
  await app.button('Ask both').click();
  await app.page.locator('[data-over="true"]').waitFor();
  expect(await app.page.locator('.asked h2').textContent()).toBe('Who is the rival of Ada?');
  for (const name of ['Untrained', 'Trained']) {
    const board = app.page.getByRole('region', { name, exact: true });
    expect(await board.locator('tbody tr').first().innerText()).toMatch(/Ada's rival\s+(\w+)\s+\1 rival Ada/);
    expect(await board.locator('.outcome').count()).toBe(1);
  }
});
