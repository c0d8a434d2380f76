import { cpSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { request as ask } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { relayTo } from '../../src/cli/relay';
import { loadAdapter } from '../../src/models/adapter';
import { diskFolder, heldFile } from '../../src/node/files';
import { EMBEDDED_MODELS } from '../../src/node/places';
import { openRunFile } from '../../src/run/runFile';
import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { chatModel, patchJson, scratch } from '../support/fixtures';
import { researchFlags } from '../support/research';
import { serve } from '../support/servers';
import { standInTinker } from '../support/tinker';
import { skipWaits } from '../support/waits';

const SMALL = {
  'rollout.tasks': 1,
  'rollout.groupSize': 3,
  'rollout.maxTokens': 3,
  'rollout.maxTurns': 1,
  'eval.tasks': 1,
};

async function cluster() {
  const model = chatModel();
  const { tinker, address, close } = await standInTinker(model);
  const file = join(scratch(), 'remote.run');
  const flags = ['--engine', address, '--json'];
  // Mosaic's gains give signal even to a model that never succeeds.
  const train = (more: string[], recipe = 'flow-grpo', env = {}) =>
    tessera(
      [
        'train',
        recipe,
        '--model',
        model,
        ...flags,
        ...set({ ...SMALL, 'credit.estimator': 'mosaic' }),
        ...more,
      ],
      env,
    );
  return { tinker, address, close, model, file, flags, train };
}
const stepsIn = (result) => jsonLines(result).filter(({ event }) => event === 'step');

test(
  'a run resumes on a restarted server as if it had never stopped, and exports its adapter',
  { tags: ['full'] },
  async () => {
    const { tinker, address, file, flags, train } = await cluster();
    const whole = await train(['--steps', '3'], undefined, { TINKER_API_KEY: 'tml-secret' });
    expect(whole.stderr).toContain('constrained decoding is off and the temperature is 1');
    expect(stepsIn(whole)[2]).toMatchObject({
      gradientNorm: expect.any(Number),
      samplerGap: { mean: expect.closeTo(0, 4) },
    });
    expect(new Set(tinker.requests.map(({ key }) => key))).toEqual(new Set(['tml-secret']));
    expect([tinker.models.size, tinker.saved.size]).toEqual([0, 0]);

    await train(['--steps', '2', '--out', file], undefined, { TINKER_API_KEY: 'tml-secret' });
    expect(readFileSync(file, 'latin1')).not.toMatch(/tml-secret|127\.0\.0\.1/);
    tinker.restart();
    expectRefusal(await tessera(['train', '--resume', file]), 'on a remote engine. Give --engine');
    expect(stepsIn(await tessera(['train', '--resume', file, '--steps', '3', ...flags]))).toEqual(
      stepsIn(whole).slice(2),
    );

    const to = scratch();
    expectRefusal(await tessera(['export', file, '--to', to]), 'Give --engine');
    expect((await tessera(['export', file, '--to', to, '--engine', address])).status).toBe(0);
    const { checkpoints } = await openRunFile(await heldFile(file));
    const exported = await loadAdapter(diskFolder(join(to, 'adapter')), tinker.engine.config);
    expect(exported.tensors).toEqual(tinker.saved.get(checkpoints!['policy/']).states[0]);

    tinker.saved.clear();
    expect((await tessera(['train', '--resume', file, '--steps', '4', ...flags])).stderr).toContain(
      'does not have the checkpoint tinker://',
    );
  },
);

test('a server that dies in mid-step and stays down costs only that step', async () => {
  skipWaits();
  const { tinker, file, flags, train } = await cluster();
  const expected = stepsIn(await train(['--steps', '3']));
  let updates = 0;
  tinker.intercept = (path, response) =>
    (updates += Number(path === 'optim_step')) >= 3 && response.destroy();
  const { status, stderr } = await train(['--steps', '3', '--out', file, '--engine-wait', '0.05']);
  expect([status, stderr]).toEqual([
    2,
    expect.stringMatching(/Waiting up to[^]*engine is down.*Step 2 is saved/),
  ]);
  tinker.intercept = () => false;
  tinker.restart();
  expect(stepsIn(await tessera(['train', '--resume', file, ...flags]))).toEqual(expected.slice(2));
});

test.each([
  ['mosaic-fork', 'pocket-fork', {}],
  ['mosaic-compact', 'pocket-compact', {}],
  ['team-opd', 'pocket-team', { 'team.teacherSteps': 1, 'team.candidates': 2, 'eval.runs': 1 }],
])('%s takes steps that move the weights', { tags: ['full'] }, async (recipe, pocket, settings) => {
  const model = join(EMBEDDED_MODELS, pocket);
  const { address } = await standInTinker(model);
  const small = {
    'rollout.tasks': 3,
    'rollout.groupSize': 4,
    'rollout.maxTokens': 16,
    'train.learningRate': 3e-3,
    'eval.tasks': 1,
    ...settings,
  };
  const steps = stepsIn(
    await tessera([
      'train',
      recipe,
      '--model',
      model,
      '--engine',
      address,
      '--json',
      '--steps',
      '2',
      ...set(small),
    ]),
  );
  expect(steps.map(({ gradientNorm, unscored }) => [gradientNorm > 0, unscored])).toEqual(
    Array(2).fill([true, 0]),
  );
});

test(
  'after a warm-up the frozen roles keep its weights, and RL starts with a fresh optimiser',
  { tags: ['full'] },
  async () => {
    const { tinker, file, train } = await cluster();
    const problem = researchFlags();
    const settings = { 'warmup.steps': 1, 'rollout.maxTokens': 40, 'rollout.maxTurns': 2 };
    const steps = stepsIn(await train([...problem, '--steps', '2', '--out', file, ...set(settings)]));
    expect(steps.map(({ stage, kl }) => [stage, kl])[1]).toEqual(['rl', expect.closeTo(0, 6)]);
    const { checkpoints } = await openRunFile(await heldFile(file));
    const [policy, warmed] = ['policy/', 'warmed/'].map((prefix) => tinker.saved.get(checkpoints![prefix]));
    expect(policy.steps).toBe(1);
    expect(policy.states[0]).not.toEqual(warmed.states[0]);
    expect(
      [...warmed.states[0]].some(([name, { data }]) => name.includes('lora_B') && data.some(Boolean)),
    ).toBe(true);
  },
);

test('only a tokenizer is needed here, of any architecture, and the sampler’s error is measured', async () => {
  const { model, train, tinker } = await cluster();
  tinker.samplerError = 0.125;
  const texts = scratch();
  cpSync(model, texts, { recursive: true });
  for (const name of readdirSync(texts)) if (name.includes('.safetensors')) rmSync(join(texts, name));
  patchJson(join(texts, 'config.json'), { model_type: 'qwen3_moe', architectures: ['Qwen3MoeForCausalLM'] });
  expect(stepsIn(await train(['--steps', '1', '--tokenizer', texts]))).toMatchObject([
    { samplerGap: { mean: expect.closeTo(0.125, 4), largest: expect.closeTo(0.125, 4) } },
  ]);
});

test('what the API cannot do is refused by name, before any model is made', async () => {
  const { tinker, model, address, close } = await cluster();
  const train = (...words) => tessera(['train', '--engine', address, '--model', model, ...words]);
  expectRefusal(await train('multi2-craft'), 'hidden states');
  expectRefusal(
    await train('grpo', '--set', 'rollout.constrained=true'),
    'rollout.constrained',
    'no token masks',
  );
  expectRefusal(await train('grpo', '--set', 'rollout.thinking=true'), 'rollout.thinking');
  expectRefusal(await train('grpo', '--set', 'rollout.temperature=0.7'), 'rollout.temperature must be 1');
  expectRefusal(await train('grpo', '--set', 'train.mode=full'), 'only adapters');
  expectRefusal(await train('grpo', '--adapter', model), 'no uploads');
  expectRefusal(
    await train('grpo', '--model', 'Qwen/Qwen3-8B'),
    `does not have Qwen/Qwen3-8B. It has: ${model}`,
  );
  expectRefusal(await train('grpo', '--engine-requests', 'many'), 'requests');
  expectRefusal(await train('grpo', '--engine', 'http://me:secret@127.0.0.1'), 'may not hold a password');
  expectRefusal(await tessera(['train', 'grpo', '--engine-wait', '5']), 'need --engine');
  expectRefusal(await tessera(['serve', '--engine', address, '--host', '0.0.0.0']), 'loopback only');
  expect(tinker.requests.map(({ path }) => path)).not.toContain('create_model');
  tinker.intercept = (_, response) => response.writeHead(401).end();
  expectRefusal(await train('grpo'), 'TINKER_API_KEY');
  close();
  expectRefusal(await train('grpo'), 'cannot be reached');
});

test('the relay serves its own page alone, and reaches one address alone', async () => {
  const { tinker, address } = await cluster();
  const elsewhere = await cluster();
  const relay = await serve(relayTo(address));
  const page = { 'x-tessera-page': '1' };
  const statusOf = (headers, path = '/engine/api/v1/get_server_capabilities') =>
    new Promise((resolve) =>
      ask(relay.address, { path, headers }, (answer) => resolve(answer.resume().statusCode)).end(),
    );
  for (const headers of [{}, { ...page, origin: elsewhere.address }, { ...page, host: 'rebound.example' }])
    expect(await statusOf(headers)).toBe(403);
  for (const path of [
    '/engine/docs',
    '/engine/api/v1/../../docs',
    `/engine/${elsewhere.address}/api/v1/healthz`,
  ])
    expect(await statusOf(page, path)).toBe(400);
  expect(tinker.requests).toEqual([]);
  expect(await statusOf({ ...page, origin: relay.address })).toBe(200);
  tinker.intercept = (_, response) => response.writeHead(302, { location: elsewhere.address }).end();
  expect([await statusOf(page), elsewhere.tinker.requests]).toEqual([400, []]);
});
