/** Reads and indexes the user's documents off the page's thread. */
import { expose } from 'comlink';
import { blobFile, type ModelFile } from '../../models/folder';
import { readDocuments, type DocumentReading } from '../../run/own/documents';
import { searchOver, type Documents, type OnShare } from '../../worlds/own/corpus';
import type { PlacedFile } from '../droppedFiles';
import { inHundredths } from './inHundredths';

const files: ModelFile[] = [];

const librarian = {
  add(more: PlacedFile[]): void {
    for (const { path, file } of more) files.push(blobFile(path, file));
  },

  /** Reads all that were added. */
  read: (name: string, onShare: OnShare): Promise<DocumentReading> =>
    readDocuments(name, files, inHundredths(onShare)),

  async index(documents: Documents, onShare: OnShare): Promise<void> {
    await searchOver(documents, inHundredths(onShare));
  },

  search: async (documents: Documents, query: string, most: number): Promise<string[]> =>
    (await searchOver(documents))(query, most),
};

export type Librarian = typeof librarian;

expose(librarian);
