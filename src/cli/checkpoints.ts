/** What `--out` does: saves as the run goes, so that a kill or a lost device costs only the latest steps. */
import { copyFile, realpath, stat } from 'node:fs/promises';
import { KeptSteps } from '../run/keptSteps';
import type { StepReport } from '../methods/report';
import { encodeRun, openRunFile, pastStepsOf } from '../run/runFile';
import { SavePace } from '../run/savePace';
import { Refusal } from '../trace/refusal';
import {
  checkWritable,
  closeHeldFiles,
  heldFile,
  kindOf,
  onFile,
  removeDeadDrafts,
  writeAtomically,
} from './files';
import type { OpenedRun } from './openRun';

/** Refuses before a long run rather than after it, and replaces nothing but an earlier run. */
export async function checkOutput(path: string): Promise<void> {
  if (!path) throw new Refusal('--out needs a file name.');
  await checkWritable(path);
  const existing = (await kindOf(path)) && (await heldFile(path));
  if (!existing || existing.size === 0) return;
  await openRunFile(existing).catch(() => {
    throw new Refusal(`${path}: it is not a run file that this version reads, so --out will not replace it.`);
  });
}

export class Checkpoints {
  /** The step that the file holds, once this run has written it. */
  savedStep?: number;
  private readonly pace = new SavePace();

  private constructor(
    readonly path: string,
    private readonly opened: OpenedRun,
    private readonly kept: KeptSteps,
    /** Where another run that the file holds is put, before the first save replaces it. */
    readonly backup?: string,
  ) {}

  static async open(path: string, opened: OpenedRun): Promise<Checkpoints> {
    const { run, saved } = opened;
    await removeDeadDrafts(path);
    const kept = new KeptSteps(run, saved && (await pastStepsOf(saved)));
    await closeHeldFiles();
    const isTaken = (await kindOf(path)) && (await stat(path)).size > 0;
    const holdsAnother = isTaken && !(saved && (await realpath(saved.path)) === (await realpath(path)));
    return new Checkpoints(path, opened, kept, holdsAnother ? `${path}.previous` : undefined);
  }

  train(): Promise<StepReport> {
    return this.kept.record(() => this.opened.run.train());
  }

  async saveIfDue(): Promise<void> {
    if (this.pace.isDue) await this.save();
  }

  async save(): Promise<void> {
    const { run, modelName } = this.opened;
    const { path, backup } = this;
    if (backup && this.savedStep === undefined) await onFile(backup, () => copyFile(path, backup));
    const started = performance.now();
    await writeAtomically(path, await encodeRun(run, modelName, this.kept.toSave));
    this.savedStep = run.step;
    this.pace.note(performance.now() - started);
  }
}
