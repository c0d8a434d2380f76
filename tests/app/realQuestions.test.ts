/** @module-tag full */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { decodeRecording, recordingPath } from '../../src/app/lessons/recording';
import { TWO_WIKI } from '../../src/app/real/twoWiki';
import { findingsOn } from '../support/axe';
import { chatModel } from '../support/fixtures';
import { alertIn, downloaded, playToTheEnd, usePage } from '../support/page';
import { standInHub } from '../support/servers';
import { twoWikiCsv } from '../support/twoWiki';

const { open, profile } = usePage();

test('one click fetches the questions and the model, and the warmed agent takes a free question', async () => {
  const { address, hub } = await standInHub(chatModel());
  hub.intercept = (request) =>
    void (request.url = request.url!.replace(/HuggingFaceTB\/[^/]+/, 'test/model'));
  const app = await open(undefined, await profile());
  const { page } = app;
  await app.button('Model').click();
  await page.getByLabel('Hub address').fill(address);
  await page.keyboard.press('Escape');
  const replies = ['<p>Sign in</p>', twoWikiCsv()];
  await page.route(TWO_WIKI.address, (route) =>
    route.fulfill({ body: replies.shift(), headers: { 'access-control-allow-origin': '*' } }),
  );

  await app.button('Your tasks').click();
  await app.button('Try real questions').click();
  await alertIn(app, 'not the file of questions');
  await app.button('Try real questions').click();
  await page.getByText('The plan is below').waitFor();
  expect(await page.getByTestId('timing').textContent()).toMatch(/a step, by a trial: .* for 22 more/);

  await app.set({ Steps: 1 });
  await playToTheEnd(app);
  expect(await app.reading('Warm-up loss')).toBeGreaterThan(1);
  await page.getByText('In the warm-up these advantages train nothing').waitFor();
  await app.button('Read the held-out answers').click();
  expect(await page.locator('.answer-table tbody tr').count()).toBe(2);
  const csv = String(await downloaded(app, () => app.button('Download CSV').click()));
  expect(csv).toContain(await page.locator('.answer-table td').first().textContent());
  await page.keyboard.press('Escape');

  await app.button('Ask').click();
  await page.getByLabel('Question', { exact: true }).fill('Who made Low Tide?');
  await app.button('Ask both').click();
  await page.locator('.answers[data-over="true"]').waitFor();
  expect(await page.getByRole('region', { name: 'Trained', exact: true }).innerText()).toContain('search:');
});

test('the recorded run fills every panel with no model, and can be left for the built-in tasks', async () => {
  const recording = await decodeRecording(
    new Blob([readFileSync(`public/${recordingPath('real-questions')}`)]),
  );
  const { success, answers } = recording.evaluations.at(-1)!;
  const app = await open();
  const { page } = app;
  await app.button('Your tasks').click();
  await app.button('Watch a recorded run').click();
  await page.getByText('2WikiMultihopQA').first().waitFor();
  await app.untilStep(recording.steps.length);
  expect(await app.reading('Held-out success')).toBe(success);
  expect(await app.button('Model').textContent()).toContain('SmolLM2-135M');
  await page.locator('.tile').first().click();
  const { question } = recording.traces.at(-1)!.groups[0].task;
  expect(await page.getByRole('region', { name: 'Inspector' }).innerText()).toContain(question.slice(0, 20));
  expect(await findingsOn(page)).toEqual([]);

  await app.button('Read the held-out answers').click();
  await app.button('right').click();
  expect(await page.locator('.answer-table tbody tr').count()).toBe(
    answers!.filter((each) => each.success).length,
  );
  expect(await findingsOn(page)).toEqual([]);
  await page.keyboard.press('Escape');

  await app.button('Reset').click();
  expect(await app.step()).toBe(0);
  await app.button('Back to the built-in tasks').click();
  await app.untilReady();
  await page.getByText('Every role is played by Pocket').waitFor();
});
