import type { Completion, SampleRequest, Sampling } from '../engine/draft';
import { isOnDevice } from '../engine/onDevice';
import type { Verbs, WeightSet } from '../engine/verbs';

/** Weights and a way of sampling from them. Requests for one player go in one batch. */
export interface Player {
  weights: WeightSet;
  sampling: Sampling;
}

interface Waiting {
  /** Which rollout asked. */
  order: number;
  player: Player;
  request: SampleRequest;
  resolve(completion: Completion): void;
  reject(error: unknown): void;
}

/** By rollout, and then by key, which tells a rollout's subagents apart. */
function inOrder(a: Waiting, b: Waiting): number {
  return a.order - b.order || (a.request.key.join() < b.request.key.join() ? -1 : 1);
}

/**
 * Gathers the requests of many rollouts into batches. It waits until every live rollout is waiting, and then takes
 * them in order, so a batch never depends on how long a tool took. A server makes its own batches, so there no request waits.
 */
export class Scheduler {
  /** The engine's error, if it has failed. That is the run's failure and not one rollout's. */
  failure?: { error: unknown };
  private waiting: Waiting[] = [];

  constructor(
    private readonly engine: Verbs,
    private live: number,
  ) {}

  sample(order: number, player: Player, request: SampleRequest): Promise<Completion> {
    return new Promise((resolve, reject) => {
      this.waiting.push({ order, player, request, resolve, reject });
      void this.flushIfAllWait();
    });
  }

  /** Runs a rollout's jobs side by side. Each counts as live until it ends, and the last hands its place back. */
  async together<T>(jobs: (() => Promise<T>)[]): Promise<T[]> {
    let running = jobs.length;
    this.live += Math.max(0, running - 1);
    // Every job ends before a failure is passed on, or the rollout would leave while some still wait.
    const results = await Promise.allSettled(
      jobs.map((job) => job().finally(() => --running > 0 && this.leave())),
    );
    return results.map((result) => {
      if (result.status === 'rejected') throw result.reason;
      return result.value;
    });
  }

  /** Each rollout calls this once, when it ends. */
  leave(): void {
    this.live--;
    void this.flushIfAllWait();
  }

  private async flushIfAllWait(): Promise<void> {
    if (isOnDevice(this.engine) && this.waiting.length < this.live) return;
    const all = this.waiting.sort(inOrder);
    this.waiting = [];
    try {
      if (this.failure && !isOnDevice(this.engine)) throw this.failure.error;
      for (const player of new Set(all.map((each) => each.player))) {
        const batch = all.filter((each) => each.player === player);
        const requests = batch.map((each) => each.request);
        const completions = await this.engine.sample(player.weights, requests, player.sampling);
        batch.forEach((each, index) => each.resolve(completions[index]));
      }
    } catch (error) {
      this.failure ??= { error };
      for (const each of all) each.reject(error);
    }
  }
}
