import { expect, test } from 'vitest';
import '../../src/methods';
import { locateModel } from '../../src/node/locate';
import { planRun } from '../../src/run/plan';
import { settingsFor } from '../../src/run/recipes';

test('a budget beyond what Wasm can address gives a plan within it', async () => {
  const { model } = await locateModel('pocket');
  const spec = { recipe: 'flow-grpo', settings: settingsFor('flow-grpo', true, { 'train.memoryGB': 100 }) };
  const bytesWithin = async (maxStorageBytes: number) =>
    (await planRun(model, spec, 0, undefined, { maxStorageBytes } as never)).bytes;
  const roomy = await bytesWithin(Infinity);
  expect(await bytesWithin(0.8 * roomy)).toBeLessThan(0.8 * roomy);
});
