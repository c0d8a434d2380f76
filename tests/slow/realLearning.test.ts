import { expect, test } from 'vitest';
import { jsonLines, tessera } from '../support/cli';
import { SMALLEST } from './smallest';

test('a real pretrained model gains 20 points on tool-choice with the default settings', async () => {
  const lines = jsonLines(
    await tessera(
      ['train', 'tool-choice', '--model', SMALLEST, '--seed', '2', '--backend', 'wasm', '--json'],
      {},
    ),
  );
  const curve = lines.filter(({ event }) => event === 'eval').map(({ success }) => success);
  console.log(curve.map((success) => success.toFixed(3)).join(' '));
  expect(curve.at(-1) - curve[0]).toBeGreaterThanOrEqual(0.2);
});
