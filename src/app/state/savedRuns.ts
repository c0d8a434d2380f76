/** What the list of runs does: open, import, download and export. */
import { z } from 'zod';
import { listingOf } from '../../export/listing';
import { exportParts, type PartName } from '../../export/parts';
import { blobFile } from '../../io/folder';
import { isOnHub, parseModelName, withBits } from '../../models/names';
import { fingerprint } from '../../models/model';
import { isPocketName, specOf } from '../../run/registry';
import { openRunFile } from '../../run/runFile';
import type { SavedRun } from '../../run/savedRun';
import { teacherSource } from '../../run/teacher';
import { messageOf, Refusal } from '../../trace/refusal';
import { claimRun } from '../storage/runLocks';
import type { ShelvedRun } from '../storage/runShelf';
import { recall } from '../storage/tabMemory';
import { inWorker, openExporter } from '../worker/bridge';
import { openChosen, type FolderFiles } from '../worker/source';
import { newRunId, OPEN_RUN, trySaving } from './autosave';
import { reset } from './controller';
import { allRuns, fileOf, refreshLibrary, shelve, useLibrary } from './libraryStore';
import { hasRun, openSaved } from './lifecycle';
import { fetchModel } from './modelStore';
import { askUser } from './noticeStore';
import { consentAfterDownload, passesVetting } from './replacing';
import { setChoice, useRun } from './runStore';
import { useServer } from './serverStore';
import { currency } from './trainerLink';

function hasWeights(chosen: FolderFiles, wanted: string): Promise<boolean> {
  return openChosen(chosen)
    .then(fingerprint)
    .then(
      (found) => found === wanted,
      () => false,
    );
}

/** The model in use will do under any name, if it has the right weights. */
async function findModel(
  runName: string,
  { name, fingerprint: wanted }: SavedRun['model'],
  chosen: FolderFiles | undefined,
): Promise<FolderFiles> {
  const alike = chosen && { ...chosen, name: withBits(chosen.name, parseModelName(name).bits) };
  if (alike && (alike.name === name || (await hasWeights(alike, wanted))))
    return alike.name === chosen.name ? chosen : alike;
  if (!isOnHub(name))
    throw new Refusal(
      `${runName} was trained from the folder ${name}, which a page cannot find again. Choose it under Model, and try again.`,
    );
  const fetched = await fetchModel(name);
  if (!fetched) throw new Refusal(`${runName} needs ${name}, whose download was cancelled.`);
  return fetched;
}

/** Undefined for Pocket. */
async function baseModelOf({ path, model, spec }: SavedRun): Promise<FolderFiles | undefined> {
  const chosen = useRun.getState().model;
  if (!spec.engine)
    return isPocketName(model.name)
      ? undefined
      : findModel(path, model, chosen?.servedAs ? undefined : chosen);
  if (chosen?.servedAs === spec.engine.model) return chosen;
  const fetched = isOnHub(model.name) && (await fetchModel(model.name, spec.engine.model));
  if (fetched) return fetched;
  throw new Refusal(
    `${path} needs the tokenizer of ${model.name}. Choose it under Model, On a cluster, and try again.`,
  );
}

/** A run opens without a teacher that cannot be found, since only training needs one. */
async function teacherModelOf({ path, spec }: SavedRun): Promise<FolderFiles | undefined> {
  if (!spec.teacher || teacherSource(spec) !== 'model') return undefined;
  const found = await findModel(path, spec.teacher, useRun.getState().teacherModel).catch(() => undefined);
  return found && (await hasWeights(found, spec.teacher.fingerprint)) ? found : undefined;
}

/** The run on screen is untouched unless this one can be opened. */
export async function openRun(run: ShelvedRun, isWanted = (): boolean => true): Promise<void> {
  const { id, name } = run;
  const check = async (): Promise<SavedRun & { file: Blob }> => {
    const file = await fileOf(run);
    return { file, ...(await openRunFile(blobFile(name, file))) };
  };
  const saved = await check();
  const { server, plugin } = saved.spec;
  if (plugin)
    throw new Refusal(
      `${name} has the plug-in ${plugin.name}, and a page loads none. Go on with it on the command line.`,
    );
  if (server && useServer.getState().choice?.connection.model !== server.model)
    throw new Refusal(
      `${name} has ${server.model} on a server as its ${server.roles.join(', ')}. Connect to that model under Model, and try again.`,
    );
  const consent = consentAfterDownload();
  const model = await baseModelOf(saved);
  const teacherModel = await teacherModelOf(saved);
  if (!isWanted() || !(await consent(name))) return;
  const candidate = { spec: saved.spec, model, teacher: teacherModel, saved: { name, file: saved.file } };
  if (hasRun() && !(await passesVetting(candidate))) return;
  if (!(await claimRun(id)))
    throw new Refusal(
      `${name} is open in another tab, and two tabs would save over each other. Close that tab, or copy the run under Runs.`,
    );
  // Another tab may have saved more of it until now.
  const { file, spec } = await check();
  if (isWanted())
    openSaved(
      { id, name, settings: spec.settings, saved: { file, settings: spec.settings } },
      { ...specOf(spec), model, teacherModel, startingAdapter: undefined, grid: undefined },
    );
}

/** It always becomes a run of its own, so it replaces none. */
export async function addRun(name: string, source: Blob): Promise<void> {
  const { spec, model, curves, kept } = await openRunFile(blobFile(name, source));
  // A file on disk may change or move, so its bytes are copied.
  const file = await new Response(source.stream()).blob();
  const listing = listingOf(spec, model.name, curves, kept.length);
  await shelve(
    { ...listing, id: newRunId(), name: name.replace(/\.run$/, ''), savedAt: Date.now(), bytes: file.size },
    file,
  );
}

async function latestFileOf(run: ShelvedRun): Promise<Blob> {
  if (run.id === useLibrary.getState().openId) await trySaving();
  return fileOf(run);
}

export const copyRun = async (run: ShelvedRun): Promise<void> =>
  addRun(`${run.name} (copy)`, await latestFileOf(run));

/** Long enough for the browser to have begun reading it. */
const LINK_LIFE_MS = 60_000;

export function offer(name: string, blob: Blob): void {
  const link = Object.assign(document.createElement('a'), {
    href: URL.createObjectURL(blob),
    download: name,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), LINK_LIFE_MS);
}

export const downloadRun = async (run: ShelvedRun): Promise<void> =>
  offer(`${run.name}.run`, await latestFileOf(run));

export async function exportRun(run: ShelvedRun, part: PartName): Promise<void> {
  const file = await latestFileOf(run);
  const base = exportParts()[part].needsModel
    ? await baseModelOf(await openRunFile(blobFile(run.name, file)))
    : undefined;
  const { name, blob, gaps } = await inWorker(openExporter, (remote) =>
    remote.exportRun(run.name, file, part, document.baseURI, base),
  );
  offer(`${run.name} ${name}`, blob);
  if (gaps.length) void askUser(`${run.name} is exported. ${gaps.join(' ')}`, [], { decline: 'OK' });
}

export const savedRunOfTab = (): string | undefined => recall(OPEN_RUN, z.string());

/** After a reload the tab goes back to its run. */
export async function openFirstRun(): Promise<void> {
  const isCurrent = currency();
  const id = savedRunOfTab();
  if (!id) reset();
  await refreshLibrary();
  if (!id || !isCurrent()) return;
  try {
    const run = allRuns(useLibrary.getState()).find((each) => each.id === id);
    if (!run) throw new Refusal('the browser no longer has it. Import its file, if you downloaded one.');
    await openRun(run, isCurrent);
  } catch (error) {
    if (!isCurrent()) return;
    reset();
    setChoice({ notice: `This is a new run, because the last did not open: ${messageOf(error)}` });
  }
}
