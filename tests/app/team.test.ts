/** @module-tag full */
import { expect, test } from 'vitest';
import '../../src/methods';
import { fileOf } from '../../src/io/folder';
import { openRunFile, savedTrace } from '../../src/run/runFile';
import { decodeTrace } from '../../src/run/traces';
import { sampledLogprobs } from '../../src/trace/records';
import { alertIn, fileOfOpenRun, numberIn, playToTheEnd, usePage } from '../support/page';

const { open } = usePage();

async function openTeam(settings: Record<string, string | number>) {
  const app = await open();
  await app.chooseRecipe('team-opd');
  await app.set({ 'Held-out tasks': 12, 'Tasks a step': 3, ...settings });
  await app.untilReady();
  return app;
}

test("a searcher's token shows the trace's figures, and both models' top choices", async () => {
  const app = await openTeam({ Teacher: 'ready', Steps: 2 });
  const { page } = app;
  await playToTheEnd(app);
  await page.getByLabel('Timeline').fill('1');
  await page.locator('.group-tabs button').nth(1).click();
  await page.getByRole('button', { name: /^Rollout 3, 1\/searcher 1,/ }).click();

  const saved = await openRunFile(fileOf('run', await fileOfOpenRun(app)));
  const { rollouts, reports } = (await decodeTrace('trace', await savedTrace(saved, 1))).groups[1];
  const session = rollouts[2].sessions[1];
  const { teacherLogprobs, credit } = reports[2][session.path];
  const tokens = page.getByLabel('The searcher’s tokens').getByRole('button');
  expect(await tokens.count()).toBe(teacherLogprobs!.length);
  expect(await page.locator('.taught .masked').allTextContents()).toEqual(
    session.turns.slice(1).map(({ prompt }) => prompt.trim()),
  );

  // The third token is the query's word, which the teacher has learnt and the student has not.
  const [teacher, student] = [teacherLogprobs![2], sampledLogprobs(session)[2]];
  expect(Math.abs(teacher - student)).toBeGreaterThan(0.3);
  await tokens.nth(0).click();
  await tokens.nth(2).click();
  await page.mouse.move(0, 0);
  const shown = async (id: string) => numberIn(await page.getByTestId(id).textContent());
  expect(await shown('teacher-logprob')).toBeCloseTo(teacher, 4);
  expect(await shown('student-logprob')).toBeCloseTo(student, 4);
  expect(await shown('gap')).toBeCloseTo(teacher - student, 4);
  expect(await shown('token-advantage')).toBeCloseTo(credit!.tokens![2], 6);
  expect(await tokens.nth(2).getAttribute('style')).toContain(teacher > student ? '--up' : '--down');
  const chosen = page.getByLabel('Student’s top choices').locator('[aria-current="true"] .figure');
  expect(numberIn(await chosen.textContent())).toBeCloseTo(Math.exp(student), 3);
  expect(await page.getByLabel('Teacher’s top choices').locator('.likely').count()).toBe(3);

  await tokens.nth(0).hover();
  expect(await shown('gap')).toBeCloseTo(teacherLogprobs![0] - sampledLogprobs(session)[0], 4);
  expect(numberIn(await page.getByLabel('Rewards by role').getByTestId('reward').textContent())).toBeCloseTo(
    rollouts[2].reward!.value,
    3,
  );
  await app.button('Team').click();
  expect(await app.reading('Divergence from the teacher')).toBe(saved.curves.steps[1].team!.divergence);
});

test('both stages show their own agent, survive a reload, and can be measured and edited', async () => {
  const app = await openTeam({ 'Steps of stage one': 2, Steps: 3 });
  const { page } = app;
  await playToTheEnd(app);
  await page.getByRole('heading', { name: 'The team' }).waitFor();
  await page.getByLabel('Timeline').fill('2');
  await page.getByRole('heading', { name: 'The cascade' }).waitFor();
  await app.button('Credit lab').click();
  await app.measure();
  await page.getByRole('figure', { name: 'Agreement of role' }).waitFor();

  await page.reload();
  await app.untilStep(3);
  await app.button('Training').click();
  await page.getByLabel('Timeline').press('End');
  await page.getByRole('button', { name: /^Rollout 1, 1\/searcher 1,/ }).click();
  await page.getByLabel('Teacher’s top choices').locator('.likely').first().waitFor();
  await app.button('What if…').click();
  await page.getByRole('dialog').getByRole('textbox').first().fill("Summary: Ada's foe is Wes.");
  await page.getByRole('dialog').getByRole('button', { name: /^Run/ }).click();
  await page.getByRole('dialog').locator('li', { hasText: "Ada's foe is Wes." }).first().waitFor();
});

test('a folder can be the teacher, unless it has another tokenizer', async () => {
  const app = await openTeam({ Steps: 1 });
  async function choose(folder: string) {
    // A folder that is refused leaves the dialog open.
    if (!(await app.page.getByRole('dialog').count())) await app.button('Model').click();
    await app.button('Teacher').click();
    const [chooser] = await Promise.all([
      app.page.waitForEvent('filechooser'),
      app.button('Teacher from a folder…').click(),
    ]);
    await chooser.setFiles(folder);
  }
  await choose('public/models/pocket-fork');
  await alertIn(app, 'another tokenizer');
  await choose('public/models/pocket-team-teacher');
  await app.untilReady();
  await app.page.getByText('The teacher is pocket-team-teacher.').waitFor();
  await playToTheEnd(app);
  await app.button('Team').click();
  expect(await app.reading('Divergence from the teacher')).toBeGreaterThan(0.05);

  // After a reload the folder is gone. The run opens without it, and goes on once the right one is chosen.
  await app.page.reload();
  await app.untilStep(1);
  await app.set({ Steps: 2 });
  await app.button('Play').click();
  await alertIn(app, 'is not loaded');
  await choose('public/models/pocket-team');
  await alertIn(app, 'other weights');
  await choose('public/models/pocket-team-teacher');
  await app.untilPaused();
  expect(await app.step()).toBe(1);
  await playToTheEnd(app);
  expect(await app.step()).toBe(2);
});

test('any recipe can take a teacher, and shows its tokens and its divergence', async () => {
  const app = await open();
  await app.set({ 'Held-out tasks': 12, 'Tasks a step': 2, Steps: 2 });
  await app.button('Model').click();
  await app.button('Teacher').click();
  const [chooser] = await Promise.all([
    app.page.waitForEvent('filechooser'),
    app.button('Teacher from a folder…').click(),
  ]);
  await chooser.setFiles('public/models/pocket');
  await app.page.getByText('The teacher is pocket.').waitFor();
  await app.untilReady();
  await playToTheEnd(app);
  // The teacher is the student's own base, so the two never part.
  expect(await app.reading('Divergence from the teacher')).toBe(0);
  await app.page.getByLabel('The planner’s tokens').getByRole('button').first().click();
  await app.page.getByLabel('Teacher’s top choices').locator('.likely').first().waitFor();
  expect(await numberIn(await app.page.getByTestId('token-advantage').textContent())).toBe(0);
});
