/** Models by their Hub name. Files are kept in the same cache, and the same layout, as Python's `huggingface_hub`. */
import { constants, createReadStream } from 'node:fs';
import { copyFile, mkdir, open, readdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join, relative } from 'node:path';
import type { ModelFolder } from '../io/folder';
import { Transient } from '../io/retry';
import { download } from '../models/download';
import { ggufAmong, remoteFile } from '../models/gguf/hub';
import { openGguf } from '../models/gguf/open';
import { headerCatalogue, listingOf, type Hub, type RemoteFile } from '../models/hub';
import { openModel, openTextModel, type Model, type Opening, type TextModel } from '../models/model';
import { messageOf, naming, Refusal } from '../trace/refusal';
import { sizeInWords } from '../trace/units';
import { diskFile, kindOf, onFile } from './files';
import { cacheOf, hubFor, isSet } from './hubEnvironment';
import { withProgress } from './progress';

async function downloadBlob(file: RemoteFile, blob: string): Promise<void> {
  const path = `${blob}.incomplete`;
  await mkdir(dirname(path), { recursive: true });
  const handle = await open(path, constants.O_RDWR | constants.O_CREAT);
  const draft = {
    size: (await handle.stat()).size,
    // Each byte is written to its own place, so two processes that download one file do no harm.
    async append(bytes: Uint8Array) {
      for (let done = 0; done < bytes.length;)
        done += (await handle.write(bytes, done, bytes.length - done, draft.size + done)).bytesWritten;
      draft.size += bytes.length;
    },
    read: () => createReadStream('', { fd: handle.fd, start: 0, autoClose: false, highWaterMark: 2 ** 22 }),
    discard: () => rm(path, { force: true }),
  };
  try {
    const label = `${file.name}${file.size ? `, ${sizeInWords(file.size)}` : ''}`;
    await withProgress(label, file.size ?? 0, ({ update }) =>
      download(hubFor('HF_HUB_DOWNLOAD_TIMEOUT'), file, draft, (phase, bytes) => {
        if (!isSet('HF_HUB_DISABLE_PROGRESS_BARS')) update(bytes, `· ${phase}`);
      }),
    );
    await handle.sync();
  } finally {
    await handle.close();
  }
  await rename(path, blob).catch(async (error: unknown) => {
    if (!(await kindOf(blob))) throw error;
  });
}

/** False when the repository has no such file. */
async function fetchFile(
  name: string,
  commit: string,
  file: string,
  path: string,
  check?: (remote: RemoteFile) => Promise<unknown>,
): Promise<boolean> {
  const remote = await headerCatalogue(hubFor('HF_HUB_ETAG_TIMEOUT'))
    .describe(name, commit, file)
    .catch((error: unknown) => Promise.reject(new Refusal(`${file} did not download: ${messageOf(error)}.`)));
  if (!remote) return false;
  await check?.(remote);
  const blob = join(cacheOf(name), 'blobs', remote.hash ?? `${commit}-${file}`);
  await onFile(cacheOf(name), async () => {
    if (!(await kindOf(blob))) await downloadBlob(remote, blob);
    await mkdir(dirname(path), { recursive: true });
    await rm(path, { force: true });
    // Windows allows links only in developer mode.
    await symlink(relative(dirname(path), blob), path).catch(async () => {
      if (!(await kindOf(path)))
        await copyFile(blob, `${path}.partial`).then(() => rename(`${path}.partial`, path));
    });
  });
  return true;
}

const referenceOf = (name: string): string => join(cacheOf(name), 'refs', 'main');

/** With no network, the commit is the one in the cache. */
async function pinCommit(
  name: string,
  commitOf: (hub: Hub) => Promise<string>,
): Promise<{ commit: string; online: boolean }> {
  const cached = await readFile(referenceOf(name), 'utf8').catch(() => undefined);
  let problem = 'HF_HUB_OFFLINE is set';
  try {
    if (!isSet('HF_HUB_OFFLINE')) {
      // A cached model need not wait out a rate limit.
      const hub = { ...hubFor('HF_HUB_ETAG_TIMEOUT'), ...(cached && { patience: { longestWaitMs: 0 } }) };
      return { commit: await commitOf(hub), online: true };
    }
  } catch (error) {
    problem =
      error instanceof Transient
        ? `the Hub cannot be reached: ${error.message}`
        : messageOf(error).replace(/gated$/, 'gated (set HF_TOKEN)');
  }
  if (!cached) throw new Refusal(`${name}: it is not a folder or a cached model, and ${problem}.`);
  return { commit: cached.trim(), online: false };
}

function snapshotFolder(name: string, commit: string, online: boolean): ModelFolder {
  return {
    path: name,
    async open(file) {
      const path = join(cacheOf(name), 'snapshots', commit, file);
      const isThere =
        (await kindOf(path)) || (online && (await naming(name, () => fetchFile(name, commit, file, path))));
      return isThere ? diskFile(path) : undefined;
    },
  };
}

/** Only a whole snapshot becomes the one to use offline. A read-only cache just goes without. */
function remember(name: string, commit: string): Promise<void> {
  return mkdir(dirname(referenceOf(name)), { recursive: true })
    .then(() => writeFile(referenceOf(name), commit))
    .catch(() => undefined);
}

export async function openHubModel(name: string, opening: Opening = {}): Promise<Model> {
  const { commit, online } = await pinCommit(name, (hub) => headerCatalogue(hub).commitOf(name));
  const folder = snapshotFolder(name, commit, online);
  if (online && !(await folder.open('config.json')))
    throw new Refusal(
      `${name}: config.json is missing. For a GGUF file, name its quantisation, as in ${name}:Q4_K_M.`,
    );
  const model = await openModel(folder, opening);
  await remember(name, commit);
  return model;
}

/** No weights are downloaded, so the snapshot is not whole. */
export async function openHubText(name: string): Promise<TextModel> {
  const { commit, online } = await pinCommit(name, (hub) => headerCatalogue(hub).commitOf(name));
  return openTextModel(snapshotFolder(name, commit, online));
}

/** The file's header is read and checked on the Hub, before any more of it is downloaded. */
export async function openHubGguf(name: string, variant: string, opening: Opening = {}): Promise<Model> {
  let listed: string[] = [];
  const { commit, online } = await pinCommit(name, async (hub) => {
    const listing = await listingOf(hub, name);
    listed = listing.names;
    return listing.commit;
  });
  const snapshot = join(cacheOf(name), 'snapshots', commit);
  const names = online ? listed : await readdir(snapshot, { recursive: true }).catch(() => []);
  const path = await naming(online ? name : `the cached ${name}`, async () => {
    const file = ggufAmong(names, variant);
    const vetHeader = (remote: RemoteFile): Promise<Model> =>
      openGguf(remoteFile(hubFor('HF_HUB_DOWNLOAD_TIMEOUT'), remote), opening);
    if (!(await kindOf(join(snapshot, file))))
      await fetchFile(name, commit, file, join(snapshot, file), vetHeader);
    return join(snapshot, file);
  });
  const model = await openGguf(await diskFile(path), opening, `${name}:${variant}`);
  await remember(name, commit);
  return model;
}
