/** Holds the model and the run, off the page's thread. */
import { expose } from 'comlink';
import type { Edit } from '../../agents/replay';
import type { Backend, BackendName } from '../../engine/backend';
import { Engine } from '../../engine/engine';
import { Measurement, type Effect } from '../../methods/measure';
import { POCKET_CONFIG } from '../../methods/pocket/blueprint';
import type { PocketName } from '../../methods/pocket/family';
import type { StepReport } from '../../methods/report';
import { whatIf, type Branch } from '../../methods/whatIf';
import type { Model } from '../../models/model';
import { chooseBackend, type BackendChoice } from '../../run/backends';
import type { Evaluation } from '../../run/evaluation';
import { KeptSteps, snapshotOf } from '../../run/keptSteps';
import { castFor } from '../../run/recipes';
import { freshPolicy, Run, type RunSpec } from '../../run/run';
import type { Settings } from '../../run/settings';
import type { Group } from '../../trace/records';
import type { ChoiceGrid } from '../../worlds/world';
import { oneAtATime } from './oneAtATime';
import { browserPlatform } from './platform';
import { fetchPocket } from './pocket';
import { shownStepOf, type ShownStep } from './shownStep';

export interface Device {
  backend: BackendName;
  description: string;
  reason: string;
}

/** About what the page holds for each token of a trace: its id, its text and its share of the credit. */
const TRACE_BYTES_A_TOKEN = 64;

class Trainer {
  private siteAddress!: string;
  private backend!: Backend;
  private loaded?: { model: Model; engine: Engine };
  private run?: Run;
  private kept?: KeptSteps;
  private measurement?: { step: number; progress: Measurement };

  async load(siteAddress: string, choice: BackendChoice): Promise<Device> {
    const { backend, reason } = await chooseBackend(browserPlatform, choice, POCKET_CONFIG);
    this.siteAddress = siteAddress;
    this.backend = backend;
    const oneThread = backend.name === 'wasm' && !browserPlatform.threads;
    const note = oneThread ? ' It has one thread, because this page is not cross-origin isolated.' : '';
    return { backend: backend.name, description: backend.description, reason: reason + note };
  }

  async start(spec: RunSpec): Promise<{ grid?: ChoiceGrid; preview: ShownStep }> {
    this.kept?.release();
    this.run?.release();
    this.run = this.measurement = undefined;
    const { model, engine } = await this.open(castFor(spec.recipe, spec.settings).pocket);
    const run = (this.run = await Run.start(engine, model, spec));
    this.kept = new KeptSteps(() => freshPolicy(engine, spec.settings));
    return { grid: run.agent.world.grid, preview: await this.show(() => run.preview()) };
  }

  /** Settings may have changed since the last step. */
  train(settings: Settings): Promise<ShownStep> {
    this.run!.change(settings);
    return this.show(() => this.run!.train(true));
  }

  /** `lastStep` can move while a run goes on. */
  async evaluateIfDue(lastStep: number): Promise<Evaluation | undefined> {
    const run = this.run!;
    run.change({ ...run.spec.settings, steps: lastStep });
    return run.evaluationIsDue ? run.evaluate() : undefined;
  }

  pin(step: number, pinned: boolean): void {
    this.kept!.pin(step, pinned);
  }

  beginMeasuring(step: number, group: Group): void {
    this.measurement = { step, progress: new Measurement([group]) };
  }

  /** The page asks for a few samples at a time, so it can show them, and stop, at any point. */
  async measureMore(samples: number): Promise<Record<string, Effect>[]> {
    const { step, progress } = this.measurement!;
    return (await progress.refine(await this.kept!.agentAt(step), samples)).effects[0];
  }

  async whatIf(step: number, group: Group, rollout: number, edit: Edit, samples: number): Promise<Branch> {
    return whatIf(await this.kept!.agentAt(step), group, rollout, edit, samples);
  }

  private async open(name: PocketName): Promise<{ model: Model; engine: Engine }> {
    if (this.loaded?.model.pocket === name) return this.loaded;
    this.loaded?.engine.release();
    this.loaded = undefined;
    const model = await fetchPocket(this.siteAddress, name);
    return (this.loaded = { model, engine: await Engine.load(this.backend, model.config, model.weights) });
  }

  private async show(step: () => Promise<StepReport>): Promise<ShownStep> {
    const started = performance.now();
    const snapshot = await snapshotOf(this.run!.sampler);
    const report = await step();
    this.kept!.keep(report.metrics.step, snapshot, TRACE_BYTES_A_TOKEN * report.metrics.tokens);
    return shownStepOf(this.run!, report, this.kept!.steps, (performance.now() - started) / 1000);
  }
}

export type { Trainer };

expose(oneAtATime(new Trainer()));
