/** Getting a pretrained model: from the cache, or from the Hub with progress. */
import { proxy } from 'comlink';
import { z } from 'zod';
import { create } from 'zustand';
import { HUB_ENDPOINT } from '../../models/hub';
import { isOnHub } from '../../models/names';
import { Refusal } from '../../trace/refusal';
import { listCachedModels, removeCachedModel, type CachedModel } from '../storage/modelCache';
import { recall, remember } from '../storage/tabMemory';
import { inWorker, openDownloader } from '../worker/bridge';
import type { DownloadProgress } from '../worker/download.worker';
import type { FolderFiles } from '../worker/source';
import { shelveUnstored } from './libraryStore';
import { useRun } from './runStore';

const SILENCE_SECONDS = 30;
/** A rate taken over less time than this is mostly noise. */
const RATE_AFTER_MS = 1000;

export interface ModelState {
  endpoint: string;
  /** For gated models. It is never stored. */
  token: string;
  cached: CachedModel[];
  download?: { name: string; progress?: DownloadProgress; secondsLeft?: number; cancel(): void };
  /** Counts the fetches that had to wait for the Hub. */
  arrivals: number;
  /** Of the last model fetched, if it could not be cached. */
  uncached?: { name: string; trouble: string };
}

export const useModels = create<ModelState>(() => ({
  endpoint: recall('hub', z.string()) ?? HUB_ENDPOINT,
  token: '',
  cached: [],
  arrivals: 0,
}));

export async function refreshCache(): Promise<void> {
  useModels.setState({ cached: await listCachedModels().catch(() => []) });
}

export async function uncache(repository: string): Promise<void> {
  await removeCachedModel(repository);
  await refreshCache();
  await shelveUnstored();
}

/** Takes a name, or the address of a model's page. */
function repositoryIn(text: string): string {
  const name = text.trim().replace(/^(https?:\/\/)?(huggingface|hf)\.co\/([^/]+\/[^/?#]+).*$/, '$3');
  if (!isOnHub(name)) throw new Refusal(`"${name}" is not a Hub name. One looks like Qwen/Qwen3-0.6B.`);
  return name;
}

/** Undefined when it is cancelled. A model that the remote engine serves needs no weights. */
export async function fetchModel(text: string, servedAs?: string): Promise<FolderFiles | undefined> {
  const name = repositoryIn(text);
  const { token, download } = useModels.getState();
  const endpoint = useModels.getState().endpoint.trim() || HUB_ENDPOINT;
  if (!/^https?:\/\//.test(endpoint) || !URL.canParse(endpoint))
    throw new Refusal('the Hub’s address must start with https:// or http://.');
  remember('hub', endpoint);
  download?.cancel();

  const control = new AbortController();
  const cancel = (): void => control.abort();
  let first: { at: number; done: number } | undefined;
  let hasWaited = false;
  function onProgress(progress: DownloadProgress): void {
    hasWaited = true;
    const { phase, done, total } = progress;
    const at = performance.now();
    if (phase === 'downloading') first ??= { at, done };
    const hasRate = phase === 'downloading' && first && at - first.at > RATE_AFTER_MS && done > first.done;
    const secondsLeft = hasRate
      ? (((total - done) / (done - first!.done)) * (at - first!.at)) / 1000
      : undefined;
    if (!control.signal.aborted) useModels.setState({ download: { name, progress, secondsLeft, cancel } });
  }
  useModels.setState({ download: { name, cancel }, uncached: undefined });
  try {
    const hub = { endpoint, token: token.trim() || undefined, timeoutSeconds: SILENCE_SECONDS };
    const budgetGB = servedAs ? undefined : useRun.getState().settings['train.memoryGB'];
    const { uncached, files } = await inWorker(
      openDownloader,
      (remote) => remote.fetchModel(hub, name, budgetGB, proxy(onProgress)),
      control.signal,
    );
    if (hasWaited) useModels.setState(({ arrivals }) => ({ arrivals: arrivals + 1 }));
    if (uncached) useModels.setState({ uncached: { name, trouble: uncached } });
    return { name, files, servedAs };
  } catch (error) {
    if (control.signal.aborted) return undefined;
    throw error;
  } finally {
    cancel();
    if (useModels.getState().download?.cancel === cancel) useModels.setState({ download: undefined });
    await refreshCache();
  }
}

/** The files at the top of a folder that the user picked. */
export function folderOf(picked: File[]): FolderFiles {
  const paths = picked.map((file) => ({ file, parts: file.webkitRelativePath.split('/') }));
  const files = Object.fromEntries(
    paths.filter(({ parts }) => parts.length === 2).map(({ file }) => [file.name, file]),
  );
  return { name: paths[0]?.parts[0] ?? 'the folder', files };
}

/** Files that the user picked one by one, as a GGUF file is. */
export const filesOf = (picked: File[]): FolderFiles => ({
  name: picked.map(({ name }) => name).join(', '),
  files: Object.fromEntries(picked.map((file) => [file.name, file])),
});
