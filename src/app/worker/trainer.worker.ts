/** Holds the model and the run, off the page's thread. The page calls one method at a time. */
import { expose } from 'comlink';
import type { BackendName } from '../../engine/backend';
import { Engine } from '../../engine/engine';
import type { StepReport } from '../../methods/report';
import type { Model } from '../../models/model';
import { chooseBackend, type BackendChoice } from '../../run/backends';
import type { Evaluation } from '../../run/evaluation';
import { Run, type RunSpec } from '../../run/run';
import type { ChoiceGrid } from '../../worlds/world';
import { browserPlatform } from './platform';
import { fetchPocket } from './pocket';

export interface Device {
  backend: BackendName;
  description: string;
  reason: string;
}

/** A step as the panels need it. */
export interface ShownStep extends StepReport {
  /** The text of each token id in it. */
  pieces: Record<number, string>;
  seconds: number;
}

class Trainer {
  private model!: Model;
  private engine!: Engine;
  private run?: Run;

  async load(siteAddress: string, choice: BackendChoice): Promise<Device> {
    this.model = await fetchPocket(siteAddress);
    const { backend, reason } = await chooseBackend(browserPlatform, choice, this.model.config);
    this.engine = await Engine.load(backend, this.model.config, this.model.weights);
    const oneThread = backend.name === 'wasm' && !browserPlatform.threads;
    const note = oneThread ? ' It has one thread, because this page is not cross-origin isolated.' : '';
    return { backend: backend.name, description: backend.description, reason: reason + note };
  }

  async start(spec: RunSpec): Promise<{ grid?: ChoiceGrid; preview: ShownStep }> {
    this.run?.release();
    this.run = undefined;
    const run = (this.run = await Run.start(this.engine, this.model, spec));
    return { grid: run.agent.world.grid, preview: await this.show(() => run.preview()) };
  }

  train(): Promise<ShownStep> {
    return this.show(() => this.run!.train(true));
  }

  /** `lastStep` can move while a run goes on. */
  async evaluateIfDue(lastStep: number): Promise<Evaluation | undefined> {
    const run = this.run!;
    run.spec.settings.steps = lastStep;
    return run.evaluationIsDue ? run.evaluate() : undefined;
  }

  private async show(step: () => Promise<StepReport>): Promise<ShownStep> {
    const started = performance.now();
    const report = await step();
    const sessions = report.groups.flatMap(({ rollouts }) => rollouts).flatMap((rollout) => rollout.sessions);
    const ids = new Set(sessions.flatMap((session) => session.ids));
    const pieces = Object.fromEntries([...ids].map((id) => [id, this.model.tokenizer.piece(id)]));
    return { ...report, pieces, seconds: (performance.now() - started) / 1000 };
  }
}

export type { Trainer };

expose(new Trainer());
