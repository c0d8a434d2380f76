import fc from 'fast-check';
import { expect, test } from 'vitest';
import { download } from '../../src/engine/transfer';
import { policyLoss } from '../../src/learning/objective';
import { TinkerClient } from '../../src/remote/client';
import { RemoteEngine } from '../../src/remote/engine';
import { fetchAdapter } from '../../src/remote/fetchAdapter';
import { backwardPasses, distinct } from '../../src/remote/passes';
import { decodeSample, encodePass } from '../../src/remote/wire';
import { Scheduler } from '../../src/rollout/scheduler';
import { range } from '../../src/trace/statistics';
import { expectClose, fixture } from '../support/fixtures';
import { standInTinker } from '../support/tinker';
import { skipWaits } from '../support/waits';

const FOLDER = fixture('qwen3');
const STEP = { learningRate: 1e-2 };

async function connected(flavour?: 'jax' | 'fsdp', connection = {}) {
  const { tinker, address, close } = await standInTinker(FOLDER, flavour);
  const engine = await RemoteEngine.connect(
    new TinkerClient({ address, ...connection }),
    FOLDER,
    tinker.engine.config,
  );
  const adapter = engine.freshAdapter(4, [1]);
  const sampling = { ...tinker.engine.plain, stopIds: [] };
  return { tinker, engine, adapter, optimiser: engine.optimiser(adapter), sampling, close };
}

/** Two are equal, their lengths differ, and the advantages have both signs. */
const SEQUENCES = [
  { ids: [5, 9, 2, 7, 7, 30], targets: [2, 3, 5] },
  { ids: [5, 9, 2, 7, 7, 30], targets: [2, 3, 5] },
  { ids: [5, 9, 11, 3], targets: [2] },
  { ids: [8, 1, 4, 4, 12, 6, 20, 21, 22], targets: [1, 2, 6, 7, 8] },
  { ids: [3, 3], targets: [] },
];

/** Some of its tokens are past the clip on each side. */
const lossAround = (logprobs: number[][]) =>
  policyLoss(
    logprobs.map((own, index) => ({
      advantages: own.map(() => [1.5, -0.25, -2, 0.75, 1][index]),
      oldLogprobs: own.map((logprob, token) => logprob + [0.05, -0.5, 0.5][token % 3]),
      referenceLogprobs: own.map((logprob) => logprob - 0.3),
      tokenWeight: 1 / (4 * own.length),
    })),
    { clipLow: 0.2, clipHigh: 0.28, klWeight: 0.1 },
  );

async function update({ engine, adapter, optimiser }) {
  const loss = lossAround(await engine.score(engine.base, SEQUENCES));
  const value = await engine.forwardBackward(adapter, SEQUENCES, loss);
  return { loss, value, ...(await optimiser.step(value, STEP)) };
}

const flat = (tensors) => [...tensors].sort().flatMap(([, { data }]) => [...data]);
const weightsOf = async (adapter) => flat((await fetchAdapter(adapter)).tensors);

test.each(['jax', 'fsdp'] as const)(
  'a clipped loss with a KL term reaches a %s server exactly',
  async (flavour) => {
    const remote = await connected(flavour);
    await update(remote);
    const local = remote.tinker.engine;
    const adapter = await fetchAdapter(remote.adapter);
    const weights = await local.withAdapter(adapter);
    const optimiser = local.optimiser(weights);
    await remote.optimiser.forget();

    const { loss, value, gradientNorm } = await update(remote);
    const expected = await local.forwardBackward(weights, SEQUENCES, loss);
    expect(value).toBeCloseTo(expected, 6);
    expect(gradientNorm / (await optimiser.step(expected, STEP)).gradientNorm!).toBeCloseTo(1, 5);
    expectClose(
      await weightsOf(remote.adapter),
      flat(await download(local.backend, weights.own)),
      STEP.learningRate / 10,
    );
  },
);

const FAULTS = {
  'a lost answer': () => 'unheard',
  'a rate limit': (response) => response.writeHead(429).end(),
  'a restart': (response, tinker) => (tinker.restart(), response.destroy()),
};

test.each(Object.entries(FAULTS))('%s neither applies a gradient twice nor loses one', async (_, fault) => {
  skipWaits();
  const calm = await connected();
  for (let step = 0; step < 2; step++) await update(calm);
  const expected = await weightsOf(calm.adapter);
  const steps = calm.tinker.requests.findLastIndex(({ path }) => path === 'optim_step') + 2;

  // The last update's backward pass and step, and the poll for each.
  for (let at = steps - 4; at < steps; at++) {
    const stormy = await connected();
    stormy.tinker.intercept = (_, response) =>
      stormy.tinker.requests.length === at + 1 && fault(response, stormy.tinker);
    for (let step = 0; step < 2; step++) await update(stormy);
    expect(await weightsOf(stormy.adapter), stormy.tinker.requests[at].path).toEqual(expected);
  }
});

test('Adam’s β₂ is still below 1 once a server has rounded it to bf16', async () => {
  const remote = await connected();
  await update(remote);
  const { beta2 } = remote.tinker.requests.find(({ path }) => path === 'optim_step')!.body.adam_params;
  expect(Math.round(beta2 * 256) / 256).toBeLessThan(1);
});

test('an update that is given up leaves the weights as they were', async () => {
  const remote = await connected('jax', { waitSeconds: 0 });
  await update(remote);
  const before = await weightsOf(remote.adapter);
  remote.tinker.intercept = (path) => path === 'optim_step' && 'unheard';
  await expect(update(remote)).rejects.toThrow('the engine is down');
  remote.tinker.intercept = () => false;
  expect([await weightsOf(remote.adapter), remote.optimiser.steps]).toEqual([before, 1]);
});

test('a loss that is not finite is skipped, and never sent', async () => {
  const { engine, adapter, optimiser, tinker } = await connected();
  await engine.forwardBackward(adapter, SEQUENCES, (own) => ({
    value: 0,
    gradient: own.map(() => Infinity),
  }));
  expect(await optimiser.step(0, STEP)).toMatchObject({ skipped: true });
  expect(tinker.requests.map(({ path }) => path)).not.toContain('optim_step');
});

test('a request does not wait for a slower one, and the limit holds', async () => {
  const { engine, adapter, sampling, tinker } = await connected('jax', { requests: 3 });
  let release;
  const held = new Promise((resolve) => (release = resolve));
  tinker.intercept = (path, _, body) => path === 'asample' && body.prompt.chunks[0].tokens[0] === 0 && held;
  const scheduler = new Scheduler(engine, 12);
  const ask = (id) =>
    scheduler.sample(id, { weights: adapter, sampling }, { prompt: [id], maxTokens: 2, key: [id] });
  const slow = ask(0);
  const others = await Promise.all(range(11).map((id) => ask(id + 1).then(() => ask(id + 1))));
  expect(others.map(({ ids }) => ids.length)).toEqual(Array(11).fill(2));
  expect(tinker.mostAtOnce).toBe(2);
  release(false);
  await slow;
});

test('it samples only from what the trainer can score', async () => {
  const { engine, adapter, sampling } = await connected();
  const request = { prompt: [1], maxTokens: 2, key: [] };
  await expect(engine.sample(adapter, [{ ...request, guide: () => [1] }], sampling)).rejects.toThrow(
    'no token masks',
  );
  await expect(engine.sample(adapter, [request], { ...sampling, temperature: 0.7 })).rejects.toThrow(
    'temperature 1',
  );
  await expect(engine.sample(adapter, [request], { ...sampling, support: 9 })).rejects.toThrow(
    'whole vocabulary',
  );
  await expect(engine.score(adapter, [{ ids: [1, 2], targets: [1], allowed: [[2, 3]] }])).rejects.toThrow(
    'no token masks',
  );
});

test('"not yet" is polled again, and a failure is quoted without the key', async () => {
  const { engine, tinker } = await connected('jax', { headers: { 'x-api-key': 'tml-secret' } });
  const json = { 'content-type': 'application/json' };
  const answers = [
    [408, '{}'],
    [200, '{"type":"try_again"}'],
    [200, '{"error":"tml-secret has no credit"}'],
  ];
  tinker.intercept = (path, response) =>
    path === 'retrieve_future' && response.writeHead(answers[0][0], json).end(answers.shift()![1]);
  await expect(engine.score(engine.base, SEQUENCES.slice(0, 1))).rejects.toThrow(
    'failed: [key] has no credit.',
  );
  expect(tinker.requests.filter(({ path }) => path === 'asample')).toHaveLength(1);
});

test('the wire has the bytes that the tinker SDK reads and writes', () => {
  const pass = {
    data: [{ ids: [7, 300, 2], tensors: { weights: Float32Array.of(0, -1.5) } }],
    loss: 'cispo',
    config: { c: 1 },
    isForwardOnly: true,
  };
  expect(Buffer.from(encodePass('m', 3, pass)).toString('hex')).toBe(
    '0a016d10031a540a0c0a0a0a08070000002c01000012280a0d7461726765745f746f6b656e7312170a102c0100000000000002000000000000001802220102121a0a0777656967687473120f0a08000000000000c0bf18012201022205636973706f2a0c0a016311000000000000f03f3001',
  );
  expect(
    decodeSample(Buffer.from('0a1608011208ffbf0000020000001a08000000bf000000c012080000c07f000040c0', 'hex')),
  ).toEqual({ ids: [49151, 2], logprobs: [-0.5, -2], promptLogprobs: Float32Array.of(NaN, -3) });
});

test('sequences share a text exactly when they agree up to their last target', () => {
  const sequence = fc
    .array(fc.nat(1), { minLength: 2, maxLength: 4 })
    .chain((ids) => fc.subarray(range(ids.length).slice(1)).map((targets) => ({ ids, targets })));
  fc.assert(
    fc.property(fc.array(sequence), (sequences) => {
      const { texts, places } = distinct(sequences);
      expect(new Set(texts.map(String)).size).toBe(texts.length);
      sequences.forEach(({ ids, targets }, index) =>
        expect(texts[places[index]!]).toEqual(targets.length ? ids.slice(0, targets.at(-1)! + 1) : undefined),
      );
    }),
    { seed: 1 },
  );
});

test('a large batch goes in several requests, scaled for the mean over all of them', () => {
  const passes = backwardPasses(
    range(600).map((id) => ({ ids: [id, 1, 2], slopes: Float64Array.of(0, 0.5) })),
    'mean',
  );
  expect(passes.map(({ data }) => data.length)).toEqual([256, 256, 88]);
  expect([...passes[2].data[0].tensors.advantages]).toEqual([-0, -0.5 * 2 * 600]);
});
