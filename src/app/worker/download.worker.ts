/** Fetches a model into the cache. To cancel, the page ends this worker: every whole piece is already stored. */
import { expose } from 'comlink';
import { z } from 'zod';
import { blobFile, readJson, type ModelFile } from '../../io/folder';
import { Transient } from '../../io/retry';
import { decoderConfig } from '../../models/config';
import { download } from '../../models/download';
import { ggufAmong, remoteFile } from '../../models/gguf/hub';
import { openGguf } from '../../models/gguf/open';
import { apiCatalogue, listingOf, type Hub, type RemoteFile } from '../../models/hub';
import { MODEL_TEXTS, shardsIn } from '../../models/model';
import { parseModelName, withBits } from '../../models/names';
import { leastBytes } from '../../models/quantise';
import { checkRoomFor } from '../../run/plan';
import { naming, Refusal } from '../../trace/refusal';
import { sum } from '../../trace/statistics';
import { CacheEntry, type Manifest } from '../storage/modelCache';
import type { FolderFiles } from './source';

export interface DownloadProgress {
  phase: 'downloading' | 'verifying';
  /** Bytes of the whole model while downloading, and of one file while verifying. */
  done: number;
  total: number;
}

export interface Downloaded extends FolderFiles {
  /** Why it is not in the cache, if it is not. */
  uncached?: string;
}

const PROGRESS_MS = 100;
const [WEIGHTS, INDEX] = ['model.safetensors', 'model.safetensors.index.json'];

class Download {
  private readonly entry: CacheEntry;
  private readonly files: Record<string, Blob> = {};
  private toldAt = 0;

  constructor(
    private readonly hub: Hub,
    private readonly name: string,
    private readonly onProgress: (progress: DownloadProgress) => void,
  ) {
    this.entry = new CacheEntry(withBits(name, undefined));
  }

  /** A model that is whole in the cache needs no network. */
  async run(budgetGB: number): Promise<Downloaded> {
    const manifest = (await this.entry.manifest()) ?? (await this.survey(budgetGB));
    for (const file of manifest.files) await this.fetch(manifest, file);
    return { name: this.name, files: this.files, uncached: this.entry.trouble };
  }

  /** All but the weights. They are small, and are not cached. */
  async texts(): Promise<Downloaded> {
    const catalogue = apiCatalogue(this.hub);
    const commit = await catalogue.commitOf(this.name);
    for (const name of MODEL_TEXTS) {
      const file = await catalogue.describe(this.name, commit, name);
      if (file) this.files[name] = await this.peek(file);
    }
    return { name: this.name, files: this.files };
  }

  /** Finds the files. The config comes first, so a model that cannot run here is refused before its weights are fetched. */
  private async survey(budgetGB: number): Promise<Manifest> {
    const { source: repository, variant, bits } = parseModelName(this.name);
    const catalogue = apiCatalogue(this.hub);
    const { commit, names } = await listingOf(this.hub, repository);
    const manifest: Manifest = {
      repository: withBits(this.name, undefined),
      commit,
      files: [],
      verified: {},
    };
    const add = async (name: string): Promise<RemoteFile | undefined> => {
      const file = await catalogue.describe(repository, manifest.commit, name);
      if (file) manifest.files.push(file);
      return file;
    };
    const read = async (file: RemoteFile): Promise<ModelFile> => blobFile(file.name, await this.peek(file));

    if (variant) {
      const file = await add(ggufAmong(names, variant));
      if (!file) throw new Refusal(`its file of ${variant} has gone.`);
      await openGguf(remoteFile(this.hub, file), {
        bits,
        vet: (shape, bytes) => checkRoomFor(shape, bytes, budgetGB),
      });
      await this.entry.note(manifest);
      return manifest;
    }
    const config = await add('config.json');
    if (!config)
      throw new Refusal(
        `it has no config.json. For a GGUF file, name its quantisation, as in ${repository}:Q4_K_M.`,
      );
    const shape = decoderConfig(config.name, await readJson(await read(config), z.unknown()));
    checkRoomFor(shape, leastBytes(shape, bits), budgetGB);
    for (const name of MODEL_TEXTS.filter((each) => each !== config.name)) await add(name);
    if (!(await add(WEIGHTS))) {
      const index = await add(INDEX);
      if (!index) throw new Refusal(`it has no ${WEIGHTS}. Only safetensors and GGUF weights are read.`);
      for (const shard of await shardsIn(await read(index))) await add(shard);
    }
    await this.entry.note(manifest);
    return manifest;
  }

  /** A small file, checked and not stored, so that a refused model leaves nothing behind. */
  private async peek(file: RemoteFile): Promise<Blob> {
    const parts: Uint8Array[] = [];
    const draft = {
      size: 0,
      append: async (bytes: Uint8Array) => void (parts.push(bytes), (draft.size += bytes.length)),
      async *read() {
        yield* parts;
      },
      discard: async () => undefined,
    };
    await download(this.hub, file, draft, () => undefined);
    return new Blob(parts as BlobPart[]);
  }

  private async fetch(manifest: Manifest, file: RemoteFile): Promise<void> {
    const draft = await this.entry.draft(manifest, file.name);
    if (manifest.verified[file.name] !== draft.size) {
      const before = sum(Object.values(this.files).map(({ size }) => size));
      const total = sum(manifest.files.map(({ size = 0 }) => size));
      delete manifest.verified[file.name];
      await this.entry.note(manifest);
      await download(this.hub, file, draft, (phase, bytes) =>
        this.tell(
          phase === 'downloading'
            ? { phase, done: before + bytes, total }
            : { phase, done: bytes, total: draft.size },
        ),
      );
      manifest.verified[file.name] = (await draft.blob()).size;
      await this.entry.note(manifest);
    }
    this.files[file.name] = await draft.blob();
  }

  private tell(progress: DownloadProgress): void {
    if (performance.now() - this.toldAt < PROGRESS_MS) return;
    this.toldAt = performance.now();
    this.onProgress(progress);
  }
}

const downloader = {
  /** With no budget, it fetches no weights. */
  fetchModel(
    hub: Hub,
    repository: string,
    budgetGB: number | undefined,
    onProgress: (progress: DownloadProgress) => void,
  ): Promise<Downloaded> {
    const job = new Download(hub, repository, onProgress);
    return naming(repository, () =>
      (budgetGB === undefined ? job.texts() : job.run(budgetGB)).catch((error: unknown) => {
        if (!(error instanceof Transient)) throw error;
        throw new Refusal(
          `the Hub cannot be reached: ${error.message}. Check the connection and the Hub’s address.`,
        );
      }),
    );
  },
};

export type Downloader = typeof downloader;

expose(downloader);
