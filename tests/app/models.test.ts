/** @module-tag full */
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { AppPage } from '../../scripts/appPage';
import { createTrial } from '../../src/engine/trial';
import { decoderConfig } from '../../src/models/config';
import { encodeSafetensors } from '../../src/models/safetensors';
import { chatModel, fixture, patchJson, readJsonFile, stateIn, withHeader } from '../support/fixtures';
import { alertIn, downloaded, fileOfOpenRun, playToTheEnd, usePage } from '../support/page';
import { standInChat, standInHub } from '../support/servers';

const { open, profile, limitStorage } = usePage();

const SMALL = { 'Tasks a step': 2, 'Held-out tasks': 2, 'Group size': 4 };
const SHARD = 'model-00001-of-00003.safetensors';
const PIECE = 8 * 2 ** 20;
const untilPlanned = (app: AppPage) => app.page.getByText('The plan is below').waitFor();
const entry = (app: AppPage) => app.page.getByRole('listitem', { name: 'test/model' });

/** Its first shard is padded out to several of the cache's pieces. */
function largeModel() {
  const folder = chatModel();
  const file = readFileSync(join(folder, SHARD));
  const end = file.length - 8 - Number(file.readBigUInt64LE(0));
  const padding = { dtype: 'U8', shape: [3 * PIECE], data_offsets: [end, end + 3 * PIECE] };
  writeFileSync(
    join(folder, SHARD),
    Buffer.concat([
      withHeader(file, (header) => Object.assign(header, { padding })),
      Buffer.alloc(3 * PIECE, 1),
    ]),
  );
  return folder;
}

function largePiecesStored(size: number) {
  return new Promise((resolve) => {
    indexedDB.open('tessera-models').onsuccess = ({ target: { result: db } }) => {
      db.transaction('pieces').objectStore('pieces').getAll().onsuccess = ({ target }) => {
        db.close();
        resolve(target.result.filter((piece) => piece.size === size).length);
      };
    };
  });
}

test('a download shows progress, is cancelled, resumes, trains flow-grpo, and reopens after a reload with no Hub', async () => {
  const { hub, address, close } = await standInHub(largeModel());
  const app = await open();
  Object.assign(hub, { fault: 'stalled', faultAt: 2.5 * PIECE });
  await app.getModel('test/model', address);
  await app.page
    .getByTestId('download')
    .filter({ hasText: /of 25 MB/ })
    .waitFor();
  await expect.poll(() => app.page.evaluate(largePiecesStored, PIECE), { timeout: 60_000 }).toBe(2);
  await app.button('Cancel').click();
  await entry(app).getByText('so far').waitFor();

  hub.fault = '';
  await entry(app).getByRole('button', { name: 'Resume' }).click();
  await untilPlanned(app);
  expect(hub.fetches.filter(({ name }) => name === SHARD).map(({ from }) => from)).toEqual([0, 2 * PIECE]);
  expect(await app.page.getByTestId('timing').textContent()).toMatch(/^About [\d.]+ s a step/);
  await app.set({ ...SMALL, Steps: 2, 'Turn limit': 2, 'Tokens a reply': 40 });
  await playToTheEnd(app);
  await app.button('Diagnostics').click();
  expect(await app.reading('Tool errors')).toBe(0);

  close();
  await app.page.reload();
  await app.untilPaused();
  expect([await app.step(), await app.button('Model').innerText()]).toEqual([2, 'model']);
  await app.button('Runs').click();
  expect(
    (await downloaded(app, () => app.page.getByLabel('Export').selectOption('adapter'))).toString('latin1'),
  ).toContain('"base_model_name_or_path": "test/model"');
  await app.button('Close').click();
  await app.button('Model').click();
  await entry(app).getByLabel('Remove from the cache').click();
  await entry(app).waitFor({ state: 'detached' });
});

test('a corrupt download, a cut one and a wrong name each say what to do, and the run on screen stays', async () => {
  const { hub, address } = await standInHub(chatModel());
  const app = await open();
  await app.getModel('test/missing', address);
  await alertIn(app, /401.*name may be wrong/);
  await app.page.getByLabel('Hub name').fill('test/model');
  for (const [fault, message] of [
    ['corrupt', /checksum.*thrown away.*Try again/],
    ['cut off', /did not download.*go on from where it stopped/],
  ] as const) {
    hub.fault = fault;
    await app.button('Get').click();
    await alertIn(app, message);
  }
  expect(await app.page.getByTestId('progress').textContent()).toContain('Untrained, it solves');
  hub.fault = '';
  await app.button('Get').click();
  await untilPlanned(app);
});

test('a model that the store has no room for runs uncached, and says so', async () => {
  const { address } = await standInHub(largeModel());
  const context = await profile();
  await limitStorage(context, 1.5 * PIECE);
  const app = await open(undefined, context);
  await app.getModel('test/model', address);
  await untilPlanned(app);
  await app.page.getByText(/not cached, because the browser’s storage is full/).waitFor();
});

test('a model that claims absurd sizes is refused with only its config fetched', async () => {
  const folder = chatModel();
  patchJson(join(folder, 'config.json'), {
    hidden_size: 16_384,
    intermediate_size: 65_536,
    num_hidden_layers: 256,
  });
  const { hub, address } = await standInHub(folder);
  const app = await open();
  await app.getModel('test/model', address);
  await alertIn(app, /its weights alone need.*smaller model/);
  expect(hub.fetches.map(({ name }) => name)).toEqual(['config.json']);
});

/** Its width is one block, so it can be quantised. */
function blockyModel() {
  const folder = chatModel();
  patchJson(join(folder, 'config.json'), { hidden_size: 32 });
  const config = decoderConfig('', readJsonFile(join(folder, 'config.json')));
  const parts = encodeSafetensors(createTrial(config, 'full').tensors);
  writeFileSync(join(folder, 'model.safetensors'), Buffer.concat(parts));
  return folder;
}

test('a GGUF file and a quantised model load from the Hub, and a cut file from disk says so', async () => {
  const folder = blockyModel();
  const bytes = readFileSync(fixture('quantised', 'qwen3_5.gguf'));
  writeFileSync(join(folder, 'model-Q4_K_M.gguf'), bytes);
  const { address } = await standInHub(folder);
  const app = await open();
  await app.chooseRecipe('tool-choice');
  await app.getModel('test/model:4-bit', address);
  await untilPlanned(app);
  await app.button('Model').click();
  await app.page
    .getByLabel('GGUF file…')
    .setInputFiles({ name: 'cut.gguf', mimeType: '', buffer: bytes.subarray(0, -9) });
  await alertIn(app, /cut\.gguf.*cut short/);
  await app.page.getByLabel('Hub name').fill('test/model:Q4_K_M');
  await app.button('Get').click();
  await app.button('Model').getByText('Q4_K_M').waitFor();
  await untilPlanned(app);
});

test('a folder and a PEFT adapter load from disk, thinking shows, and a small budget says what would fit', async () => {
  const app = await open();
  await app.chooseRecipe('tool-choice');
  await app.button('Model').click();
  await app.page.getByLabel('Model from a folder…').setInputFiles(chatModel());
  await untilPlanned(app);
  await app.button('Model').click();
  await app.page.getByLabel('Start from a PEFT adapter…').setInputFiles(fixture('qwen3', 'adapter'));
  await app.page.getByText('starting from an imported adapter').waitFor();
  await app.button('Diagnostics').click();
  await untilPlanned(app);
  expect(await app.reading('KL to the base')).toBeGreaterThan(0);

  await app.set({ Thinking: true, 'Tokens a thought': 3000, 'Memory budget, GB': 0.01 });
  await alertIn(app, /needs at least.*It would fit with “Memory budget, GB” at \d/);
  await app.set({ 'Tokens a thought': 8 });
  await untilPlanned(app);
  expect((await app.page.locator('.exchange .thought').textContent())!.length).toBeGreaterThan(0);
});

test('a server plays the frozen roles, an outage pauses the run, and the key is stored nowhere', async () => {
  const KEY = 'sk-very-secret-key';
  const { chat, address } = await standInChat();
  const app = await open();
  const { page } = app;
  await app.set({ ...SMALL, Steps: 2 });
  await app.button('Model').click();
  await app.button('On a server').click();
  expect(await page.getByLabel('Address', { exact: true }).inputValue()).toBe('');
  for (const [label, value] of Object.entries({
    Address: address,
    'Served model': 'm',
    'Key, if it needs one': KEY,
    Retries: '0',
  }))
    await page.getByLabel(label, { exact: true }).fill(value);
  chat.intercept = (response) => response.destroy();
  await app.button('Connect').click();
  await alertIn(app, 'OLLAMA_ORIGINS');
  chat.intercept = () => false;
  await app.button('Connect').click();
  await page.getByText('On a server, m is the executor, generator, verifier').waitFor();
  await app.untilReady();
  await page.getByRole('button', { name: /^Rollout 1, 1\/executor/ }).click();
  await page.getByText('A server gives only text').waitFor();

  chat.intercept = (response) => response.writeHead(503).end();
  await app.button('Play').click();
  await alertIn(app, /The run paused.*503/);
  chat.intercept = () => false;
  await playToTheEnd(app);
  const file = await fileOfOpenRun(app);
  expect((await stateIn(file)).steps).toHaveLength(2);
  expect(chat.requests.at(-1)!.key).toBe(`Bearer ${KEY}`);
  const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage, location.href]));
  for (const text of [stored, file.toString('latin1'), app.errors.join()]) expect(text).not.toContain(KEY);
});
