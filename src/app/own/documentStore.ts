/** The documents that the user is setting up. They are indexed here too, so that a search can be tried with no model. */
import { proxy } from 'comlink';
import { create } from 'zustand';
import type { DocumentReading } from '../../run/own/documents';
import { messageOf } from '../../trace/refusal';
import type { OnShare } from '../../worlds/own/corpus';
import type { PlacedFile } from '../droppedFiles';
import { useRun } from '../state/runStore';
import { openLibrarian, type Bridge } from '../worker/bridge';
import type { Librarian } from '../worker/documents.worker';

interface DocumentState {
  reading?: DocumentReading;
  progress?: { doing: 'Reading' | 'Indexing'; share: number };
  failure?: string;
}

export const useDocuments = create<DocumentState>(() => ({}));

/** Sending a file takes the page's thread up to a millisecond. */
const FILES_A_MESSAGE = 50;

let librarian: Bridge<Librarian> | undefined;

/** Stops any work under way, and frees the index. The documents that have been read stay. */
export function closeLibrarian(): void {
  librarian?.close();
  librarian = undefined;
  useDocuments.setState({ progress: undefined });
}

export function refuseDocuments(failure: string): void {
  closeLibrarian();
  useDocuments.setState({ failure });
}

export function removeDocuments(): void {
  closeLibrarian();
  useDocuments.setState({}, true);
}

function nameOf(files: PlacedFile[]): string {
  const tops = new Set(files.map(({ path }) => path.split('/')[0]));
  return tops.size === 1 ? [...tops][0] : 'your documents';
}

/** A report comes on a channel of its own, and so may arrive after the result. */
async function withProgress<T>(
  doing: 'Reading' | 'Indexing',
  work: (tell: OnShare) => Promise<T>,
): Promise<T> {
  const own = librarian;
  let isOver = false;
  function tell(share: number): void {
    if (!isOver && librarian === own) useDocuments.setState({ progress: { doing, share } });
  }
  tell(0);
  return work(proxy(tell)).finally(() => (isOver = true));
}

/** Files that are refused leave the earlier documents in place. */
export async function openDocuments(given: PlacedFile[]): Promise<void> {
  // As on the command line, so that a folder gives the same documents in both.
  const files = given.filter(({ path }) => !path.includes('/.'));
  closeLibrarian();
  useDocuments.setState({ failure: undefined });
  const { remote } = (librarian = openLibrarian(refuseDocuments));
  try {
    const reading = await withProgress('Reading', async (tell) => {
      for (let at = 0; at < files.length; at += FILES_A_MESSAGE)
        await remote.add(files.slice(at, at + FILES_A_MESSAGE));
      return remote.read(nameOf(files), tell);
    });
    useDocuments.setState({ reading });
    await withProgress('Indexing', (tell) => remote.index(reading.documents, tell));
    useDocuments.setState({ progress: undefined });
  } catch (error) {
    refuseDocuments(messageOf(error));
  }
}

export function searchDocuments(query: string): Promise<string[]> {
  const { remote } = (librarian ??= openLibrarian(refuseDocuments));
  const most = useRun.getState().settings['tools.passages'];
  return remote.search(useDocuments.getState().reading!.documents, query, most);
}
