import type { Engine } from '../engine/engine';
import { freshAdapter, type Adapter } from '../engine/lora';
import type { Verbs, WeightSet } from '../engine/verbs';
import { adapterShapeOf } from './plan';
import { trainsWeights } from './registry';
import { isRemote } from './remote';
import type { RunSpec } from './spec';

/** The trained weights as they are before the first step. */
export async function freshPolicy(verbs: Verbs, spec: RunSpec, imported?: Adapter): Promise<WeightSet> {
  const key = [spec.settings.seed, 'lora'];
  if (isRemote(verbs)) return verbs.freshAdapter(spec.settings['train.loraRank'], key);
  const engine = verbs as Engine;
  // A method that learns in words reads the base itself, and owns no matrix to train, save or free.
  if (!trainsWeights(spec)) return { ...engine.base, own: [] };
  const shape = adapterShapeOf(spec, engine.config);
  if (!shape) return engine.fullCopy();
  return engine.withAdapter(imported ?? freshAdapter(engine.config, shape, key));
}
