/** What we export, in the tools that it is for. */
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { jsonLines, set, tessera } from '../support/cli';
import { expectClose, fixture, QUICK_CRAFT, readJsonFile, scratch } from '../support/fixtures';
import { interpreter, python } from './python';
import { SMALLEST } from './smallest';

const LINE = JSON.stringify({
  text: 'Who is the mentor of the friend of Ada? Ask the archive, the census or the ledger.',
});
const SMALL = ['--set', 'rollout.tasks=4', '--set', 'eval.tasks=2', '--backend', 'wasm', '--json'];

async function ours(model: string, adapter?: string) {
  const input = join(scratch(), 'in.jsonl');
  writeFileSync(input, LINE);
  const flags = ['--model', model, ...(adapter ? ['--adapter', adapter] : []), '--backend', 'wasm', '--json'];
  return jsonLines(await tessera(['score', input, ...flags], {}))[0].logprobs;
}

const theirs = (...args: string[]) => JSON.parse(python('score.py', args, LINE)).logprobs;
const gapOf = (a: number[], b: number[]) => Math.max(...a.map((value, at) => Math.abs(value - b[at])));

function expectAgreement(label: string, found: number[], expected: number[]) {
  console.log(`${label}: within ${gapOf(found, expected).toExponential(1)}`);
  expectClose(found, expected, 1e-3);
}

async function exported(...train: string[]) {
  const [run, to] = [join(scratch(), 'a.run'), scratch()];
  jsonLines(await tessera(['train', ...train, ...SMALL, '--out', run], {}));
  jsonLines(await tessera(['export', run, '--to', to, '--json'], {}));
  return to;
}

test.each([
  [SMALLEST, { r: 4, lora_alpha: 16, target_modules: ['q_proj', 'v_proj'] }],
  [fixture('qwen2'), { r: 24, lora_alpha: 8, target_modules: 'all-linear', use_rslora: true }],
  [
    fixture('qwen3'),
    {
      r: 3,
      lora_alpha: 5,
      target_modules: ['k_proj', 'up_proj', 'down_proj'],
      rank_pattern: { up_proj: 9 },
      alpha_pattern: { 'layers.1.mlp.down_proj': 40 },
      use_rslora: true,
    },
  ],
])("we load PEFT's adapter for %s with %j, and PEFT loads it back from us", async (model, config) => {
  const adapter = scratch();
  python('make_adapter.py', [model, adapter, JSON.stringify(config)]);
  const expected = theirs(model, adapter);
  expect(gapOf(expected, await ours(model))).toBeGreaterThan(0.02);
  expectAgreement("PEFT's adapter here", await ours(model, adapter), expected);
  const to = await exported('grpo', '--model', model, '--adapter', adapter, '--steps', '0');
  expectAgreement('and back in PEFT', theirs(model, join(to, 'adapter')), expected);
});

test('PEFT loads an adapter of Qwen3.5 from us, and transformers the merged model', async () => {
  const [model, adapter] = [fixture('qwen3_5'), fixture('qwen3_5', 'adapter')];
  const to = await exported('grpo', '--model', model, '--adapter', adapter, '--steps', '0');
  const expected = await ours(model, join(to, 'adapter'));
  expect(gapOf(expected, await ours(model))).toBeGreaterThan(0.02);
  expectAgreement('our adapter in PEFT', theirs(model, join(to, 'adapter')), expected);
  expectAgreement('our merged model in transformers', theirs(join(to, 'model')), expected);
});

test("PEFT loads both of Multi2's adapters", async () => {
  const to = await exported('multi2-craft', ...set(QUICK_CRAFT));
  const [model, scores] = ['public/models/pocket-craft', [] as number[][]];
  for (const system of ['system-1', 'system-2']) {
    const adapter = join(to, 'adapter', system);
    scores.push(await ours(model, adapter));
    expectAgreement(`${system} in PEFT`, theirs(model, adapter), scores.at(-1)!);
  }
  expect(gapOf(scores[0], scores[1])).toBeGreaterThan(0.01);
});

function launch(project: string) {
  const command =
    '-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 train.py --steps 2';
  const env = { ...process.env, CUDA_VISIBLE_DEVICES: '', OMP_NUM_THREADS: '1' };
  const { status, stdout, stderr } = spawnSync(interpreter(), command.split(' '), {
    cwd: project,
    env,
    encoding: 'utf8',
  });
  expect(status, stderr).toBe(0);
  expect(stdout).toContain('Training on 2 processes');
  const { global_step: steps, log_history: log } = readJsonFile(join(project, 'output/trainer_state.json'));
  expect(steps).toBe(2);
  return log;
}

test('PEFT loads an adapter that we trained, transformers the merged model, and TRL goes on with it on two processes', async () => {
  const to = await exported('tool-choice', '--model', SMALLEST, '--steps', '2');
  const expected = await ours(SMALLEST, join(to, 'adapter'));
  expect(gapOf(expected, await ours(SMALLEST))).toBeGreaterThan(0.01);
  expectAgreement('our adapter in PEFT', theirs(SMALLEST, join(to, 'adapter')), expected);
  expectAgreement('our merged model in transformers', theirs(join(to, 'model')), expected);
  const rewards = launch(join(to, 'trl')).flatMap(({ reward }) => reward ?? []);
  console.log('rewards in TRL', rewards);
  expect(Math.max(...rewards)).toBeGreaterThan(0);
  expect(gapOf(await ours(SMALLEST, join(to, 'trl/output')), expected)).toBeGreaterThan(1e-3);
});

test.each(['full', 'lora'])(
  'a Pocket run earns rewards in TRL, and its weights move there: %s',
  async (mode) => {
    const to = await exported('grpo', '--steps', '1', '--set', `train.mode=${mode}`);
    const [first] = launch(join(to, 'trl'));
    expect(first.reward).toBeGreaterThan(0);
    expect(first.grad_norm).toBeGreaterThan(0);
    const output = join(to, 'trl/output');
    const after = await (mode === 'full' ? ours(output) : ours('pocket', output));
    expect(gapOf(after, await ours(join(to, 'model')))).toBeGreaterThan(1e-3);
  },
);
