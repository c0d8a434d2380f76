import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { locateModel } from '../../src/cli/locate';
import type { Backend } from '../../src/engine/backend';
import { Engine } from '../../src/engine/engine';
import { download } from '../../src/engine/transfer';
import type { Weights } from '../../src/engine/weights';
import { castFor, settingsFor, type RecipeName } from '../../src/run/recipes';
import { Run } from '../../src/run/run';
import type { Settings } from '../../src/run/settings';

export const ARCHITECTURES = ['qwen3', 'qwen2', 'llama'];

export const fixture = (...path: string[]) => join(import.meta.dirname, '../fixtures', ...path);
export const readJsonFile = (path: string) => JSON.parse(readFileSync(path, 'utf8'));
export const expectedOf = (name: string) => readJsonFile(fixture(name, 'expected.json'));

/** A folder that is removed after the test, optionally a copy of a fixture. */
export function scratch(copyOf?: string) {
  const folder = mkdtempSync(join(tmpdir(), 'tessera-test-'));
  if (copyOf) cpSync(fixture(copyOf), folder, { recursive: true });
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

export function patchJson(path: string, change: object) {
  writeFileSync(path, JSON.stringify({ ...readJsonFile(path), ...change }));
}

export async function load(backend: Backend, name?: string) {
  const { model } = await locateModel(name);
  return { model, engine: await Engine.load(backend, model.config, model.weights) };
}

/** Small enough for a test to take many steps. */
export const QUICK: Partial<Settings> = { 'rollout.tasks': 4, 'rollout.groupSize': 4, 'eval.tasks': 8 };

export async function startRun(
  backend: Backend,
  recipe: RecipeName,
  overrides: Partial<Settings> = QUICK,
  name?: string,
) {
  const { model, engine } = await load(backend, name ?? castFor(recipe, overrides).pocket);
  return Run.start(engine, model, { recipe, settings: settingsFor(recipe, model.isPocket, overrides) });
}

export { gradientsOf } from '../../src/engine/weights';

/** Every trained value as bytes, for comparing bit for bit. */
export async function bytesOf(backend: Backend, weights: Weights) {
  const tensors = [...(await download(backend, weights.own)).values()];
  return Buffer.concat(tensors.map(({ data }) => new Uint8Array(data.buffer)));
}

/** Fails on a NaN, and on lists of different lengths. */
export function expectClose(found: ArrayLike<number>, expected: ArrayLike<number>, tolerance: number) {
  expect(found.length).toBe(expected.length);
  expect(found.length).toBeGreaterThan(0);
  const worst = Array.from(expected).reduce(
    (most, value, at) => Math.max(most, Math.abs(value - found[at])),
    0,
  );
  expect(worst).toBeLessThan(tolerance);
}
