import { readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'vitest';
import { expectRefusal, tessera } from '../support/cli';
import { patchJson, scratch } from '../support/fixtures';

const GOOD_LINE = '{"ids": [1, 2, 3]}\n';

async function score(
  damage: (inFolder: (name: string) => string) => void,
  lines: string | Buffer = GOOD_LINE,
) {
  const folder = scratch('llama');
  writeFileSync(join(folder, 'in.jsonl'), lines);
  damage((name) => join(folder, name));
  return tessera(['score', join(folder, 'in.jsonl'), '--model', folder, '--json']);
}

test.each<[string, Parameters<typeof score>[0], string[]]>([
  [
    'a weights file cut short',
    (at) => truncateSync(at('model.safetensors'), statSync(at('model.safetensors')).size - 1),
    ['model.safetensors', 'cut short'],
  ],
  ['a missing tokenizer', (at) => rmSync(at('tokenizer.json')), ['tokenizer.json is missing']],
  [
    'a tokenizer cut short',
    (at) => truncateSync(at('tokenizer.json'), 99),
    ['tokenizer.json', 'not valid JSON'],
  ],
  [
    'an unsupported architecture',
    (at) => patchJson(at('config.json'), { model_type: 'mamba' }),
    ['config.json', 'mamba'],
  ],
  [
    'an unsupported RoPE type',
    (at) => patchJson(at('config.json'), { rope_scaling: { rope_type: 'yarn' } }),
    ['config.json', 'yarn'],
  ],
  ['a missing input', (at) => rmSync(at('in.jsonl')), ['in.jsonl', 'no such file']],
  [
    'weights that are NaN',
    (at) =>
      writeFileSync(
        at('model.safetensors'),
        readFileSync(at('model.safetensors')).fill(255, statSync(at('model.safetensors')).size - 8),
      ),
    ['not a number'],
  ],
])('%s', async (_name, damage, mentions) => {
  expectRefusal(await score(damage), ...mentions);
});

test.each([
  [
    'an id outside the vocabulary',
    '{"ids": [1, 301]}',
    'id 301 at index 1 is outside the vocabulary (0 to 300)',
  ],
  ['a negative id', '{"ids": [-1, 2]}', 'id -1'],
  ['a fractional id', '{"ids": [1, 2.5]}', 'id 2.5'],
  [
    'ids past the context',
    JSON.stringify({ ids: Array(513).fill(1) }),
    "513 tokens do not fit the model's context",
  ],
  ['text past the context', JSON.stringify({ text: 'z'.repeat(200_000) }), "do not fit the model's context"],
  ['no tokens', '{"text": ""}', 'no tokens'],
  ['neither field', '{"prompt": "x"}', '"ids" or "text"'],
  ['a line that is not JSON', 'hello', 'not valid JSON'],
])('%s, on a later line', async (_name, line, mention) => {
  expectRefusal(await score(() => {}, GOOD_LINE + line), 'in.jsonl, line 2', mention);
});

test('text that is not UTF-8', async () => {
  expectRefusal(await score(() => {}, Buffer.from('{"text": "café"}', 'latin1')), 'in.jsonl', 'UTF-8');
});

test.each([
  ['train flow-grpo --set train.lerningRate=1e-3', 'Did you mean train.learningRate?'],
  ['train flow-grpo --set rollout.groupSize=1', 'rollout.groupSize must be a whole number from 2'],
  ['train flow-grpo --set seed', 'key=value'],
  ['train flow-grpo --steps many', 'steps must be'],
  ['train flowgrpo', 'Did you mean flow-grpo?'],
  ['train', 'name a recipe'],
  ['train grpo --sed 1', 'Did you mean'],
  ['train grpo --backend cuda', 'auto, webgpu, wasm'],
  ['train grpo --model ./nowhere', './nowhere: there is no such model folder'],
  ['train grpo --out nowhere/a.run', 'nowhere: there is no such'],
  ['train grpo --resume package.json', 'package.json: it is not a'],
  ['eval missing.run', 'missing.run: there is no such file'],
])('%s', async (command, mention) => {
  expectRefusal(await tessera([...command.split(' '), '--json']), mention);
});

test("a recipe's prompt past the model's context", async () => {
  const folder = scratch('llama');
  patchJson(join(folder, 'config.json'), { max_position_embeddings: 64 });
  expectRefusal(
    await tessera(['train', 'flow-grpo', '--model', folder, '--json']),
    folder,
    "do not fit the model's context",
  );
});
