/** The saved runs. One that storage would not take is held in the tab, so that it can still be opened and downloaded. */
import { create } from 'zustand';
import { Refusal } from '../../trace/refusal';
import { claimRun, releaseRuns } from '../storage/runLocks';
import { deleteRun, fileOfRun, listRuns, putRun, renameRun, type ShelvedRun } from '../storage/runShelf';
import { storageTrouble } from '../storage/trouble';

export interface LibraryState {
  stored: ShelvedRun[];
  /** By id. Each is newer than any stored run with that id. */
  unstored: Record<string, { run: ShelvedRun; file: Blob }>;
  /** Why storage last failed. */
  trouble?: string;
  /** Whether the browser has promised not to clear this site's storage. */
  isPersistent: boolean;
  /** The run that this tab has open. */
  openId?: string;
}

export const useLibrary = create<LibraryState>(() => ({ stored: [], unstored: {}, isPersistent: false }));

export function allRuns({ stored, unstored }: Pick<LibraryState, 'stored' | 'unstored'>): ShelvedRun[] {
  const held = Object.values(unstored).map(({ run }) => run);
  return [...held, ...stored.filter(({ id }) => !unstored[id])].sort((a, b) => b.savedAt - a.savedAt);
}

function setUnstored(id: string, entry?: LibraryState['unstored'][string]): void {
  const others = Object.entries(useLibrary.getState().unstored).filter(([other]) => other !== id);
  useLibrary.setState({ unstored: Object.fromEntries(entry ? [...others, [id, entry]] : others) });
}

export async function refreshLibrary(): Promise<void> {
  try {
    useLibrary.setState({
      stored: await listRuns(),
      isPersistent: (await navigator.storage?.persisted()) ?? false,
    });
  } catch (error) {
    useLibrary.setState({ trouble: storageTrouble(error) });
  }
}

let hasAskedToPersist = false;

export async function shelve(run: ShelvedRun, file: Blob): Promise<void> {
  const name = allRuns(useLibrary.getState()).find(({ id }) => id === run.id)?.name ?? run.name;
  try {
    await putRun({ ...run, name }, file);
    if (!hasAskedToPersist) void navigator.storage?.persist().catch(() => undefined);
    hasAskedToPersist = true;
    await refreshLibrary();
    if ((useLibrary.getState().unstored[run.id]?.run.savedAt ?? 0) <= run.savedAt) setUnstored(run.id);
  } catch (error) {
    useLibrary.setState({ trouble: storageTrouble(error) });
    setUnstored(run.id, { run: { ...run, name }, file });
  }
}

/** Tries again with the runs that storage would not take, once some room has been made. */
export async function shelveUnstored(): Promise<void> {
  for (const id of Object.keys(useLibrary.getState().unstored)) {
    const held = useLibrary.getState().unstored[id];
    if (held) await shelve(held.run, held.file);
    releaseRuns(
      (each) => each === id && id !== useLibrary.getState().openId && !useLibrary.getState().unstored[id],
    );
  }
}

export async function fileOf({ id, name }: ShelvedRun): Promise<Blob> {
  const file = useLibrary.getState().unstored[id]?.file ?? (await fileOfRun(id));
  if (!file) throw new Refusal(`${name} is no longer there. Another tab may have deleted it.`);
  return file;
}

export async function rename({ id }: ShelvedRun, name: string): Promise<void> {
  const held = useLibrary.getState().unstored[id];
  if (held) setUnstored(id, { ...held, run: { ...held.run, name } });
  await renameRun(id, name).catch((error: unknown) => held || Promise.reject(error));
  await refreshLibrary();
}

export async function remove({ id, name }: ShelvedRun): Promise<void> {
  if (!(await claimRun(id)))
    throw new Refusal(`${name} is open in another tab, so it was not deleted. Close that tab first.`);
  try {
    if (useLibrary.getState().stored.some((run) => run.id === id)) await deleteRun(id);
    setUnstored(id);
  } finally {
    releaseRuns((each) => each === id && !useLibrary.getState().unstored[id]);
  }
  await refreshLibrary();
  await shelveUnstored();
}
