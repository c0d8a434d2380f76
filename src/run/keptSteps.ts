/** The weights that past steps were sampled with, so that their rollouts can be measured and edited later. */
import type { Agent } from '../agents/rollouts';
import { sourceOf, type Tensors } from '../engine/tensors';
import { download, upload } from '../engine/transfer';
import { releaseWeights, type Weights } from '../engine/weights';
import { Refusal } from '../trace/refusal';
import { sum } from '../trace/statistics';

export const KEPT_BYTES = 256 * 2 ** 20;

export interface KeptStep {
  step: number;
  bytes: number;
  pinned: boolean;
}

/**
 * What stays within a budget: the newest step, the first, pinned ones, the latest in a row for a third of the budget,
 * and older ones thinned evenly.
 */
export function thinned<T extends KeptStep>(steps: readonly T[], budget: number): T[] {
  const kept = [...steps];
  const bytesFrom = (first: number): number => sum(kept.slice(first).map(({ bytes }) => bytes));
  while (bytesFrom(0) > budget) {
    const free = kept.slice(0, -1).flatMap(({ pinned }, index) => (pinned ? [] : index));
    const older = free.filter((index) => index > 0 && bytesFrom(index) > budget / 3);
    const gapLeftBy = (index: number): number => kept[index + 1].step - kept[index - 1].step;
    const next = older.toSorted((a, b) => gapLeftBy(a) - gapLeftBy(b))[0] ?? free.find(Boolean) ?? free[0];
    if (next === undefined) break;
    kept.splice(next, 1);
  }
  return kept;
}

/** An agent as it was at one moment, with its trained weights copied off the device. */
export interface Snapshot {
  agent: Agent;
  tensors: Tensors;
}

export async function snapshotOf(agent: Agent): Promise<Snapshot> {
  return { agent: { ...agent }, tensors: await download(agent.engine.backend, agent.policy.own) };
}

export class KeptSteps {
  private kept: (KeptStep & Snapshot)[] = [];
  /** One spare set of weights, which holds whichever step was last asked for. */
  private spare?: { weights: Weights; step?: number };

  constructor(
    private readonly freshWeights: () => Promise<Weights>,
    private readonly budget = KEPT_BYTES,
  ) {}

  get steps(): number[] {
    return this.kept.map(({ step }) => step);
  }

  /** `traceBytes` is what the caller holds for the step, and drops when it is no longer in `steps`. */
  keep(step: number, snapshot: Snapshot, traceBytes: number): void {
    const bytes = traceBytes + sum([...snapshot.tensors.values()].map(({ data }) => data.byteLength));
    this.kept = thinned([...this.kept, { ...snapshot, step, bytes, pinned: false }], this.budget);
  }

  pin(step: number, pinned: boolean): void {
    const entry = this.entryAt(step);
    const others = this.kept.filter((each) => each.pinned && each !== entry);
    if (pinned && sum([entry, ...others].map(({ bytes }) => bytes)) > this.budget / 2) {
      throw new Refusal(
        `pinned steps may fill half of the ${this.budget / 2 ** 20} MiB for past steps. Unpin one.`,
      );
    }
    entry.pinned = pinned;
  }

  /** The agent that sampled a step. It is good until the next call. */
  async agentAt(step: number): Promise<Agent> {
    const { agent, tensors } = this.entryAt(step);
    const spare = (this.spare ??= { weights: await this.freshWeights() });
    if (spare.step !== step) {
      for (const parameter of spare.weights.own)
        await upload(agent.engine.backend, parameter, sourceOf(tensors));
      spare.step = step;
    }
    return { ...agent, policy: spare.weights };
  }

  release(): void {
    if (this.spare) releaseWeights(this.kept[0].agent.engine.backend, this.spare.weights);
    this.spare = undefined;
    this.kept = [];
  }

  private entryAt(step: number): KeptStep & Snapshot {
    const entry = this.kept.find((each) => each.step === step);
    if (!entry) throw new Refusal(`the weights of step ${step} are no longer kept. Pin a step to keep it.`);
    return entry;
  }
}
