/** What a run learnt, as a PEFT adapter or as a whole model. */
import type { Adapter } from '../../engine/lora';
import type { OutputFile } from '../../models/folder';
import { modelFiles } from '../../models/merge';
import type { Model } from '../../models/model';
import { readTensors, withPrefix } from '../../models/safetensors';
import { naming, Refusal } from '../../trace/refusal';
import { sourceIn } from '../restore';
import type { SavedRun } from '../runFile';

export const trainsAdapter = ({ spec }: SavedRun): boolean => spec.settings['train.mode'] === 'lora';

/** It needs no base model. */
export function savedAdapter(saved: SavedRun): Promise<Adapter> {
  const { settings, adapter: shape } = saved.spec;
  return naming(saved.path, async () => {
    const tensors = await readTensors(withPrefix(saved.tensors, 'policy/'));
    const modules = [...tensors.keys()].flatMap((name) => /^(.+)\.lora_A\.weight$/.exec(name)?.[1] ?? []);
    if (modules.length === 0) throw new Refusal('it has no LoRA tensors.');
    const scale = settings['train.loraAlpha'] / settings['train.loraRank'];
    return { tensors, scales: new Map(modules.map((module) => [module, shape?.[module]?.scale ?? scale])) };
  });
}

export async function trainedModelFiles(saved: SavedRun, model: Model): Promise<OutputFile[]> {
  if (trainsAdapter(saved)) return modelFiles(model, model.weights, await savedAdapter(saved));
  return modelFiles(model, sourceIn(saved, 'policy/'));
}
