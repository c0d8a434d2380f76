import { join, resolve } from 'node:path';
import { isGgufName, openGguf } from '../models/gguf/open';
import { HUB_NAME } from '../models/hub';
import { openModel, openTextModel, type Model, type TextModel, type Vet } from '../models/model';
import { parseModelName, withBits } from '../models/names';
import { embeddedModels } from '../run/registry';
import { Refusal } from '../trace/refusal';
import { diskFile, diskFolder, kindOf } from './files';
import { openHubGguf, openHubModel, openHubText } from './hub';
import { EMBEDDED_MODELS } from './places';

export const POCKET = 'pocket';

export interface LocatedModel<Kind = Model> {
  model: Kind;
  /** Finds the same model again from any working folder. */
  name: string;
}

/** Opens an embedded model, a folder, a GGUF file, or a model on the Hub. `models/names.ts` has the forms of a name. */
export async function locateModel(wanted = POCKET, vet?: Vet): Promise<LocatedModel> {
  const { source, variant, bits } = parseModelName(wanted);
  const [name, opening] = [withBits(wanted, undefined), { vet, bits }];
  if (embeddedModels().includes(name)) {
    if (bits) throw new Refusal('the built-in models cannot be quantised. Name another with --model.');
    return { name, model: await openModel(diskFolder(join(EMBEDDED_MODELS, name))) };
  }
  const [kind, local] = [await kindOf(name), withBits(resolve(name), bits)];
  if (kind === 'folder') return { name: local, model: await openModel(diskFolder(name), opening) };
  if (kind === 'file') {
    const file = await diskFile(name);
    // Ollama's files have no extension.
    if (isGgufName(name) || !/\.\w+$/.test(name))
      return { name: local, model: await openGguf(file, opening) };
    throw new Refusal(`${name}: a model is a folder, with config.json in it, or a .gguf file.`);
  }
  if (isGgufName(name) && !variant) throw new Refusal(`${name}: there is no such file.`);
  // A mistyped path into a folder that exists should not be sent to the Hub.
  if (!HUB_NAME.test(source) || (await kindOf(source.split('/')[0]))) {
    throw new Refusal(`${name}: there is no such model folder. A Hub name looks like Qwen/Qwen3-0.6B.`);
  }
  return {
    name: wanted,
    model: await (variant ? openHubGguf(source, variant, opening) : openHubModel(source, opening)),
  };
}

/** The tokenizer and template of a remote engine's model, from a folder or the Hub. */
export async function locateText(name: string): Promise<LocatedModel<TextModel>> {
  if ((await kindOf(name)) === 'folder')
    return { name: resolve(name), model: await openTextModel(diskFolder(name)) };
  if (HUB_NAME.test(name) && !(await kindOf(name.split('/')[0])))
    return { name, model: await openHubText(name) };
  throw new Refusal(`${name}: there is no such folder here. Say where its tokenizer is with --tokenizer.`);
}

/** The name under which a run's model is found at a new place. It is quantised as it was, unless that name says how. */
export const movedTo = (place: string | undefined, saved: string): string =>
  place === undefined ? saved : withBits(place, parseModelName(place).bits ?? parseModelName(saved).bits);
