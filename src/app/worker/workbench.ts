/** A backend, and the model that is loaded on it. Another pretrained model gets another worker, which frees all memory. */
import type { Backend, BackendName } from '../../engine/backend';
import { Engine } from '../../engine/engine';
import type { Model, TextModel } from '../../models/model';
import { POCKET_CONFIG } from '../../pocket/blueprint';
import { chooseBackend, type BackendChoice } from '../../run/backends';
import { planRun } from '../../run/plan';
import { lineupFor } from '../../run/recipes';
import { methodOf } from '../../run/registry';
import type { LoadedModel } from '../../run/run';
import type { RunSpec } from '../../run/spec';
import { taughtBy, teacherSource } from '../../run/teacher';
import { browserPlatform } from './platform';
import { fetchPocket, openChosen, type FolderFiles } from './source';

export interface Fitting {
  siteAddress: string;
  backend: BackendChoice;
  /** Absent for Pocket. */
  model?: FolderFiles;
  /** After a device has been lost. */
  isGentle: boolean;
}

export interface Device {
  backend: BackendName | 'remote';
  description: string;
  reason: string;
}

/** The credit lab holds one past step's weights beside the run's own. */
export const SPARES = 1;

const GENTLE_SUBMIT_MS = 10;

type Tell = (activity?: string) => void;

/** Where a run's model and engine come from. */
export interface Bench {
  readonly device: Device;
  readonly siteAddress: string;
  readonly backend?: Backend;
  nameOf(model: TextModel): string;
  modelFor(spec: RunSpec): Promise<TextModel>;
  teacherFor(
    student: TextModel,
    asked: RunSpec,
    chosen: FolderFiles | undefined,
    tell: Tell,
  ): Promise<{ spec: RunSpec; teacher?: LoadedModel }>;
  engineFor(model: TextModel, spec: RunSpec, tell: Tell): Promise<LoadedModel['engine']>;
}

export class Workbench implements Bench {
  private loaded?: { model: Model; engine: Engine };
  private teacher?: { model: Model; engine: Engine; fingerprint: string };

  private constructor(
    readonly backend: Backend,
    readonly device: Device,
    readonly siteAddress: string,
    private readonly chosen?: Model,
  ) {}

  static async open({ siteAddress, backend: choice, model, isGentle }: Fitting): Promise<Workbench> {
    const chosen = model && (await openChosen(model));
    const gpuOptions = { ...browserPlatform.gpuOptions, ...(isGentle && { submitMs: GENTLE_SUBMIT_MS }) };
    const platform = { ...browserPlatform, gpuOptions };
    const { backend, reason } = await chooseBackend(platform, choice, chosen?.config ?? POCKET_CONFIG);
    const oneThread = backend.name === 'wasm' && !platform.threads;
    const cause = crossOriginIsolated
      ? 'this browser shares no memory between threads'
      : 'this page is not cross-origin isolated';
    const note = oneThread ? ` It has one thread, because ${cause}.` : '';
    const device = { backend: backend.name, description: backend.description, reason: reason + note };
    return new Workbench(backend, device, siteAddress, chosen);
  }

  nameOf(model: Model): string {
    return this.chosen ? model.path : model.pocket!;
  }

  async modelFor({ recipe, settings }: RunSpec): Promise<Model> {
    const { pocket } = lineupFor(recipe, settings);
    return (
      this.chosen ??
      (this.loaded?.model.pocket === pocket ? this.loaded.model : fetchPocket(this.siteAddress, pocket))
    );
  }

  /** Loads a teacher from outside, if it has one, and names it in the spec. `chosen` is the user's own. */
  async teacherFor(
    student: Model,
    asked: RunSpec,
    chosen: FolderFiles | undefined,
    tell: Tell,
  ): Promise<{ spec: RunSpec; teacher?: LoadedModel }> {
    const source = teacherSource(asked);
    if (source !== 'ready' && !(source === 'model' && chosen)) {
      this.dropTeacher();
      return { spec: asked };
    }
    const ready = source === 'ready' ? methodOf(asked).teaching!.ready : undefined;
    const model = await (ready ? fetchPocket(this.siteAddress, ready) : openChosen(chosen!));
    const spec = await taughtBy(asked, student, model, ready ?? model.path);
    await planRun(student, spec, SPARES, model);
    const { fingerprint } = spec.teacher!;
    if (this.teacher?.fingerprint !== fingerprint) {
      this.dropTeacher();
      const onProgress = (share: number): void => tell(`Loading the teacher: ${Math.round(100 * share)}%`);
      const engine = await Engine.load(this.backend, model.config, model.weights, onProgress);
      this.teacher = { model, engine, fingerprint };
    }
    return { spec, teacher: this.teacher };
  }

  /** Refuses a run that would not fit before any weights are loaded for it. */
  async engineFor(model: Model, spec: RunSpec, tell: Tell): Promise<Engine> {
    await planRun(model, spec, SPARES);
    if (this.loaded?.model === model) return this.loaded.engine;
    this.loaded?.engine.release();
    this.loaded = undefined;
    const onProgress = (share: number): void => tell(`Loading the weights: ${Math.round(100 * share)}%`);
    const engine = await Engine.load(this.backend, model.config, model.weights, this.chosen && onProgress);
    this.loaded = { model, engine };
    return engine;
  }

  private dropTeacher(): void {
    this.teacher?.engine.release();
    this.teacher = undefined;
  }
}
