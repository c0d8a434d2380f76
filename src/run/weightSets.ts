/** Every set of weights that a run can change. Each starts as the policy does, and has a name in the run file. */
import type { AdamW } from '../engine/adamw';

import type { Placed } from '../engine/transfer';
import type { Optimiser, Verbs, WeightSet } from '../engine/verbs';
import type { Weights } from '../engine/weights';
import type { RemoteAdapter } from '../remote/adapter';

export interface TrainedSet {
  weights: WeightSet;
  optimiser: Optimiser;
}

const prefixOf = (name: string): string => name && `${name}/`;

export class WeightSets {
  private readonly sets = new Map<string, { weights: WeightSet; optimiser?: Optimiser }>();

  constructor(
    private readonly engine: Verbs,
    private readonly fresh: () => Promise<WeightSet>,
  ) {}

  /** The run's own policy has the empty name. */
  async trained(name: string): Promise<TrainedSet> {
    const weights = await this.fresh();
    const set = { weights, optimiser: this.engine.optimiser(weights) };
    this.sets.set(name, set);
    return set;
  }

  /** For a copy of trained weights. */
  async frozen(name: string): Promise<WeightSet> {
    const weights = await this.fresh();
    this.sets.set(name, { weights });
    return weights;
  }

  prefixOf(weights: WeightSet): string {
    return prefixOf([...this.sets].find(([, set]) => set.weights === weights)![0]);
  }

  /** Those on this device, by the prefix of their names in a run file. */
  get matrices(): [string, Placed[]][] {
    if (this.engine.place === 'server') return [];
    return [...this.sets].flatMap(([name, set]): [string, Placed[]][] => {
      const prefix = prefixOf(name);
      const { weights, optimiser } = set as { weights: Weights; optimiser?: AdamW };
      if (!optimiser) return [[prefix, weights.own]];
      return [
        [`${prefix}policy/`, weights.own],
        [`${prefix}mean/`, optimiser.means],
        [`${prefix}variance/`, optimiser.variances],
      ];
    });
  }

  /** Those on a server, by the prefix that their weights would have. */
  get remote(): [string, RemoteAdapter][] {
    if (this.engine.place === 'device') return [];
    return [...this.sets].map(([name, { weights, optimiser }]) => [
      prefixOf(name) + (optimiser ? 'policy/' : ''),
      weights as RemoteAdapter,
    ]);
  }

  /** By the field of a run file that has their count of steps. */
  get optimisers(): [string, Optimiser][] {
    return [...this.sets].flatMap(([name, { optimiser }]): [string, Optimiser][] =>
      optimiser ? [[name ? `${name}OptimiserSteps` : 'optimiserSteps', optimiser]] : [],
    );
  }

  release(): void {
    for (const { weights, optimiser } of this.sets.values()) {
      optimiser?.release();
      this.engine.free(weights);
    }
  }
}
