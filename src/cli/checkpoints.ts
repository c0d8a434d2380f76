/** Saves a run as it goes, so that a kill or a lost device costs only the latest steps. */
import type { StepReport } from '../learning/report';
import { identityOf } from '../models/identity';
import { letGo } from '../node/files';
import { KEPT_BYTES, KeptSteps } from '../run/keptSteps';
import { encodeRun, pastStepsOf } from '../run/runFile';
import { SavePace } from '../run/savePace';
import type { OpenedRun } from './openRun';
import type { RunOutput } from './runOutput';

export class Checkpoints {
  /** The step that the file holds, once this run has written it. */
  savedStep?: number;
  private readonly pace = new SavePace();

  private constructor(
    readonly output: RunOutput,
    private readonly opened: OpenedRun,
    private readonly kept: KeptSteps,
  ) {}

  static async open(output: RunOutput, opened: OpenedRun): Promise<Checkpoints> {
    const { run, saved } = opened;
    // By the first save, the model's folder may have been edited.
    await identityOf(run.agent.model);
    const kept = new KeptSteps(run, saved && (await pastStepsOf(saved)), KEPT_BYTES, false);
    if (saved) await letGo(saved.source);
    return new Checkpoints(output, opened, kept);
  }

  train(): Promise<StepReport> {
    return this.kept.record(() => this.opened.run.train());
  }

  async saveIfDue(): Promise<void> {
    if (this.pace.isDue) await this.save();
  }

  async save(): Promise<void> {
    const { run, modelName } = this.opened;
    const started = performance.now();
    await this.output.write(await encodeRun(run, modelName, this.kept.toSave));
    this.savedStep = run.step;
    this.pace.note(performance.now() - started, !!run.spec.engine);
  }
}
