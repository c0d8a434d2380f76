/** Free memory cannot be asked of a GPU, so a run is fitted to a stated budget, by arithmetic, before it starts. */
import { sum } from '../trace/statistics';
import type { Budget } from './budget';
import { deviceShape, VOCABULARY_CHUNK, type DecoderConfig } from './config';
import { tileRowsFor } from './head';
import { allPlans, decoderPlan, paddedSizeOf } from './layout';
import { moduleOf, projections, type AdapterShape } from './lora';
import { ALIGNMENT, BYTES, roundUp, type FloatType } from './matrix';
import { reservedRows } from './workspace';

/** What a run will ask of the engine. */
export interface Workload {
  config: DecoderConfig;
  /** As `storedTypes` gives them. */
  types: FloatType[];
  /** Without one, a full copy trains. */
  adapter?: AdapterShape;
  /** Sets of weights with an optimiser, and sets without, such as the one that holds a past step. */
  learners: number;
  spares: number;
  /** How many sequences are sampled at once, and the tokens in the longest. */
  sequences: number;
  longest: number;
  /** The most that one matrix may have, on a GPU that offers more than WebGPU's default. */
  bindingBytes?: number;
  /** Another model that scores the same sequences, in a workspace of its own. */
  teacher?: Pick<Workload, 'config' | 'types'>;
}

export type MemoryParts = Record<'weights' | 'training' | 'cache' | 'activations', number>;

export interface MemoryPlan {
  budget: Budget;
  /** The most tokens in a training pass. A sequence longer than a micro-batch still goes through whole. */
  passRows: number;
  /** In bytes. `training` is what trains, its gradient and the optimiser's state. */
  parts: MemoryParts;
  bytes: number;
  /** Whether the cache may be too small for all the sequences at once. */
  isCramped: boolean;
  /** The teacher's own plan. Its parts are counted in those above. */
  teacher?: MemoryPlan;
}

/** The most slots of the KV cache, at the default limits and at raised ones. */
export const MOST_SLOTS = 16_384;
const MOST_RAISED_SLOTS = 65_536;
const BINDING_BYTES = 128 * 2 ** 20;

/** From the fastest to the smallest. */
const PASSES = [false, true].flatMap((recompute) =>
  [1024, 512, 256].map((passTokens) => ({ passTokens, recompute })),
);

/** The values in each matrix of the model, padding included. */
export function matrixSizes(config: DecoderConfig): number[] {
  return allPlans(decoderPlan(config)).map(({ rows, cols }) => rows * cols);
}

function trainedValues({ config, adapter }: Workload): number {
  if (!adapter) return sum(matrixSizes(config));
  return sum(
    projections(config).map((piece) => {
      const rank = roundUp(adapter[moduleOf(piece)]?.rank ?? 0, ALIGNMENT);
      return rank * (paddedSizeOf(piece.rows) + paddedSizeOf(piece.cols));
    }),
  );
}

/** Values for each token of a training pass. They follow `activationsOf` and `layerBackward`. */
function activationValues(config: DecoderConfig, recompute: boolean): number {
  const { width, mlpWidth, queryWidth, kvWidth, queryHeads } = deviceShape(config);
  const layer = 4 * width + 3 * mlpWidth + 3 * queryWidth + 2 * kvWidth + queryHeads;
  const kept = recompute ? layer + (config.layers - 1) * width : config.layers * layer;
  const gradients = width + mlpWidth + 3 * queryWidth + 4 * kvWidth;
  // The stream, the rows picked from it, those rows normed, and the gradient of each.
  return kept + gradients + 6 * width;
}

function planWith(workload: Workload, budget: Budget): MemoryPlan {
  const { config, types, learners, spares, longest } = workload;
  const passRows = reservedRows(Math.max(budget.passTokens, longest));
  const logits =
    Math.min(passRows, tileRowsFor(config.vocabulary)) * Math.min(VOCABULARY_CHUNK, config.vocabulary);
  const parts = {
    weights: sum(matrixSizes(config).map((size, index) => size * BYTES[types[index]])),
    training: 4 * trainedValues(workload) * (4 * learners + 2 * spares),
    cache: 4 * budget.cacheSlots * config.layers * 2 * deviceShape(config).kvWidth,
    activations: 4 * (passRows * activationValues(config, !!budget.recompute) + logits),
  };
  // It has no backward pass, so it keeps one layer's activations, and one sequence is all that it must hold.
  const teacher =
    workload.teacher &&
    planWith(
      { ...workload.teacher, learners: 0, spares: 0, sequences: 1, longest },
      { passTokens: budget.passTokens, cacheSlots: passRows, recompute: true },
    );
  if (teacher)
    for (const part of Object.keys(parts) as (keyof MemoryParts)[]) parts[part] += teacher.parts[part];
  const isCramped = budget.cacheSlots < workload.sequences * longest;
  return {
    budget,
    passRows,
    parts,
    isCramped,
    bytes: sum(Object.values(parts)),
    ...(teacher && { teacher }),
  };
}

/**
 * The fastest plan within `bytes`, or failing that the smallest. Room to sample every sequence at once comes first,
 * since a pass costs nearly as much for one new token as for dozens. It depends on nothing that was timed, so a
 * resumed run cuts its batches, and so sums its gradient, as it did before.
 */
export function planMemory(workload: Workload, bytes: number): MemoryPlan {
  const { config, sequences, longest, bindingBytes = BINDING_BYTES } = workload;
  const slotBytes = 4 * 2 * deviceShape(config).kvWidth;
  const limits = [
    sequences * longest,
    bindingBytes > BINDING_BYTES ? MOST_RAISED_SLOTS : MOST_SLOTS,
    2 ** Math.floor(Math.log2(bindingBytes / slotBytes)),
    bytes / (config.layers * slotBytes),
  ];
  let slots = reservedRows(Math.min(...limits));
  let smallest: MemoryPlan | undefined;
  for (; slots >= 64; slots -= slots > 1024 ? 1024 : slots / 2) {
    // With nothing to train, no pass needs more than one layer's activations.
    for (const pass of PASSES.filter(({ recompute }) => recompute || workload.learners > 0)) {
      // Training keeps its keys and values in the sampler's cache.
      const cacheSlots = Math.max(slots, reservedRows(Math.max(pass.passTokens, longest)));
      const plan = planWith(workload, { ...pass, cacheSlots });
      if (plan.bytes <= bytes) return plan;
      if (!smallest || plan.bytes < smallest.bytes) smallest = plan;
    }
  }
  return smallest!;
}
