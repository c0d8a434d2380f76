/** Opens a GGUF file as the folder that it was converted from. */
import { fileOf, type ModelFile } from '../../io/folder';
import { Refusal } from '../../trace/refusal';
import { openModel, type Model, type Opening } from '../model';
import { architectureNamed, configOf } from './config';
import { readGguf } from './file';
import { tokenizerOf } from './tokenizer';
import { ggufWeights } from './weights';

export const isGgufName = (name: string): boolean => /\.gguf$/i.test(name);

/** It reads only the header, so a file that is still on the Hub can be checked in this way too. */
export async function openGguf(file: ModelFile, opening: Opening = {}, path = file.path): Promise<Model> {
  const gguf = await readGguf(file, (name) => architectureNamed(file.path, name));
  if (gguf.metadata['general.type'] === 'adapter')
    throw new Refusal(`${file.path}: it is a LoRA adapter, and not a model.`);
  const { definition, settings, stopIds } = tokenizerOf(gguf);
  const texts: Record<string, object | undefined> = {
    'config.json': await configOf(gguf, stopIds),
    'tokenizer.json': definition,
    'tokenizer_config.json': settings,
  };
  const open = async (name: string): Promise<ModelFile | undefined> =>
    texts[name] && fileOf(file.path, new TextEncoder().encode(JSON.stringify(texts[name])));
  return openModel(
    { path, open },
    { ...opening, weightsFor: (config, architecture) => ggufWeights(gguf, config, architecture) },
  );
}
