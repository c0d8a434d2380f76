/**
 * A set of trained weights on a server. It is a checkpoint and the updates since, so a model that the server has lost is
 * built again from those. A model whose update was cut short is never used again, so no gradient counts twice.
 */
import type { StepOptions, StepResult } from '../engine/adamw';
import { Refusal } from '../trace/refusal';
import type { Checkpoint, Checkpoints } from './checkpoints';
import { Forgotten, type TinkerClient } from './client';
import { HostedModel, type LoraShape, type Update } from './hostedModel';
import { backwardPasses, type Reduction, type Sloped } from './passes';

/** Bounds the memory that the updates take here, and the time to apply them again. */
const MOST_UPDATES = 16;
const MOST_REBUILDS = 3;

export class RemoteAdapter {
  private origin: Checkpoint = null;
  private hasOptimiserState = true;
  private updates: Update[] = [];
  private gathered?: { gradient: Sloped[]; reduction: Reduction };
  private hosted?: Promise<HostedModel>;

  constructor(
    private readonly client: TinkerClient,
    private readonly checkpoints: Checkpoints,
    private readonly shape: LoraShape,
  ) {}

  /** Many jobs may find at once that the model has gone. They share the new one. */
  async use<T>(job: (model: HostedModel) => Promise<T>): Promise<T> {
    for (let rebuilds = 0; ; rebuilds++) {
      const hosted = (this.hosted ??= this.build());
      try {
        return await job(await hosted);
      } catch (error) {
        if (this.hosted === hosted) void this.unload();
        if (!(error instanceof Forgotten)) throw error;
        if (rebuilds === MOST_REBUILDS) throw new Refusal(error.message);
      }
    }
  }

  gather(gradient: Sloped[], reduction: Reduction): void {
    this.gathered = { gradient: [...(this.gathered?.gradient ?? []), ...gradient], reduction };
  }

  /** The backward pass is sent only now, so that a step reaches the server whole or not at all. */
  async step(loss: number, options: StepOptions): Promise<StepResult> {
    const { gradient = [], reduction = 'sum' } = this.gathered ?? {};
    this.gathered = undefined;
    if (!Number.isFinite(loss) || !gradient.every(({ slopes }) => slopes.every(Number.isFinite)))
      return { gradientNorm: NaN, skipped: true };
    if (this.updates.length >= MOST_UPDATES) await this.checkpoint();
    const update = { passes: backwardPasses(gradient, reduction), options };
    const gradientNorm = await this.use((model) => model.apply(update));
    this.updates.push(update);
    return { gradientNorm, skipped: false };
  }

  /** Of the weights and the optimiser as they are. It lasts until the next one, unless the caller holds it. */
  async checkpoint(): Promise<Checkpoint> {
    if (this.updates.length === 0 && (this.hasOptimiserState || this.origin === null)) return this.origin;
    const path = await this.use((model) => model.save());
    this.checkpoints.add(path);
    this.moveTo(path, true);
    return path;
  }

  /** Nothing is sent until the weights are next used. */
  restore(checkpoint: Checkpoint, withOptimiser: boolean): void {
    this.checkpoints.hold(checkpoint);
    this.moveTo(checkpoint, withOptimiser);
    void this.unload();
  }

  async unload(): Promise<void> {
    const { hosted } = this;
    this.hosted = undefined;
    await hosted?.then(
      (model) => model.unload(),
      () => undefined,
    );
  }

  private moveTo(origin: Checkpoint, withOptimiser: boolean): void {
    void this.checkpoints.drop(this.origin);
    [this.origin, this.hasOptimiserState, this.updates] = [origin, withOptimiser, []];
  }

  private async build(): Promise<HostedModel> {
    const model = await HostedModel.create(this.client, this.shape);
    try {
      if (this.origin) await model.load(this.origin, this.hasOptimiserState);
      for (const update of this.updates) await model.apply(update);
      return model;
    } catch (error) {
      await model.unload();
      if (!(error instanceof Forgotten) || !/checkpoint not found/i.test(error.message)) throw error;
      throw new Refusal(
        `the engine does not have the checkpoint ${this.origin}. Start it with the database and the folder of checkpoints that it had.`,
      );
    }
  }
}
