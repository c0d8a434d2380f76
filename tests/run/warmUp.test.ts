import { expect, onTestFinished, test, vi } from 'vitest';
import { openRun } from '../../src/cli/openRun';
import { demonstration } from '../../src/learning/tutors/demonstration';
import { tutorFromPassages } from '../../src/learning/tutors/fromPassages';
import { repliesOf, tutorFromRecord } from '../../src/learning/tutors/fromReplies';
import { rateAt } from '../../src/learning/warmUp';
import { adviceFor, noSignalWarning } from '../../src/run/advice';
import { dryRun } from '../../src/run/own/dryRun';
import { RECIPES } from '../../src/run/registry';
import { evidenceNotes } from '../../src/run/warmUp/checks';
import { courseAt, drawnAt, trainingTasksOf } from '../../src/run/warmUp/course';
import { readDemonstrations } from '../../src/run/warmUp/demonstrationFile';
import { toolCallsOf } from '../../src/trace/records';
import { NO_RESULTS } from '../../src/worlds/search';
import { bytesOf, chatModel } from '../support/fixtures';
import { BRIDGES, COMPARISON, jsonlFile, PAGES } from '../support/research';

async function open(
  recipe: string,
  settings = {},
  training = [...BRIDGES.slice(0, 4), COMPARISON],
  pages = PAGES,
) {
  const small = { 'rollout.tasks': 1, 'rollout.groupSize': 2, 'warmup.tasks': 2, 'tools.resultTokens': 48 };
  vi.spyOn(console, 'error').mockReturnValue();
  const { run } = await openRun(recipe, {
    backend: 'wasm',
    json: true,
    model: chatModel(),
    tasks: jsonlFile('train.jsonl', training),
    heldOut: jsonlFile('test.jsonl', BRIDGES.slice(4)),
    documents: jsonlFile('pages.jsonl', pages),
    set: Object.entries({ ...small, ...settings }).map((pair) => pair.join('=')),
  });
  onTestFinished(() => run.agent.engine.backend.dispose());
  return run;
}

async function shown(run, question: string, style = {}) {
  const task = trainingTasksOf(run.spec)!.find((each) => each.question === question)!;
  const tutor = tutorFromPassages(
    task,
    { slips: 0, teachesStrategy: true, ...style },
    [1],
    RECIPES[run.spec.recipe].tutor,
  );
  const { trajectory, examples } = await demonstration(run.agent, task, tutor);
  const { tokenizer } = run.agent.model;
  // The last target is the token that ends the reply.
  const taught = examples.map(({ ids, targets }) =>
    tokenizer.decode(targets.slice(0, -1).map((at) => ids[at])),
  );
  return { task, trajectory, examples, taught, said: repliesOf(trajectory).map(({ text }) => text) };
}

test('tasks that name their documents get a warm-up, and then RL', async () => {
  const { settings } = (await open('flow-grpo')).spec;
  expect(settings).toMatchObject({ 'warmup.steps': 10, 'warmup.source': 'passages', 'reward.evidence': 0.5 });
  expect(settings.steps).toBeGreaterThan(10);
});

test('one answer with a quote in it does not set all answers free', async () => {
  const { agent } = await open('flow-grpo', {}, [
    ...BRIDGES.slice(0, 4),
    { ...COMPARISON, answer: '"Salt Road"' },
  ]);
  expect(agent.world.answerKind).toBe('phrase');
});

test('a demonstration goes through the workflow and the real search, and asks only for what it has read', async () => {
  const run = await open('flow-grpo');
  const { task, trajectory, examples, said } = await shown(run, BRIDGES[0].question);
  expect(said).toEqual([
    ...['Find Red Kite @search', 'search: Red Kite', 'continue'],
    ...['Find Ann Voss @search', 'search: Ann Voss', 'stop'],
    'Answer: Oslo',
  ]);
  expect(toolCallsOf(trajectory).map(({ result }) => result)).toEqual([
    '[Red Kite] A film by Ann Voss.',
    '[Ann Voss] Born in Oslo.',
  ]);
  const prompts = trajectory.sessions.map(({ turns }) => turns[0].prompt);
  expect(prompts[0]).not.toContain('Ann Voss');
  expect(prompts.slice(0, 5).join()).not.toContain('Oslo');

  const again = await demonstration(run.agent, task, tutorFromRecord(repliesOf(trajectory)));
  expect(again.trajectory).toEqual(trajectory);
  expect(again.examples).toEqual(expect.arrayContaining(examples));
});

test('a slip is made and not taught, and the recovery from it is', async () => {
  // A slip is a name drawn by lot, so there must be names that lead nowhere.
  const asked = { ...BRIDGES[1], question: 'Where, Al, Bo, Jo, Mo, was the maker of Salt Road born?' };
  const run = await open('flow-grpo', {}, [asked, ...BRIDGES.slice(2, 4), COMPARISON]);
  const { said, taught } = await shown(run, asked.question, { slips: 1 });
  const plans = (replies: string[]) => replies.filter((text) => text.startsWith('Find'));
  expect(plans(said)).toHaveLength(3);
  expect(plans(taught).length).toBeLessThan(3);
  expect(plans(taught).at(-1)).toBe('Find Ben Quill @search');
  expect(taught.at(-1)).toBe('Answer: Turin');
});

test('an answer that no search found is not taught', async () => {
  const pages = PAGES.filter(({ title }) => title !== 'Ann Voss');
  const run = await open('flow-grpo', {}, undefined, pages);
  const { said, taught } = await shown(run, BRIDGES[0].question);
  // Nor is it said, or `demonstrate` would write it out as a success.
  expect([...said, ...taught].join()).not.toContain('Oslo');
  expect(said).toContain('stop');
  expect(taught).not.toContain('stop');
  expect(await evidenceNotes(run.spec, run.agent.world)).toEqual([
    `The documents lack a supporting passage of 1 task: "${BRIDGES[0].question}" needs "Ann Voss".`,
  ]);
});

test("Mosaic's demonstrations fork and compact", async () => {
  const forked = await shown(await open('mosaic-fork', { 'rollout.maxTokens': 64 }), COMPARISON.question);
  expect(forked.said[0]).toBe('fork: Red Kite | Salt Road');
  expect(forked.trajectory.sessions.map(({ state }) => state)).toEqual(['', 'Red Kite', 'Salt Road']);
  expect(forked.trajectory.answer).toBe('Salt Road');

  const compacted = await shown(await open('mosaic-compact'), BRIDGES[0].question);
  expect(compacted.taught).toEqual([
    ...['search: Red Kite', '- Red Kite: Ann Voss\n'],
    ...['search: Ann Voss', '- Red Kite: Ann Voss\n- Ann Voss: Oslo\n'],
    'Answer: Oslo',
  ]);
});

test('notes that lack the answer, and lead nowhere, are not taught', async () => {
  const pages = PAGES.map((page) => (page.title === 'Ann Voss' ? { ...page, text: 'A director.' } : page));
  const { said, taught } = await shown(
    await open('mosaic-compact', {}, undefined, pages),
    BRIDGES[0].question,
  );
  expect(said).toContain('- Red Kite: Ann Voss\n- Ann Voss: A director\n');
  expect(taught).toEqual(['search: Red Kite', '- Red Kite: Ann Voss\n', 'search: Ann Voss']);
});

test("a model's own summaries only keep old notes and quote new pages", async () => {
  const { groups } = await (
    await open('mosaic-compact', { 'rollout.groupSize': 12, 'rollout.summaryTokens': 200 })
  ).preview();
  const notes = groups[0].rollouts.flatMap(({ sessions }) =>
    sessions.flatMap(({ type, turns }) =>
      type === 'compaction' && turns[0].stopReason === 'stop'
        ? turns[0].text.split('\n').filter(Boolean)
        : [],
    ),
  );
  expect(notes.length).toBeGreaterThan(0);
  for (const note of notes) {
    const [, title, quoted] = /^-(?: (.+?):)? (.+)$/.exec(note)!;
    expect(PAGES.find((page) => page.title === title)?.text ?? NO_RESULTS).toContain(quoted);
  }
});

test('each pass sees every training task once, and no held-out one', async () => {
  const { spec, agent } = await open('flow-grpo');
  const drawn = [1, 2, 3, 4, 5].flatMap((step) => drawnAt([...'abcde'], spec.settings, step));
  for (const pass of [drawn.slice(0, 5), drawn.slice(5)]) expect(pass.toSorted().join('')).toBe('abcde');
  const courses = await Promise.all([1, 2, 3].map((step) => courseAt(spec, agent, step)));
  const text = courses
    .flatMap(({ demonstrations }) => demonstrations!.flat())
    .map(({ ids }) => agent.model.tokenizer.decode(ids))
    .join();
  expect(BRIDGES.map(({ question }) => text.includes(question))).toEqual([
    true,
    true,
    true,
    true,
    false,
    false,
  ]);
});

test('the learning rate rises over a twentieth of the steps, and then falls in a line', () => {
  const rates = [1, 2, 21, 40].map((step) => rateAt({ steps: 40, learningRate: 39 }, step));
  expect(rates).toEqual([19.5, 39, 20, 1].map((rate) => expect.closeTo(rate, 9)));
});

test('the warm-up lowers its loss, and RL then moves the planner alone, with the KL from the warmed weights', async () => {
  const run = await open('flow-grpo', {
    'warmup.steps': 3,
    'warmup.learningRate': 0.01,
    'rollout.groupSize': 6,
  });
  const { backend } = run.agent.engine;
  const reports = [await run.train(), await run.train(), await run.train()];
  expect(reports.map(({ stage }) => stage)).toEqual(Array(3).fill('warm-up'));
  expect(reports[2].metrics.loss).toBeLessThan(reports[0].metrics.loss!);
  expect(adviceFor(run.spec, run.curves.steps)).toBeUndefined();
  const warmed = await bytesOf(backend, run.agent.policy);
  expect((await bytesOf(backend, run.agent.warmed!)).equals(warmed)).toBe(true);

  const { stage, metrics, groups } = await run.train();
  expect({ stage, signal: metrics.signal }).toEqual({ stage: 'rl', signal: 1 });
  expect(Math.abs(metrics.kl)).toBeLessThan(1e-6);
  const sessions = groups[0].rollouts.flatMap((each) => each.sessions);
  expect(new Set(sessions.filter(({ trained }) => trained).map(({ role }) => role))).toEqual(
    new Set(['planner']),
  );
  expect((await bytesOf(backend, run.agent.policy)).equals(warmed)).toBe(false);
  expect((await bytesOf(backend, run.agent.warmed!)).equals(warmed)).toBe(true);
});

test('train.roles=all gives every role credit', async () => {
  const { groups } = await (await open('flow-grpo', { 'train.roles': 'all' })).preview();
  expect(groups[0].rollouts[0].sessions.map(({ trained }) => trained)).not.toContain(false);
});

test('a run that can have no signal says so before it starts', async () => {
  const cold = await open('flow-grpo', { 'warmup.steps': 0 });
  expect(noSignalWarning(cold)).toContain('Set warmup.steps');
  const warm = await open('flow-grpo');
  expect(noSignalWarning(warm)).toBeUndefined();
  expect((await dryRun(warm, 1).next()).value.advice).toContain('before the warm-up');

  const untitled = PAGES.map(({ title, text }) => ({ title: `On ${title}`, text }));
  await expect(open('flow-grpo', {}, undefined, untitled)).rejects.toThrow('no search could find one');
  const unquotable = BRIDGES.slice(0, 4).map((task) => ({ ...task, answer: 'somewhere else' }));
  await expect(open('flow-grpo', {}, unquotable)).rejects.toThrow('rollout.spans=false');
  const dead = { step: 11, signal: 0, success: 0 } as never;
  expect(adviceFor(warm.spec, [dead])).toContain('all wrong');
});

test("the user's demonstrations may be replies, exported rollouts or chat messages, and failures are passed over", () => {
  const lines = [
    { question: 'a?', replies: ['x', { path: 'main', text: 'y' }] },
    { question: 'b?', success: true, sessions: [{ path: 'main', turns: [{ text: 'z' }] }] },
    {
      messages: [
        { role: 'user', content: 'c?' },
        { role: 'assistant', content: 'w' },
      ],
    },
    { question: 'd?', success: false, replies: ['no'] },
    { question: 'e?', success: null, replies: [] },
  ];
  expect(readDemonstrations('d', lines.map((line) => JSON.stringify(line)).join('\r\n'))).toEqual([
    { question: 'a?', replies: [{ text: 'x' }, { path: 'main', text: 'y' }] },
    { question: 'b?', replies: [{ path: 'main', text: 'z' }] },
    { question: 'c?', replies: [{ text: 'w' }] },
  ]);
  expect(() => readDemonstrations('d', '\n{"question":"a?"}')).toThrow('d, line 2');
});
