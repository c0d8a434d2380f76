/** A checkpoint's weights, from the server to here. */
import { gunzipSync } from 'fflate';
import { parseTar } from 'nanotar';
import type { Adapter } from '../engine/lora';
import { fileOf } from '../io/folder';
import { loadAdapter } from '../models/adapter';
import { messageOf, Refusal } from '../trace/refusal';
import type { RemoteAdapter } from './adapter';

const PLACE = "the engine's archive";
const GZIP = 0x1f;

function filesIn(archive: Uint8Array): Map<string, Uint8Array | undefined> {
  try {
    // SkyRL's JAX backend compresses its archives, and the others do not.
    const entries = parseTar(archive[0] === GZIP ? gunzipSync(archive) : archive);
    return new Map(entries.map(({ name, data }) => [name.split('/').at(-1)!, data]));
  } catch (error) {
    throw new Refusal(`${PLACE} cannot be read: ${messageOf(error)}.`);
  }
}

export async function fetchAdapter(adapter: RemoteAdapter): Promise<Adapter> {
  const files = filesIn(await adapter.use((model) => model.archive()));
  return loadAdapter({
    path: PLACE,
    open: async (name) => files.get(name) && fileOf(`${PLACE}, ${name}`, files.get(name)!),
  });
}
