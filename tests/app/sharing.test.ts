/** @module-tag full */
import Papa from 'papaparse';
import type { Browser, BrowserContext } from 'playwright-core';
import { expect, test } from 'vitest';
import type { AppPage } from '../../scripts/appPage';
import { chatModel, stateIn } from '../support/fixtures';
import { alertIn, downloaded, fileOfOpenRun, playToTheEnd, usePage } from '../support/page';
import { serve, standInChat, standInHub } from '../support/servers';

const { open, profile, browser, site } = usePage();

const SMALL = 'rollout.tasks=3&rollout.groupSize=4&eval.tasks=6';
const PATIENT = { timeout: 60_000 };

const stageOf = (app: AppPage) => app.page.locator('main').innerText();
const shownStep = (app: AppPage) => app.page.getByTestId('shown-step').textContent();
const paste = (app: AppPage, fragment: string) => app.page.goto(`${site().address}#${fragment}`);

/** Until the run has been trained as far as the link says. */
async function untilArrived(app: AppPage, step: number) {
  await app.untilStep(step);
  await app.untilPaused();
}

async function openLink(fragment: string, step = 0, on: Browser | BrowserContext = browser()) {
  return open(`${site().address}#${fragment}`, on, step ? (app) => untilArrived(app, step) : undefined);
}

async function copiedLink(app: AppPage) {
  await app.page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await app.button('Share').click();
  await app.button('Copy link').click();
  await app.page.getByText('Copied.').waitFor();
  await app.button('Close').click();
  return app.page.evaluate(() => navigator.clipboard.readText());
}

async function savedRuns(app: AppPage) {
  await app.button('Runs').click();
  await app.page.getByRole('dialog').waitFor();
  const names = await app.page
    .locator('.runs input.name')
    .evaluateAll((all) => all.map(({ value }) => value));
  await app.button('Close').click();
  return names.sort();
}

test("the finer settings follow the world's level, unless they were chosen, and a link holds both", async () => {
  const app = await openLink(`recipe=mosaic-fork&${SMALL}`);
  const valueOf = (label: string) => app.page.getByLabel(label, { exact: true }).inputValue();
  const shown = () => Promise.all(['Parts of a question', 'Unreliable sources', 'Turn limit'].map(valueOf));
  await app.set({ Level: 'hard' });
  await expect.poll(shown).toEqual(['3', '0.5', '4']);
  await app.set({ 'Unreliable sources': 0.1 });
  await app.untilReady();
  const opened = await open(await copiedLink(app));
  expect(await opened.page.getByLabel('Unreliable sources', { exact: true }).inputValue()).toBe('0.1');
  expect(await opened.page.getByLabel('Turn limit', { exact: true }).inputValue()).toBe('4');
  await app.set({ Level: 'easy' });
  await expect.poll(shown).toEqual(['0', '0.1', '2']);
});

test('a copied link opens the same view and gives the same run, through a change of setting', async () => {
  const first = await open();
  await first.set({ Seed: 5, 'Tasks a step': 3, 'Held-out tasks': 6, 'Evaluate every': 2, Steps: 2 });
  await first.untilReady();
  await playToTheEnd(first);
  await first.set({ 'Learning rate': 0.003, Steps: 4 });
  await playToTheEnd(first);
  await first.page.getByLabel('Timeline').fill('3');
  await first.page.locator('.group-tabs [aria-pressed="false"]').last().click();
  await first.page.getByRole('button', { name: /^Rollout 3, 1\/executor/ }).click();
  await first.button('Diagnostics').click();

  const link = await copiedLink(first);
  expect(link).toMatch(
    /#recipe=flow-grpo&seed=5&.*&train.learningRate@2=0.003&trained=4&.*step=3&.*rollout=3/,
  );
  await expect.poll(() => first.page.url(), PATIENT).toBe(link);

  // It has storage of its own, so it can only have trained the run again.
  const second = await open(link, await profile(), (app) => untilArrived(app, 4));
  expect(await stageOf(second)).toBe(await stageOf(first));
  expect(await copiedLink(second)).toBe(link);
  const [theirs, ours] = [
    await stateIn(await fileOfOpenRun(first)),
    await stateIn(await fileOfOpenRun(second)),
  ];
  expect(ours.steps).toHaveLength(4);
  expect(ours).toEqual(theirs);

  await second.page.reload();
  await untilArrived(second, 4);
  await expect.poll(() => stageOf(second), PATIENT).toBe(await stageOf(first));
  expect(await savedRuns(second)).toHaveLength(1);
});

test('a link holds what is chosen in a Combee step', async () => {
  const first = await openLink('recipe=combee-ace&eval.tasks=6&combee.batch=4&step=1', 1);
  const opening = await stageOf(first);
  await first.page.locator('.proposals button').last().click();
  expect(await stageOf(first)).not.toBe(opening);
  const link = await copiedLink(first);
  const second = await open(link, browser(), (app) => untilArrived(app, 1));
  const inspected = (app: AppPage) =>
    app.page.getByRole('region', { name: 'Inspector' }).locator('h2').innerText();
  expect(link).toMatch(/&focus=proposal-\d$/);
  expect(await inspected(second)).toBe(await inspected(first));
});

test('a link into a lesson opens its recording and its selection, and the arrow keys go through it', async () => {
  const untilRead = (app: AppPage) => app.page.getByTestId('words').waitFor();
  const partOf = (app: AppPage) =>
    app.page.locator('.lesson-parts [aria-current="step"]').getAttribute('aria-label');
  const first = await open(`${site().address}#lesson=agentflow&mode=presenter`, browser(), untilRead);
  for (const key of ['ArrowRight', 'PageDown', 'ArrowLeft']) await first.page.keyboard.press(key);
  expect(await partOf(first)).toMatch(/^Part 2/);
  await untilRead(first);
  for (const key of ['.', '.', ',', 'g', 'Escape']) await first.page.keyboard.press(key);
  expect(await shownStep(first)).not.toBe('0');

  const link = await copiedLink(first);
  expect(link).toMatch(/#lesson=agentflow&part=2&recording=agentflow&trained=\d+&step=\d+&group=/);
  const second = await open(link, browser(), untilRead);
  await expect.poll(() => stageOf(second), PATIENT).toBe(await stageOf(first));
  expect(await partOf(second)).toBe(await partOf(first));
  expect(await copiedLink(second)).toBe(link);
  expect(second.page.workers()).toEqual([]);
});

test('a clicker plays the run of a prediction before it goes on', async () => {
  const untilAsked = (app: AppPage) => app.button('Play the recording').waitFor();
  const { page } = await open(`${site().address}#lesson=combee&part=2&mode=presenter`, browser(), untilAsked);
  await page.keyboard.press('PageDown');
  await page.getByRole('heading', { name: 'What happened' }).waitFor();
  await page.keyboard.press('PageDown');
  expect(await page.locator('.guide h3').textContent()).toBe('Shuffle and reduce');
});

test('a damaged link says so and opens the defaults, in a new tab or over a run, which stays saved', async () => {
  const plain = await open();
  const app = await openLink('recipe=mosaic-fork&seed=9&rollout.groupSize=<b>1');
  await alertIn(app, /This link is damaged, so it opens the defaults.*not "<b>1"/);
  expect(await stageOf(app)).toBe(await stageOf(plain));

  await paste(app, `recipe=grpo&seed=4&${SMALL}&step=2&group=9`);
  await alertIn(app, 'The link selects group 9, which this run does not have');
  await untilArrived(app, 2);
  const before = await fileOfOpenRun(app);
  await paste(app, 'recipe=gr');
  await alertIn(app, 'This link is damaged');
  await app.untilReady();
  await expect.poll(() => stageOf(app), PATIENT).toBe(await stageOf(plain));
  await app.button('Runs').click();
  const after = await downloaded(app, () => app.page.locator('.runs li').getByLabel('Download').click());
  expect(after.equals(before)).toBe(true);
});

test('a link asks before it trains for long', async () => {
  const app = await openLink(`recipe=grpo&${SMALL}&steps=5000&step=5000`);
  await app.button('Train to step 5000').waitFor();
  await app.untilPaused();
  await app.button('Stay here').click();
  await expect.poll(() => app.page.url(), PATIENT).not.toContain('step=5000');
  expect(await app.step()).toBe(0);
});

test('a link downloads a model only once that is agreed to', async () => {
  const { hub, address } = await standInHub(chatModel());
  const context = await profile();
  await context.addInitScript((hub) => sessionStorage.setItem('tessera-hub', JSON.stringify(hub)), address);
  const app = await openLink(`recipe=grpo&model=test/model&seed=8&${SMALL}`, 0, context);
  await alertIn(app, 'uses test/model, a download from the Hub');
  expect(hub.tokens.hub.size).toBe(0);
  await app.button('Download and open').click();
  await app.page.getByText('The plan is below').waitFor();
  expect(await app.button('Model').innerText()).toBe('model');
  expect(await app.page.getByLabel('Seed', { exact: true }).inputValue()).toBe('8');
});

test('a link never calls the server that its tab has used, and says that it leaves one out', async () => {
  const { chat, address } = await standInChat();
  const app = await openLink(`recipe=flow-grpo&${SMALL}`);
  async function connect() {
    await app.button('Model').click();
    await app.button('On a server').click();
    await app.page.getByLabel('Address', { exact: true }).fill(address);
    await app.page.getByLabel('Served model', { exact: true }).fill('m');
    await app.button('Connect').click();
    await app.page.getByText('On a server, m is').waitFor();
    await app.untilReady();
    return chat.requests.length;
  }

  let calls = await connect();
  await app.button('Share').click();
  expect(await app.page.getByTestId('left-out').textContent()).toContain('It leaves out the server');
  await paste(app, `recipe=flow-grpo&seed=2&${SMALL}&step=1`);
  await app.button('Close').click();
  await app.button('Disconnect and open').click();
  await untilArrived(app, 1);
  expect(chat.requests).toHaveLength(calls);

  calls = await connect();
  await app.page.goto('about:blank');
  await paste(app, `recipe=flow-grpo&seed=3&${SMALL}&step=1`);
  await untilArrived(app, 1);
  expect(chat.requests).toHaveLength(calls);
});

test('presenter mode has larger type, and is worked from the keyboard', async () => {
  const app = await openLink(`recipe=grpo&${SMALL}&steps=2`);
  const { keyboard } = app.page;
  const typeSize = () => app.page.evaluate(() => parseFloat(getComputedStyle(document.body).fontSize));
  const usual = await typeSize();
  await app.button('Share').click();
  await app.button('Presenter mode').click();
  await app.button('Leave presenter mode').waitFor();
  const large = await typeSize();
  expect(large).toBeGreaterThanOrEqual(1.4 * usual);
  await keyboard.press('+');
  expect(await typeSize()).toBeGreaterThan(large);

  await keyboard.press('Space');
  await untilArrived(app, 2);
  await expect.poll(() => shownStep(app), PATIENT).toBe('2');
  for (const [key, step] of Object.entries({ ArrowLeft: '1', PageUp: '0', ArrowRight: '1' })) {
    await keyboard.press(key);
    expect(await shownStep(app)).toBe(step);
  }
  await keyboard.press('3');
  expect(
    await app.page.locator('main .panel').evaluateAll((all) => all.map((each) => each.ariaLabel)),
  ).toEqual(['Group']);

  await keyboard.press('?');
  await app.page.getByRole('dialog', { name: 'Keys' }).waitFor();
  await keyboard.press('Escape');
  await expect.poll(() => app.page.url(), PATIENT).toMatch(/step=1&mode=presenter$/);
  await keyboard.press('Escape');
  expect(await typeSize()).toBe(usual);
});

test('the HTML from Share shows the chosen panels in another site, and saves nothing', async () => {
  const context = await profile();
  const app = await openLink(`recipe=grpo&${SMALL}&steps=2`, 0, context);
  const question = await app.page.locator('.group h2').textContent();
  await app.button('Share').click();
  await app.page.getByRole('checkbox', { name: 'Curves' }).uncheck();
  await app.page.getByRole('checkbox', { name: 'Inspector' }).check();
  const html = await app.page.getByLabel('HTML to embed').inputValue();
  const host = await serve((_, response) => response.setHeader('content-type', 'text/html').end(html));
  await app.page.goto(host.address);

  const frame = app.page.frameLocator('iframe');
  await frame.getByText(question!).first().waitFor();
  const shown = await frame.locator('.panel').evaluateAll((all) => all.map((each) => each.ariaLabel));
  expect(shown).toEqual(['Group', 'Inspector']);
  await frame.getByRole('button', { name: 'Play', exact: true }).click();
  await frame.locator('[data-status="paused"]').filter({ hasText: 'step 2' }).waitFor();
  expect(await frame.getByRole('link').getAttribute('href')).toMatch(/#recipe=grpo&(?!.*embed)/);
  // Another port is the same site, so the frame had this very storage.
  expect(await savedRuns(await open(site().address, context))).toEqual([]);
});

test('the theme goes round dark, light and the system’s, and outlives the page', async () => {
  const app = await openLink(`recipe=grpo&${SMALL}`);
  const scheme = () => app.page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
  await app.button('Light or dark').click();
  await app.page.reload();
  for (const wanted of ['dark', 'light', 'light dark']) {
    await expect.poll(scheme, PATIENT).toBe(wanted);
    await app.button('Light or dark').click();
  }
});

test('a chart and the group export as SVG, PNG and CSV, with what the page shows', async () => {
  const app = await openLink(`recipe=flow-grpo&${SMALL}&steps=2&step=2&group=1`, 2);
  const { page } = app;
  const success = await app.reading('Held-out success');
  const question = (await page.locator('.group h2').textContent())!;
  const advantages = await page
    .locator('.rows .tile')
    .evaluateAll((all) => all.map((tile) => tile.dataset.advantage ?? ''));
  await app.button('Share').click();
  const exported = (name: string) => downloaded(app, () => app.button(name).click());
  const table = async (name: string) =>
    Papa.parse<Record<string, string>>((await exported(`${name} as CSV`)).toString().trim(), { header: true })
      .data;

  const curve = await table('Held-out success');
  expect(curve.map(({ step }) => step)).toEqual(['0', '1', '2']);
  expect(Number(curve[2]['Held-out success'])).toBe(success);
  expect((await table('Group 1 of step 2')).map(({ advantage }) => advantage)).toEqual(advantages);

  for (const [name, words] of [
    ['Held-out success', '100%'],
    ['Group 1 of step 2', question],
  ]) {
    const svg = (await exported(`${name} as SVG`)).toString();
    const written = await page.evaluate((svg) => {
      const texts = new DOMParser().parseFromString(svg, 'image/svg+xml').querySelectorAll('text');
      return [...texts].map(({ textContent }) => textContent);
    }, svg);
    expect(written).toContain(words);
    expect(written).toContain('Tessera · AgentFlow, seed 1');
    expect(svg).toContain('data:font/woff2');
    expect(svg).not.toMatch(/foreignObject|oklab|var\(--|127\.0\.0\.1/);

    const { width, inked } = await page.evaluate(
      async (base64) => {
        const picture = await createImageBitmap(
          await (await fetch(`data:image/png;base64,${base64}`)).blob(),
        );
        const { width, height } = picture;
        const canvas = new OffscreenCanvas(width, height).getContext('2d')!;
        canvas.drawImage(picture, 0, 0);
        const pixels = new Uint32Array(canvas.getImageData(0, 0, width, height).data.buffer);
        return { width, inked: pixels.filter((pixel) => pixel !== 0xffffffff).length / pixels.length };
      },
      (await exported(`${name} as PNG`)).toString('base64'),
    );
    expect(width).toBe(2000);
    expect(inked).toBeGreaterThan(0.02);
    expect(inked).toBeLessThan(0.7);
  }
});
