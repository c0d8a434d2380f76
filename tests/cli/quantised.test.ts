import { copyFileSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gguf } from '@huggingface/gguf';
import { expect, test } from 'vitest';
import { offersWithin } from '../../src/app/models/offers';
import { ggufAmong } from '../../src/models/gguf/hub';
import { parseModelName } from '../../src/models/names';

import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { expectClose, expectedOf, fixture, scratch } from '../support/fixtures';
import { standInHub } from '../support/servers';

const LLAMA = fixture('quantised', 'llama.gguf');
const expected = expectedOf('quantised');

function score(ids: number[], flags: string[], env = undefined) {
  const input = join(scratch(), 'in.jsonl');
  writeFileSync(input, JSON.stringify({ ids }));
  return tessera(['score', input, ...flags, '--backend', 'wasm', '--json'], env);
}

function altered(change: (bytes: Buffer) => Buffer, name = 'model.gguf') {
  const folder = scratch();
  writeFileSync(join(folder, name), change(readFileSync(LLAMA)));
  return { folder, path: join(folder, name) };
}

function withArchitecture(bytes: Buffer) {
  bytes.write('mamba', bytes.indexOf('llama', bytes.indexOf('general.architecture')));
  return bytes;
}

function withBlockType(bytes: Buffer) {
  const name = 'blk.0.attn_q.weight';
  // Its type comes after its rank and its two sizes. 10 is Q2_K.
  bytes.writeUInt32LE(10, bytes.indexOf(name) + name.length + 4 + 16);
  return bytes;
}

const FAULTS: [string, (bytes: Buffer) => Buffer, string][] = [
  ['is cut in its weights', (bytes) => bytes.subarray(0, -100), 'cut short'],
  ['is cut in its header', (bytes) => bytes.subarray(0, 900), 'cut short'],
  ['is of another architecture', withArchitecture, 'mamba'],
  ['has another block type', withBlockType, 'blk.0.attn_q.weight is Q2_K'],
  ['is a web page', () => Buffer.from('<!doctype html>'), 'not a GGUF file'],
  ['is a pointer', () => Buffer.from('version https://git-lfs.github.com/spec/v1\n'), 'git lfs pull'],
];

async function onHub(folder: string) {
  const { hub, address, close } = await standInHub(folder);
  const home = scratch();
  const env = {
    HF_ENDPOINT: address,
    HF_HOME: home,
    HF_HUB_CACHE: '',
    HF_HUB_OFFLINE: '',
    no_proxy: '127.0.0.1',
  };
  return { hub, close, env, blobs: join(home, 'hub/models--test--model/blobs') };
}

test.each(FAULTS)(
  'a GGUF file that %s is refused by name, and on the Hub before it is downloaded',
  async (_, change, cause) => {
    const { folder, path } = altered(change, 'model-Q4_K_M.gguf');
    expectRefusal(await score([1, 2], ['--model', path]), cause);
    const { env, blobs } = await onHub(folder);
    expectRefusal(await score([1, 2], ['--model', 'test/model:Q4_K_M'], env), cause);
    expect(existsSync(blobs)).toBe(false);
  },
);

test('a quantisation on the Hub loads by its name, and again with no Hub', async () => {
  const folder = scratch();
  for (const name of ['model-Q4_K_M.gguf', 'model-Q8_0.gguf']) copyFileSync(LLAMA, join(folder, name));
  const { env, close, hub } = await onHub(folder);
  const { ids, logprobs } = expected.llama;
  const expectRight = async () =>
    expectClose(
      jsonLines(await score(ids, ['--model', 'test/model:q4_k_m'], env))[0].logprobs,
      logprobs,
      1e-4,
    );
  await expectRight();
  expect(new Set(hub.fetches.map(({ name }) => name))).toEqual(new Set(['model-Q4_K_M.gguf']));
  expectRefusal(await score(ids, ['--model', 'test/model:Q6_K'], env), 'It has Q4_K_M, Q8_0');
  close();
  await expectRight();
});

test.each(['llama', 'qwen3_5'])(
  "a GGUF %s's tokenizer gives the ids that transformers does",
  async (name) => {
    const input = join(scratch(), 'in.jsonl');
    writeFileSync(input, JSON.stringify({ text: expected[name].text }));
    const [{ ids }] = jsonLines(
      await tessera([
        'score',
        input,
        '--model',
        fixture('quantised', `${name}.gguf`),
        '--backend',
        'wasm',
        '--json',
      ]),
    );
    expect(ids).toEqual(expected[name].textIds);
  },
);

test('a name says where a model is, and how it is quantised', () => {
  expect(['a/b', 'a/b:Q4_K_M', 'a/b:8-bit', 'C:\\models\\b:4-bit'].map(parseModelName)).toEqual([
    { source: 'a/b' },
    { source: 'a/b', variant: 'Q4_K_M' },
    { source: 'a/b', bits: 8 },
    { source: 'C:\\models\\b', bits: 4 },
  ]);
  expect(ggufAmong(['mmproj-F16.gguf', 'm-BF16.gguf', 'm-F16.gguf'], 'f16')).toBe('m-F16.gguf');
});

test('--quantize 8 moves the scores a little, and 4 moves them more', async () => {
  const scores = [];
  for (const flags of [[], ['--quantize', '8'], ['--quantize', '4']])
    scores.push(
      jsonLines(await score(expected.llama.ids, ['--model', 'public/models/pocket', ...flags]))[0].logprobs,
    );
  const [eight, four] = scores
    .slice(1)
    .map((each) => Math.hypot(...each.map((value, at) => value - scores[0][at])));
  expect(eight).toBeGreaterThan(0);
  expect(eight).toBeLessThan(four / 4);
});

test('a quantised run resumes as it was, and exports a GGUF adapter', async () => {
  const [whole, parts, to] = [join(scratch(), 'a.run'), join(scratch(), 'b.run'), scratch()];
  const small = set({ 'rollout.tasks': 2, 'rollout.groupSize': 4, 'eval.tasks': 2, 'train.mode': 'lora' });
  const start = ['train', 'grpo', '--model', 'public/models/pocket', '--quantize', '4', ...small];
  const run = async (...args: string[]) => jsonLines(await tessera([...args, '--backend', 'wasm', '--json']));
  await run(...start, '--steps', '3', '--out', whole);
  await run(...start, '--steps', '1', '--out', parts);
  await run('train', '--resume', parts, '--steps', '3');
  for (const [name, path] of Object.entries({ whole, parts }))
    jsonLines(await tessera(['export', path, '--to', join(to, name), '--only', 'gguf', '--json']));
  const [first, second] = ['whole', 'parts'].map((name) => join(to, name, 'gguf/adapter.gguf'));
  expect(readFileSync(second).equals(readFileSync(first))).toBe(true);
  const { metadata, tensorInfos } = await gguf(first, { allowLocalFile: true });
  expect(metadata).toMatchObject({ 'general.architecture': 'qwen3', 'general.type': 'adapter' });
  expect(tensorInfos.find(({ name }) => name === 'blk.0.attn_q.weight.lora_a').shape).toEqual([96n, 16n]);
});

test('quantised weights do not train themselves, and a model with no whole block is not quantised in name only', async () => {
  const flags = ['--quantize', '8', '--set', 'train.mode=full', '--backend', 'wasm'];
  expectRefusal(await tessera(['train', 'grpo', '--model', 'public/models/pocket', ...flags]), 'train.mode');
  expectRefusal(await score([1, 2], ['--model', fixture('qwen3'), '--quantize', '8']), 'cannot be quantised');
});

test("the page's list offers each model in the most exact form that fits", () => {
  const formOf = (name: string, budget: number) =>
    offersWithin(budget).find(({ repository }) => repository === name);
  expect([3, 6, 16].map((budget) => formOf('Qwen/Qwen3.5-4B', budget))).toMatchObject([
    { fits: false },
    { fits: true, name: 'Qwen/Qwen3.5-4B:4-bit' },
    { fits: true, name: 'Qwen/Qwen3.5-4B' },
  ]);
  expect(formOf('Qwen/Qwen3-1.7B', 3)).toMatchObject({ fits: true, bits: expect.any(Number) });
});
