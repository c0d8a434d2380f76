/** Where a worker's models come from: the site for Pocket, and blobs for any other. */
import { blobFile, blobFolder, fileOf } from '../../io/folder';
import { isGgufName, openGguf } from '../../models/gguf/open';
import { openModel, type Model, type Vet } from '../../models/model';
import { parseModelName } from '../../models/names';
import { POCKET_FILES } from '../../pocket/blueprint';
import { messageOf, Refusal } from '../../trace/refusal';

/** A folder from the cache or from the user's disk. A blob is a handle, so passing one to a worker copies nothing. */
export interface FolderFiles {
  name: string;
  files: Record<string, Blob>;
  /** For a model on the remote engine: its name there. The files are then only its tokenizer and template. */
  servedAs?: string;
}

/** A Hugging Face folder, or one GGUF file. */
export async function openChosen({ name, files }: FolderFiles, vet?: Vet): Promise<Model> {
  const opening = { vet, bits: parseModelName(name).bits };
  const ggufs = 'config.json' in files ? [] : Object.keys(files).filter(isGgufName);
  if (ggufs.length > 1) throw new Refusal(`${name}: it has ${ggufs.length} GGUF files. Choose one of them.`);
  return ggufs.length
    ? openGguf(blobFile(name, files[ggufs[0]]), opening)
    : openModel(blobFolder(name, files), opening);
}

/** Only these are asked for, since some hosts answer for a missing file with a web page. */
const FILES = [...Object.keys(POCKET_FILES), 'model.safetensors'];

async function fetchBytes(address: string): Promise<Uint8Array> {
  try {
    const response = await fetch(address);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  } catch (error) {
    throw new Refusal(`${address} did not load: ${messageOf(error)}.`);
  }
}

export async function fetchPocket(siteAddress: string, pocket: string): Promise<Model> {
  const path = new URL(`models/${pocket}`, siteAddress).href;
  // All at once, since each would otherwise wait for a round trip of its own.
  const files = await Promise.all(
    FILES.map(async (name) => fileOf(`${path}/${name}`, await fetchBytes(`${path}/${name}`))),
  );
  return openModel({ path, open: async (name) => files[FILES.indexOf(name)] });
}
