/** Builds Pocket from random weights, on our own engine. */
import type { Backend } from '../../engine/backend';
import { crossEntropy } from '../../engine/crossEntropy';
import { Engine } from '../../engine/engine';
import { sourceOf } from '../../engine/tensors';
import { download } from '../../engine/transfer';
import { randomTensors, type Weights } from '../../engine/weights';
import { decoderConfig } from '../../models/config';
import { fileOf } from '../../models/folder';
import { encodeSafetensors } from '../../models/safetensors';
import { loadTokenizer } from '../../models/tokenizer';
import { Random } from '../../trace/random';
import { mean, sum } from '../../trace/statistics';
import { POCKET_FILES } from './blueprint';
import { Curriculum } from './curriculum';

export const POCKET_STEPS = 4000;

const BATCH_TOKENS = 2048;
const PEAK_RATE = 2e-3;
const WARM_UP_STEPS = 100;
/** The opening share of the steps that is all drills, and the drills' share of the tokens after that. */
const DRILLS_FIRST = 0.12;
const DRILLS_LATER = 0.05;
const CHECK_EPISODES = 300;

export interface Pretraining {
  seed: number;
  steps: number;
  onStep(step: number, loss: number): void;
}

export interface Pocket {
  /** The folder's files, each as parts to write in order. */
  files: Map<string, Uint8Array[]>;
  skills: Record<string, number>;
}

/** Warms up, holds, and falls to zero over the last half. */
function learningRate(step: number, steps: number): number {
  return PEAK_RATE * Math.min(1, step / WARM_UP_STEPS, (2 * (steps - step + 1)) / steps);
}

/** For each role, the probability of a right reply on fresh episodes. Where the choice is free, any choice is right. */
export async function measureSkills(
  engine: Engine,
  weights: Weights,
  curriculum: Curriculum,
): Promise<Record<string, number>> {
  const random = new Random(['pocket skills']);
  const shown = [];
  for (let episode = 0; episode < CHECK_EPISODES; episode++)
    shown.push(...(await curriculum.episode(random)));
  const logprobs = await engine.score(
    weights,
    shown.map((each) => curriculum.encode(each)),
  );
  const byRole: Record<string, number[]> = {};
  shown.forEach(({ role, chance }, index) =>
    (byRole[role] ??= []).push(Math.exp(sum(logprobs[index])) / chance),
  );
  return Object.fromEntries(Object.entries(byRole).map(([role, shares]) => [role, mean(shares)]));
}

export async function pretrainPocket(
  backend: Backend,
  { seed, steps, onStep }: Pretraining,
): Promise<Pocket> {
  const files = new Map<string, Uint8Array[]>();
  for (const [name, json] of Object.entries(POCKET_FILES)) {
    files.set(name, [new TextEncoder().encode(`${JSON.stringify(json, null, 2)}\n`)]);
  }
  const tokenizer = await loadTokenizer({
    path: 'Pocket',
    open: async (name) => (files.has(name) ? fileOf(name, files.get(name)![0]) : undefined),
  });
  const curriculum = new Curriculum(tokenizer);
  const config = decoderConfig('Pocket', POCKET_FILES['config.json']);
  const engine = await Engine.load(backend, config, sourceOf(randomTensors(config, [seed, 'pocket'], 0.04)));
  const weights = engine.fullCopy();
  const optimiser = engine.optimiser(weights);

  for (let step = 1; step <= steps; step++) {
    const drillShare = step <= DRILLS_FIRST * steps ? 1 : DRILLS_LATER;
    const batch = await curriculum.batch(new Random([seed, 'pocket batch', step]), BATCH_TOKENS, drillShare);
    const loss = await engine.forwardBackward(weights, batch, crossEntropy(batch));
    const options = {
      learningRate: learningRate(step, steps),
      beta2: 0.98,
      weightDecay: 0.1,
      maxGradientNorm: 1,
    };
    await optimiser.step(loss, options);
    onStep(step, loss);
  }

  files.set('model.safetensors', encodeSafetensors(await download(backend, weights.own)));
  return { files, skills: await measureSkills(engine, weights, curriculum) };
}
