/** Downloaded models in IndexedDB, in pieces. Each piece is stored whole or not at all, so a download can stop anywhere. */
import type { DBSchema } from 'idb';
import type { Draft } from '../../models/download';
import type { RemoteFile } from '../../models/hub';
import { sum } from '../../trace/statistics';
import { database } from './database';
import { storageTrouble } from './trouble';

export interface Manifest {
  /** For a GGUF file, its quantisation follows, after a colon. */
  repository: string;
  commit: string;
  /** Every file that the model needs. */
  files: RemoteFile[];
  /** The size of each that has passed its check. No other is ever read as a model's. */
  verified: Record<string, number>;
}

interface Cache extends DBSchema {
  manifests: { key: string; value: Manifest };
  pieces: { key: [repository: string, file: string, offset: number]; value: Blob };
}

const PIECE_BYTES = 8 * 2 ** 20;

const withCache = database<Cache>('tessera-models', ['manifests', 'pieces']);

const piecesUnder = (...prefix: string[]): IDBKeyRange => IDBKeyRange.bound(prefix, [...prefix, []]);

export interface CachedModel {
  repository: string;
  bytes: number;
  isWhole: boolean;
}

export function listCachedModels(): Promise<CachedModel[]> {
  return withCache(async (db) => {
    const models: CachedModel[] = [];
    for (const { repository, files, verified } of await db.getAll('manifests')) {
      const pieces = await db.getAll('pieces', piecesUnder(repository));
      const isWhole = files.every(({ name }) => name in verified);
      models.push({ repository, bytes: sum(pieces.map(({ size }) => size)), isWhole });
    }
    return models;
  });
}

export function removeCachedModel(repository: string): Promise<void> {
  return withCache(async (db) => {
    await db.delete('pieces', piecesUnder(repository));
    await db.delete('manifests', repository);
  });
}

/** One model's place in the cache. Once storage fails, it holds what follows in the tab and says why. */
export class CacheEntry {
  trouble?: string;

  constructor(private readonly repository: string) {}

  manifest(): Promise<Manifest | undefined> {
    return this.attempt((db) => db.get('manifests', this.repository));
  }

  async note(manifest: Manifest): Promise<void> {
    await this.attempt((db) => db.put('manifests', manifest, this.repository));
  }

  async draft({ commit }: Manifest, name: string): Promise<Draft & { blob(): Promise<Blob> }> {
    const file = `${commit}/${name}`;
    const range = (): IDBKeyRange => piecesUnder(this.repository, file);
    const stored = await this.attempt(async (db) => ({
      keys: await db.getAllKeys('pieces', range()),
      blobs: await db.getAll('pieces', range()),
    }));
    const pieces: Blob[] = [];
    let size = 0;
    stored?.blobs.forEach((piece, index) => {
      if (stored.keys[index][2] !== size) return;
      pieces.push(piece);
      size += piece.size;
    });

    let pending: Uint8Array[] = [];
    let flushed = size;
    const flush = async (): Promise<void> => {
      if (size === flushed) return;
      const piece = new Blob(pending as BlobPart[]);
      const key: Cache['pieces']['key'] = [this.repository, file, flushed];
      [pending, flushed] = [[], size];
      // The stored piece is on disk, so taking it in place of the first frees that memory.
      pieces.push(
        (await this.attempt((db) => db.put('pieces', piece, key).then(() => db.get('pieces', key)))) ?? piece,
      );
    };
    return {
      get size() {
        return size;
      },
      async append(bytes) {
        // Pieces end at fixed places, so two tabs that download one file store the same pieces.
        for (let rest = bytes; rest.length > 0;) {
          const part = rest.subarray(0, PIECE_BYTES - (size % PIECE_BYTES));
          pending.push(part);
          size += part.length;
          rest = rest.subarray(part.length);
          if (size % PIECE_BYTES === 0) await flush();
        }
      },
      async *read() {
        await flush();
        for (const piece of pieces) yield new Uint8Array(await piece.arrayBuffer());
      },
      discard: () => withCache((db) => db.delete('pieces', range())).catch(() => undefined),
      blob: () => flush().then(() => new Blob(pieces)),
    };
  }

  private async attempt<T>(work: Parameters<typeof withCache<T>>[0]): Promise<T | undefined> {
    if (this.trouble) return undefined;
    try {
      return await withCache(work);
    } catch (error) {
      this.trouble = storageTrouble(error);
      return undefined;
    }
  }
}
