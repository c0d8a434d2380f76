import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { tasksInTwoWiki, TWO_WIKI } from '../../src/app/real/twoWiki';
import { download } from '../../src/engine/transfer';
import { createWasmBackend } from '../../src/engine/wasm/backend';
import { train } from '../../src/index';
import { policyLoss } from '../../src/learning/objective';
import { TinkerClient } from '../../src/remote/client';
import { RemoteEngine } from '../../src/remote/engine';
import { fetchAdapter } from '../../src/remote/fetchAdapter';
import { range, sum } from '../../src/trace/statistics';
import { jsonLines, set, startTessera, tessera } from '../support/cli';
import { load, scratch } from '../support/fixtures';
import { downloaded, fileOfOpenRun, playToTheEnd, servePageFor, usePage } from '../support/page';
import { fileOf } from '../../src/io/folder';
import { openRunFile } from '../../src/run/runFile';
import { standInHub } from '../support/servers';
import { startSkyRl } from './skyRl';
import { SMALLEST, smallestFolder } from './smallest';

const { open, profile } = usePage();
let server: Awaited<ReturnType<typeof startSkyRl>>;
beforeAll(async () => void (server = await startSkyRl()), 1_800_000);
afterAll(() => server?.close());

const flags = () => ['--engine', server.address, '--json'];
const stepsIn = (result) => jsonLines(result).filter(({ event }) => event === 'step');
const flat = (tensors) => [...tensors].sort().flatMap(([, { data }]) => [...data]);
const dot = (a, b) => sum(a.map((value, index) => value * b[index]));

test('on one batch and adapter, the loss and the update agree with the local engine’s', async () => {
  const { model, engine: local } = await load(await createWasmBackend({}), SMALLEST);
  const remote = await RemoteEngine.connect(new TinkerClient(server), SMALLEST, model.config);
  onTestFinished(() => remote.close());
  const adapter = remote.freshAdapter(16, [1]);
  const sampling = { ...local.plain, stopIds: model.stopIds };
  const requests = range(8).map((index) => ({
    prompt: model.tokenizer.chatPrompt([
      {
        role: 'user',
        content: `Name one tool (archive, census, ledger) to ask: Who is the friend of ${['Ada', 'Ben'][index % 2]}?`,
      },
    ]).ids,
    maxTokens: 24,
    key: [index],
  }));
  const replies = await remote.sample(adapter, requests, sampling);
  const sequences = replies.map(({ ids }, index) => {
    const { prompt } = requests[index];
    return { ids: [...prompt, ...ids], targets: ids.map((_, at) => prompt.length + at) };
  });
  const reference = await local.score(local.base, sequences);
  const examples = replies.map(({ logprobs }, index) => ({
    advantages: logprobs.map(() => [2, -0.5, 1, -1][index % 4]),
    oldLogprobs: logprobs,
    referenceLogprobs: reference[index],
    tokenWeight: 1 / (8 * logprobs.length),
  }));
  const loss = policyLoss(examples, { clipLow: 0.2, clipHigh: 0.2, klWeight: 0.1 });
  async function update(engine, weights, optimiser, learningRate) {
    const value = await engine.forwardBackward(weights, sequences, loss);
    return { value, ...(await optimiser.step(value, { learningRate })) };
  }

  // A first small step makes B non-zero, so that A has a gradient too.
  const optimiser = remote.optimiser(adapter);
  await update(remote, adapter, optimiser, 2e-5);
  await optimiser.forget();
  const start = await fetchAdapter(adapter);
  const weights = await local.withAdapter(start);
  const here = await update(local, weights, local.optimiser(weights), 1e-3);
  const there = await update(remote, adapter, optimiser, 1e-3);

  const before = flat(start.tensors);
  const [ours, theirs] = [
    await download(local.backend, weights.own),
    (await fetchAdapter(adapter)).tensors,
  ].map((tensors) => flat(tensors).map((value, index) => value - before[index]));
  const cosine = dot(ours, theirs) / Math.sqrt(dot(ours, ours) * dot(theirs, theirs));
  console.log({ here, there, cosine });
  // bf16 has 8 bits, and so an error of about 0.03 in a log-probability of −5.
  expect(Math.abs(here.value - there.value)).toBeLessThan(0.03);
  expect(Math.abs(there.gradientNorm / here.gradientNorm - 1)).toBeLessThan(0.15);
  expect(cosine).toBeGreaterThan(0.7);
});

test('tool-choice gains 20 points on held-out tasks, through a kill of the server in mid-step', async () => {
  const [curve, steps] = [[] as number[], [] as number[]];
  const options = {
    model: SMALLEST,
    engine: server.address,
    seed: 2,
    steps: 30,
    settings: { 'eval.every': 4, 'eval.tasks': 48 },
  };
  let outage: Promise<void> | undefined;
  const told = vi.spyOn(console, 'error');
  for await (const event of train('tool-choice', { ...options, out: join(scratch(), 'remote.run') })) {
    console.log(JSON.stringify(event));
    if (event.event === 'eval') {
      if (curve.push(event.success) && event.success - curve[0] >= 0.2) break;
    } else if (steps.push(event.step) === 6)
      outage = new Promise((resolve) => setTimeout(resolve, 15_000)).then(server.kill).then(server.start);
  }
  await outage;
  expect(told).toHaveBeenCalledWith(expect.stringContaining('Waiting up to'));
  expect(steps).toEqual(range(steps.length).map((step) => step + 1));
  expect(curve.at(-1)! - curve[0]).toBeGreaterThanOrEqual(0.2);
});

/** `TESSERA_2WIKI` may name a file of the questions with their paragraphs. */
async function twoWiki() {
  if (process.env.TESSERA_2WIKI) return process.env.TESSERA_2WIKI;
  const path = join(scratch(), TWO_WIKI.name);
  writeFileSync(path, tasksInTwoWiki(await (await fetch(TWO_WIKI.address)).text()));
  return path;
}

test('AgentFlow takes steps on 2Wiki, and resumes from its file after the server is killed', async () => {
  const file = join(scratch(), 'remote.run');
  const small = {
    ...{
      'warmup.steps': 1,
      'warmup.tasks': 2,
      'rollout.tasks': 1,
      'rollout.groupSize': 2,
      'rollout.maxTurns': 1,
    },
    ...{ 'rollout.maxTokens': 24, 'tools.resultTokens': 64, 'eval.tasks': 1, 'credit.estimator': 'mosaic' },
  };
  const words = ['train', 'flow-grpo', '--model', SMALLEST, '--tasks', await twoWiki(), ...set(small)];
  const { output, result } = startTessera([
    ...words,
    ...flags(),
    '--steps',
    '2',
    '--out',
    file,
    '--engine-wait',
    '1',
  ]);
  await vi.waitUntil(() => /"event":"eval","step":1/.test(output.stdout) || /tessera:/.test(output.stderr), {
    timeout: 3_000_000,
    interval: 3000,
  });
  await server.kill();
  const first = await result;
  console.log(first.stdout, first.stderr);
  await server.start();
  expect(first.stderr).toMatch(/engine is down.*Step 1 is saved/);
  expect(JSON.parse(first.stdout.split('\n')[1])).toMatchObject({
    stage: 'warm-up',
    gradientNorm: expect.any(Number),
  });
  const steps = stepsIn(await tessera(['train', '--resume', file, ...flags()], {}));
  console.log(steps);
  expect(steps).toMatchObject([{ step: 2, stage: 'rl', unscored: 0, skipped: false }]);
});

test('Mosaic takes steps on 2Wiki from the page, and its adapter exports', async () => {
  const hub = await standInHub(await smallestFolder());
  const app = await open(await servePageFor(server.address), await profile());
  app.page.setDefaultTimeout(0);
  await app.chooseRecipe('tool-choice');
  await app.useEngine('test/model', hub.address);
  await app.button('Your tasks').click();
  await app.openTasks(await twoWiki());
  await app.page.getByRole('region', { name: 'Start' }).getByLabel('Method').selectOption('mosaic-compact');
  await app.button('Use these tasks').click();
  await app.page.getByLabel('Steps of warm-up').waitFor({ state: 'attached' });
  await app.page
    .locator('.sidebar')
    .getByRole('heading', { name: /^Compaction/ })
    .waitFor();
  await app.set({
    'Tasks a step': 1,
    'Group size': 8,
    'Turn limit': 1,
    'Tokens a reply': 24,
    'Held-out tasks': 1,
    'Held-out tasks at the end': 0,
    'Demonstrations a step': 8,
    'Steps of warm-up': 1,
    Steps: 3,
  });
  await playToTheEnd(app);
  const { curves } = await openRunFile(fileOf('run', await fileOfOpenRun(app)));
  console.log(curves.steps);
  expect(curves.steps).toMatchObject(Array(3).fill({ unscored: 0, skipped: false }));
  expect(curves.steps.slice(1).some(({ gradientNorm }) => gradientNorm! > 0)).toBe(true);
  await app.button('Runs').click();
  const zip = await downloaded(app, () => app.page.getByLabel('Export').first().selectOption('adapter'));
  expect(zip.toString('latin1')).toMatch(/^PK[^]*adapter_model\.safetensors/);
});
