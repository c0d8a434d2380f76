/** From a run file back to a run that can go on. */
import { tensorShapes } from '../engine/layout';
import { moduleOf, projections } from '../engine/lora';
import type { TensorSource } from '../engine/tensors';
import { upload } from '../engine/transfer';
import { isOnDevice } from '../engine/onDevice';
import type { Verbs } from '../engine/verbs';
import { changeIn } from '../models/identity';
import { hasWeights, type Model, type TextModel } from '../models/model';
import { storedSource, withPrefix } from '../models/safetensors';
import type { Checkpoint } from '../remote/checkpoints';
import { onDevice } from '../rollout/agent';
import { naming, Refusal } from '../trace/refusal';
import { adapterShapeOf } from './plan';
import { trainsWeights } from './registry';
import { Run, type Provisions } from './run';
import type { SavedRun } from './savedRun';

export const sourceIn = (saved: SavedRun, prefix: string): TensorSource =>
  storedSource(withPrefix(saved.tensors, prefix));

export function checkpointIn({ path, checkpoints }: SavedRun, prefix: string): Checkpoint {
  const checkpoint = checkpoints?.[prefix];
  if (checkpoint === undefined) throw new Refusal(`${path}: it names no checkpoint for ${prefix}.`);
  return checkpoint;
}

function trainedShapes({ spec }: SavedRun, { config }: Model): { name: string; shape: number[] }[] {
  if (!trainsWeights(spec)) return [];
  const adapter = adapterShapeOf(spec, config);
  if (!adapter) return [...tensorShapes(config)].map(([name, shape]) => ({ name, shape }));
  return projections(config).flatMap((piece) => {
    const [module, [outputs, inputs]] = [moduleOf(piece), piece.shape];
    const rank = adapter[module]?.rank;
    if (!rank) return [];
    return [
      { name: `${module}.lora_A.weight`, shape: [rank, inputs] },
      { name: `${module}.lora_B.weight`, shape: [outputs, rank] },
    ];
  });
}

/** Refuses another model, and a file that lacks what its settings promise. Nothing has been allocated by then. */
export async function checkBaseModel(saved: SavedRun, model: TextModel): Promise<void> {
  const change = await changeIn(model, saved.model);
  if (change)
    throw new Refusal(
      `${saved.path}: it was trained from ${saved.model.name}, and ${model.path} has ${change}.`,
    );
  if (!hasWeights(model)) return;
  const policy = sourceIn(saved, 'policy/');
  await naming(saved.path, () =>
    trainedShapes(saved, model).forEach(({ name, shape }) => policy.check(name, shape)),
  );
}

/** `spec` may have other settings than were saved. */
export async function restoreRun(
  engine: Verbs,
  model: TextModel,
  saved: SavedRun,
  spec = saved.spec,
  provisions?: Provisions,
): Promise<Run> {
  await checkBaseModel(saved, model);
  if (saved.kernels && isOnDevice(engine)) await engine.adopt(saved.kernels);
  // The saved settings may not fit this device's budget, so the run starts with the new ones and is then told the old.
  const run = await Run.start(engine, model, spec, provisions);
  try {
    for (const [prefix, matrices] of run.weightSets.matrices) {
      const source = sourceIn(saved, prefix);
      for (const placed of matrices)
        await naming(saved.path, () => upload(onDevice(run.agent).engine.backend, placed, source));
    }
    for (const [prefix, adapter] of run.weightSets.remote) adapter.restore(checkpointIn(saved, prefix), true);
    run.spec = { ...spec, settings: saved.spec.settings };
    run.curves = structuredClone(saved.curves);
    for (const [field, optimiser] of run.weightSets.optimisers)
      optimiser.steps = saved.optimiserSteps[field] ?? 0;
    await naming(saved.path, () => run.trainer.restore?.(structuredClone(saved.state), saved.tensors));
    await naming(saved.path, () => run.change(spec.settings));
    return run;
  } catch (error) {
    run.release();
    throw error;
  }
}
