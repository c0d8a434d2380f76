/** Walks through every view of the app. At each, a tour waits for `look`. */
import type { AppPage } from '../../scripts/appPage';
import type { RecipeName } from '../../src/run/spec';
import { chatModel, fixture } from './fixtures';
import { example } from './own';
import { alertIn, playToTheEnd } from './page';
import { standInHub } from './servers';

export type Look = (view: string) => Promise<void>;
type Tour = (app: AppPage, look: Look) => Promise<void>;

const BRIEF = { Steps: 2, 'Held-out tasks': 8 };

async function train(app: AppPage, recipe: RecipeName, settings: Record<string, string | number | boolean>) {
  await app.chooseRecipe(recipe);
  await app.set({ ...BRIEF, ...settings });
  await app.page.getByText('More settings').click();
  await app.untilReady();
  await playToTheEnd(app);
  // This ends the replay, which would change the page under the look.
  await app.page.getByLabel('Timeline').press('Home');
  await app.page.getByLabel('Timeline').press('End');
}

async function lookAtTabs(app: AppPage, look: Look, group: string, name: string) {
  for (const tab of await app.page.getByRole('group', { name: group }).getByRole('button').all()) {
    await tab.click();
    await look(`${name}: ${await tab.textContent()}`);
  }
}

async function lookAtDialog(app: AppPage, look: Look, opener: string) {
  await app.button(opener).click();
  await app.page.getByRole('dialog').waitFor();
  await look(opener);
  await app.page.keyboard.press('Escape');
}

async function lookAtModelTab(app: AppPage, look: Look, tab: string) {
  await app.button('Model').click();
  await app.button(tab).click();
  await look(`Models: ${tab}`);
  await app.page.keyboard.press('Escape');
}

async function lookAtLab(app: AppPage, look: Look) {
  await app.button('Credit lab').click();
  await app.page.getByLabel('Continuations from each cut').selectOption('16');
  await app.measure();
  await look('Credit lab');
}

async function lookAtAnswers(app: AppPage, look: Look) {
  await app.button('Ask').click();
  await app.button('Ask both').click();
  await app.page.locator('.answers[data-over="true"]').waitFor();
  await look('Ask');
}

const follow = ({ page }: AppPage, fragment: string) => page.goto(`${page.url().split('#')[0]}#${fragment}`);

type OtherTour = 'frame' | 'lessons' | 'links' | 'logs' | 'own tasks';

export const TOURS: Record<RecipeName | OtherTour, Tour> = {
  async frame(app, look) {
    await app.set({ 'Group size': 1 });
    await look('every setting, one of them refused');
    await app.page.getByTestId('badge').click();
    await look('Backend');
    await app.page.keyboard.press('Escape');
    await lookAtModelTab(app, look, 'In this tab');
    await lookAtModelTab(app, look, 'On a server');
    await app.button('Check this device').click();
    await app.page.locator('.check td').first().waitFor();
    await look('Check this device');
  },

  async 'flow-grpo'(app, look) {
    await train(app, 'flow-grpo', { 'Tasks a step': 3 });
    await app.button('Pin').click();
    await lookAtTabs(app, look, 'Which curves', 'Training');
    await app.button('What if…').click();
    await app.button('Run the branch').click();
    await app.page.getByTestId('change').waitFor();
    await look('What if');
    await app.page.keyboard.press('Escape');
    await lookAtDialog(app, look, 'Runs');
    await lookAtAnswers(app, look);
    await app.button('Compare').click();
    await app.page.getByLabel('Add run files…').setInputFiles(fixture('format-1.run'));
    await app.button('Remove A').waitFor();
    await look('Compare');
    await app.button('Performance').click();
    await app.page.getByRole('table', { name: 'Time' }).waitFor();
    await look('Performance');
  },

  async grpo(app, look) {
    await train(app, 'grpo', {});
    await look('Training');
  },

  async 'tool-choice'(app, look) {
    await train(app, 'tool-choice', {});
    await look('Training');
    await lookAtAnswers(app, look);
  },

  async 'mosaic-compact'(app, look) {
    await train(app, 'mosaic-compact', { 'Tasks a step': 2 });
    await app.page.locator('.tile[data-type="compaction"]').first().click();
    await look('Training');
    await lookAtAnswers(app, look);
  },

  async 'mosaic-fork'(app, look) {
    await train(app, 'mosaic-fork', { 'Tasks a step': 2 });
    await app.page.locator('.tile[data-type="subagent"]').first().click();
    await look('Training');
    await lookAtLab(app, look);
  },

  async 'team-opd'(app, look) {
    await train(app, 'team-opd', { 'Tasks a step': 2, 'Steps of stage one': 1 });
    await app.page.getByRole('button', { name: /^Rollout 1, 1\/searcher 1,/ }).click();
    await app.page.locator('.likely').first().waitFor();
    await app.button('Team').click();
    await look('the team');
    await app.page.getByLabel('Timeline').fill('1');
    await app.button('Learning').click();
    await look('the cascade');
    await lookAtModelTab(app, look, 'Teacher');
  },

  async 'multi2-craft'(app, look) {
    const stages = { 'Supervised steps': 1, 'Warm-up steps': 1, 'Offline steps': 1, Steps: 4 };
    const sizes = { 'Episodes of data': 30, 'Rows an update': 16, 'Tasks a step': 2 };
    await train(app, 'multi2-craft', { ...sizes, ...stages });
    await look('Training: Learning');
    await app.page.locator('.moves .action').first().click();
    await app.button('Critic').click();
    await look('Training: Critic');
    await lookAtModelTab(app, look, 'Recipes and data');
  },

  async 'combee-ace'(app, look) {
    await train(app, 'combee-ace', {});
    await look('Training');
    await app.page.getByRole('region', { name: 'Playbook' }).locator('tbody button').first().click();
    await app.button('Cost').click();
    await look('a line of the playbook');
    await lookAtDialog(app, look, 'Edit…');
    await app.button('Experiments').click();
    await app.button('Sweep the batch size').waitFor();
    await look('Experiments');
  },

  async 'combee-gepa'(app, look) {
    await train(app, 'combee-gepa', { Steps: 3, 'Batch-size controller': true, 'Largest batch': 20 });
    await app.page.getByRole('button', { name: /^Reflection 1:/ }).click();
    await look('a reflection');
    await app.page.getByRole('region', { name: 'Candidates' }).getByRole('button').last().click();
    await app.button('Controller').click();
    // The clock decides which reason the controller gives, so the longest is put in its place.
    await app.page
      .locator('.fit .reading small')
      .evaluate(
        (reason) => (reason.textContent = 'chosen, with α = -0.05, too flat for a larger batch to pay'),
      );
    await look('a candidate');
  },

  async lessons(app, look) {
    const { page } = app;
    await app.button('Lessons').click();
    await app.button('Start Mosaic').waitFor();
    await look('the list');
    await app.button('Start Mosaic').click();
    await app.button('Next').click();
    await page.locator('.katex').first().waitFor();
    await page.getByTestId('words').getByText('advantage', { exact: true }).hover();
    await page.getByRole('tooltip').waitFor();
    await look('a formula and a term');
    await app.button('Next').click();
    await page.getByRole('radio').last().check();
    await look('a prediction');
    await app.button('Play the recording').click();
    await page.getByRole('heading', { name: /as you predicted/i }).waitFor();
    await look('a finding');
  },

  async links(app, look) {
    const { page } = app;
    await lookAtDialog(app, look, 'Share');
    await follow(app, 'recipe=gr');
    await alertIn(app, 'This link is damaged');
    await look('a damaged link');
    await follow(app, 'recipe=grpo&steps=5000&step=5000');
    await app.button('Train to step 5000').waitFor();
    await look('a link that asks');
    await follow(app, 'lesson=agentflow&part=2&mode=presenter');
    await page.locator('.katex').first().waitFor();
    await look('presenter mode');
    await lookAtDialog(app, look, 'Keys');
    await follow(app, 'recording=agentflow&step=8&embed=curves,group,timeline');
    await page.locator('.embed .tile').first().waitFor();
    await look('embedded');
  },

  async logs(app, look) {
    await app.button('Credit lab').click();
    await app.page.getByLabel('Open rollouts…').setInputFiles(fixture('rollouts/chat.jsonl'));
    await app.button('Write an estimator').click();
    await app.page.getByRole('region', { name: 'Trial' }).waitFor();
    await look('Write an estimator');
    await app.button('Save').click();
    await app.page.getByRole('group', { name: 'mine' }).locator('.trained').first().waitFor();
    await app.page.getByLabel('Open rollouts…').setInputFiles(example('handbook/questions.csv'));
    await alertIn(app, 'questions.csv');
    await look('a log, and a file that is none');
  },

  async 'own tasks'(app, look) {
    const { page } = app;
    await app.button('Your tasks').click();
    await page.getByText('Pocket cannot read your wording').waitFor();
    await look('empty');
    await app.openTasks(example('handbook/questions.csv'));
    await app.openDocuments(example('handbook/documents'));
    await page.getByLabel('A sample query').fill('morning ferry');
    await app.button('Search').click();
    await page.locator('.passage').first().waitFor();
    await page.getByLabel('Kind of reward').selectOption('function');
    await look('filled in');

    const { address } = await standInHub(chatModel());
    await app.getModel('test/model', address, 'Choose a pretrained model…');
    await page.getByText('The plan is below').waitFor();
    await app.set({ 'Group size': 2, 'Turn limit': 1, 'Tokens a reply': 8 });
    await page.getByText('The plan is below').waitFor();
    await app.button('Dry run').click();
    await page.getByTestId('dry-advice').waitFor();
    await look('a plan and a dry run');
  },
};
