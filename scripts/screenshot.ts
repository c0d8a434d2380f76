/** `npm run screenshot`: the docs' pictures, from real runs part of the way through. */
import { AppPage } from './appPage';
import { launchChrome } from './chrome';
import { serveSite } from './site';

const [LAST_STEP, SHOWN_STEP, MEASURED_STEP, TAUGHT_STEP] = [40, 10, 1, 42];

const site = await serveSite();
const browser = await launchChrome();
try {
  const app = await AppPage.open(browser, site.address);
  await app.set({ Steps: LAST_STEP });
  await app.page.getByText('More settings').click();
  await app.button('Play').click();
  await app.untilPaused();
  await app.page.getByLabel('Timeline').fill(String(SHOWN_STEP));
  await app.page.locator('.rows .current .tile.trained').last().click();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/screenshot.png' });

  await app.chooseRecipe('mosaic-fork');
  await app.untilReady();
  await app.button('Play').click();
  await app.untilPaused();
  await app.page.getByLabel('Timeline').fill(String(MEASURED_STEP));
  await app.button('Credit lab').click();
  await app.measure();
  await app.button('Inspect it').click();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/credit-lab.png' });

  await app.page.getByLabel('Open rollouts…').setInputFiles('tests/fixtures/rollouts/chat.jsonl');
  await app.button('Write an estimator').click();
  await app.button('Save').click();
  await app.page.getByRole('group', { name: 'gigpo' }).getByLabel('Rollout 2, turn 2').click();
  await app.page.getByRole('group', { name: 'mine' }).locator('.trained').first().waitFor();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/rollouts.png' });

  await app.button('Training').click();
  await app.chooseRecipe('team-opd');
  await app.untilReady();
  await app.button('Play').click();
  await app.untilPaused();
  await app.page.getByLabel('Timeline').fill(String(TAUGHT_STEP));
  await app.page.locator('.team [data-role="searcher"].member').first().click();
  await app.page.locator('.likely').first().waitFor();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/team.png' });

  await app.chooseRecipe('multi2-craft');
  await app.untilReady();
  app.page.setDefaultTimeout(0);
  await app.button('Play').click();
  await app.untilPaused();
  await app.page.locator('.moves .action').nth(4).click();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/multi2.png' });

  await app.chooseRecipe('combee-gepa');
  await app.untilReady();
  await app.button('Play').click();
  await app.untilPaused();
  await app.page.getByLabel('Timeline').fill('3');
  await app.page
    .getByRole('button', { name: /^Reflection \d+: kept/ })
    .first()
    .click();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/combee.png' });

  await app.chooseRecipe('flow-grpo');
  await app.untilReady();
  await app.button('Your tasks').click();
  await app.openTasks('examples/handbook/questions.csv');
  await app.openDocuments('examples/handbook/documents');
  await app.page.getByLabel('Kind of reward').selectOption('f1');
  await app.page.getByLabel('A sample reply').fill('The Petrel ferry');
  await app.button('Try').click();
  await app.page.getByLabel('A sample query').fill('morning ferry');
  await app.button('Search').click();
  await app.page.locator('.passage').first().waitFor();
  await app.page.mouse.move(0, 0);
  await app.page.screenshot({ path: 'docs/images/own-tasks.png' });

  await app.page.goto(`${site.address}#lesson=mosaic&part=2`);
  await app.page.locator('.formula > button').last().hover();
  await app.page.screenshot({ path: 'docs/images/lesson.png' });
} finally {
  await browser.close();
  await site.close();
}
