import { expect, test } from 'vitest';
import { enquiries } from '../../src/methods/agentFlow/enquiries';
import { askAgents } from '../../src/run/ask';
import { settingsFor } from '../../src/run/recipes';
import { RECIPES } from '../../src/run/registry';
import { range } from '../../src/trace/statistics';
import { checkAllRead } from '../../src/worlds/wording';
import { useBackend } from '../support/backends';
import { bytesOf, fixture, QUICK, startRun } from '../support/fixtures';

const backend = useBackend();

test.each(Object.entries(RECIPES))(
  '%s understands every question that it writes itself',
  (recipe, { world }) => {
    const spec = { recipe, settings: settingsFor(recipe, true, { seed: 3 }) };
    for (const { question } of world(spec).heldOutTasks(100))
      expect(world(spec).taskFor(question).question).toBe(question);
  },
);

test.each([
  ['flow-grpo', "ADA's friend's neighbor", 'Who is the neighbour of the friend of Ada?'],
  ['flow-grpo', 'the mentor of Ada’s friend, please', 'Who is the mentor of the friend of Ada?'],
  ['mosaic-fork', 'the friend of ada and the rival of ben', "Who are Ada's friend, Ben's rival?"],
  ['mosaic-compact', 'ages of cy, dina and leo', 'How old are Cy, Dina, Leo?'],
  ['grpo', 'biggest of 1, 5, 3 and 2.', 'Which is largest: 1 5 3 2?'],
  ['flow-grpo', 'Who is the friend of Zorro?', undefined],
  ['flow-grpo', 'the friend of Ada and Ben', undefined],
  ['tool-choice', "Ada's friend's mentor", undefined],
  ['grpo', 'Which is smallest: 1 5 3 2?', undefined],
  ['grpo', 'Which is largest: 1 5 3 22?', undefined],
])('%s reads %j as %j', (recipe, typed, question) => {
  const read = () => RECIPES[recipe].world({ settings: settingsFor(recipe, true) }).taskFor(typed).question;
  if (question) checkAllRead(typed, question);
  if (question) expect(read()).toBe(question);
  else expect(read).toThrow('such as');
});

test('tool-choice never trains on a person whom it holds out', () => {
  const world = enquiries(1);
  const heldOut = new Set(world.heldOutTasks(200).map(({ chain }) => chain[0]));
  expect(heldOut.size).toBe(12);
  expect(range(500).filter((at) => heldOut.has(world.trainingTask([at]).chain[0]))).toEqual([]);
});

test('the two agents agree before training, the trained one is right more often after, and asking changes nothing', async () => {
  const run = await startRun(backend(), 'tool-choice', {});
  const questions = run.agent.world.heldOutTasks(30).map(({ question }) => question);
  const first = await askAgents(run, questions[0], 0);
  expect(first.trained).toEqual(first.untrained);
  while (run.step < run.spec.settings.steps) await run.train();
  const weights = await bytesOf(backend(), run.agent.policy);
  const right = { untrained: 0, trained: 0 };
  for (const [attempt, question] of questions.entries()) {
    const answers = await askAgents(run, question, attempt);
    for (const side of ['untrained', 'trained'] as const) right[side] += answers[side].reward!.value;
  }
  expect(right.untrained).toBeLessThan(18);
  expect(right.trained).toBeGreaterThan(24);
  expect(weights.equals(await bytesOf(backend(), run.agent.policy))).toBe(true);
});

test('a pretrained model with no tools can be asked anything, unscored', async () => {
  const run = await startRun(backend(), 'grpo', QUICK, fixture('qwen3'));
  const { task, trained } = await askAgents(run, 'Why?', 0);
  expect([task.answer, trained.reward, trained.sessions[0].turns[0].tokens!.allowed]).toEqual([
    '',
    null,
    undefined,
  ]);
});
