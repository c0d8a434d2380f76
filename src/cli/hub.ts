/** Models by their Hub name. Files are kept in the same cache, and the same layout, as Python's `huggingface_hub`. */
import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { ModelFolder } from '../models/folder';
import { openModel, type Model } from '../models/model';
import { messageOf, Refusal } from '../trace/refusal';
import { diskFile, kindOf, writeAtomically } from './files';
import { withProgress, type Progress } from './progress';

const ANSWER_TIMEOUT_MS = 60_000;
const MAX_REDIRECTS = 5;

function cacheOf(name: string): string {
  const { HF_HUB_CACHE, HF_HOME, XDG_CACHE_HOME } = process.env;
  const home = HF_HOME || join(XDG_CACHE_HOME || join(homedir(), '.cache'), 'huggingface');
  return join(HF_HUB_CACHE || join(home, 'hub'), `models--${name.replace('/', '--')}`);
}

function addressOf(name: string, revision: string, file: string): URL {
  const endpoint = (process.env.HF_ENDPOINT || 'https://huggingface.co').replace(/\/$/, '');
  return new URL(`${endpoint}/${name}/resolve/${revision}/${encodeURIComponent(file)}`);
}

function headers(): Record<string, string> {
  const { HF_TOKEN } = process.env;
  return { 'accept-encoding': 'identity', ...(HF_TOKEN && { authorization: `Bearer ${HF_TOKEN}` }) };
}

/** The Hub's own answer about a file. Its commit and hash are on that answer, and not on the storage it points to. */
async function describe(address: URL): Promise<Response> {
  for (let hop = 0; ; hop++) {
    const signal = AbortSignal.timeout(ANSWER_TIMEOUT_MS);
    const response = await fetch(address, { method: 'HEAD', redirect: 'manual', headers: headers(), signal });
    const next = new URL(response.headers.get('location') ?? address, address);
    if (next.href === address.href || next.origin !== address.origin || hop === MAX_REDIRECTS)
      return response;
    address = next;
  }
}

async function* verified(
  response: Response,
  hash: string | undefined,
  progress: Progress,
): AsyncIterable<Uint8Array> {
  const found = createHash('sha256');
  let bytes = 0;
  for await (const part of response.body as unknown as AsyncIterable<Uint8Array>) {
    found.update(part);
    progress.update((bytes += part.length));
    yield part;
  }
  if (hash && found.digest('hex') !== hash) throw new Error('its checksum is wrong');
}

/** False when the repository has no such file. */
async function downloadTo(path: string, address: URL, label: string): Promise<boolean> {
  const { status, headers: described } = await describe(address);
  if (status === 404) return false;
  const response = await fetch(address, { headers: headers() });
  if (!response.ok) throw new Error(`the Hub answered ${response.status}`);
  // Only large files are tagged with their SHA-256.
  const [hash] = /[0-9a-f]{64}/.exec(described.get('x-linked-etag') ?? described.get('etag') ?? '') ?? [];
  await mkdir(dirname(path), { recursive: true });
  const size = Number(response.headers.get('content-length'));
  await withProgress(label, size, (progress) => writeAtomically(path, verified(response, hash, progress)));
  return true;
}

const referenceOf = (name: string): string => join(cacheOf(name), 'refs', 'main');

/** The commit to read, so that all files come from one. With no network it is the one in the cache. */
async function pinCommit(name: string): Promise<{ commit: string; online: boolean }> {
  let problem = 'HF_HUB_OFFLINE is set';
  if (!/^(1|true|yes|on)$/i.test(process.env.HF_HUB_OFFLINE ?? '')) {
    const response = await describe(addressOf(name, 'main', 'config.json')).catch((error: unknown) =>
      messageOf(error),
    );
    const commit = typeof response === 'string' ? null : response.headers.get('x-repo-commit');
    if (commit && /^[0-9a-f]{40}$/.test(commit)) return { commit, online: true };
    problem =
      typeof response === 'string'
        ? `the Hub cannot be reached (${response})`
        : `the Hub answered ${response.status}. The name may be wrong, or the model private or gated (set HF_TOKEN)`;
  }
  const cached = await readFile(referenceOf(name), 'utf8').catch(() => undefined);
  if (!cached) throw new Refusal(`${name}: it is not a folder or a cached model, and ${problem}.`);
  return { commit: cached.trim(), online: false };
}

function snapshotFolder(name: string, commit: string, online: boolean): ModelFolder {
  return {
    path: name,
    async open(file) {
      const path = join(cacheOf(name), 'snapshots', commit, file);
      if (await kindOf(path)) return diskFile(path);
      if (!online) return undefined;
      try {
        return (await downloadTo(path, addressOf(name, commit, file), file))
          ? await diskFile(path)
          : undefined;
      } catch (error) {
        throw error instanceof Refusal
          ? error
          : new Refusal(`${name}: ${file} did not download: ${messageOf(error)}.`);
      }
    },
  };
}

export async function openHubModel(name: string): Promise<Model> {
  const { commit, online } = await pinCommit(name);
  const model = await openModel(snapshotFolder(name, commit, online));
  // Only a whole snapshot becomes the one to use offline. A read-only cache just goes without.
  await mkdir(dirname(referenceOf(name)), { recursive: true })
    .then(() => writeFile(referenceOf(name), commit))
    .catch(() => undefined);
  return model;
}
