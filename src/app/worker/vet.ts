/** Tries the folders that the user chose, with no device, so that a wrong one never takes the place of the open run. */
import { shapeOf } from '../../engine/lora';
import { blobFile, blobFolder } from '../../io/folder';
import { loadAdapter } from '../../models/adapter';
import { openTextModel, type Model } from '../../models/model';
import { worldFor } from '../../run/checks';
import { bestPlan, checkRoomFor, planRun } from '../../run/plan';
import { lineupFor } from '../../run/recipes';
import { checkBaseModel } from '../../run/restore';
import { openRunFile } from '../../run/runFile';
import type { RunSpec } from '../../run/spec';
import { taughtBy, teacherSource } from '../../run/teacher';
import { evidenceNotes } from '../../run/warmUp/checks';
import { messageOf, Refusal } from '../../trace/refusal';
import { fetchPocket, openChosen, type FolderFiles } from './source';
import { SPARES } from './workbench';

export interface Candidate {
  siteAddress: string;
  spec: RunSpec;
  /** Absent for Pocket. */
  model?: FolderFiles;
  adapter?: FolderFiles;
  teacher?: FolderFiles;
  /** The run that would go on with them. */
  saved?: { name: string; file: Blob };
}

/** Refuses what could never start. If only its settings are past the memory budget, it gives that message. */
export async function vet(candidate: Candidate): Promise<string | undefined> {
  const { siteAddress, model, adapter, teacher, saved } = candidate;
  let { spec } = candidate;
  const { recipe, settings } = spec;
  const open = (chosen: FolderFiles): Promise<Model> =>
    openChosen(chosen, (config, bytes) => checkRoomFor(config, bytes, settings['train.memoryGB']));

  if (model?.servedAs) {
    const text = await openTextModel(blobFolder(model.name, model.files));
    if (adapter || teacher)
      throw new Refusal('a remote engine cannot take a folder: the Tinker API takes no uploads.');
    if (saved) await checkBaseModel(await openRunFile(blobFile(saved.name, saved.file)), text);
    return void worldFor(spec, text);
  }
  const base = await (model ? open(model) : fetchPocket(siteAddress, lineupFor(recipe, settings).pocket));
  if (saved) await checkBaseModel(await openRunFile(blobFile(saved.name, saved.file)), base);
  if (adapter)
    spec = {
      ...spec,
      adapter: shapeOf(await loadAdapter(blobFolder(adapter.name, adapter.files), base.config)),
    };
  const taught = teacher && teacherSource(spec) === 'model' ? await open(teacher) : undefined;
  if (taught) spec = await taughtBy(spec, base, taught, taught.path);
  if (!saved) await evidenceNotes(spec, worldFor(spec, base));
  // Its rehearsal also tries the tokenizer and the chat template.
  await bestPlan(base, spec, SPARES, taught);
  return planRun(base, spec, SPARES, taught).then(() => undefined, messageOf);
}
