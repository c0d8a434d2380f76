/** Free memory cannot be asked of a GPU, so a run is fitted to a stated budget, by arithmetic, before it starts. */
import { sum } from '../trace/statistics';
import { activationValues } from './activations';
import { SPARE_STATES, type Budget } from './budget';
import { VOCABULARY_CHUNK, type DecoderConfig } from './config';
import { tileRowsFor } from './head';
import { allPlans, decoderPlan } from './layout';
import { moduleOf, projections, type AdapterShape } from './lora';
import { ALIGNMENT, roundUp } from './matrix';
import { bytesOfEach } from './mixers';
import { reservedRows } from './workspace';

/** What a run will ask of the engine. */
export interface Workload {
  config: DecoderConfig;
  /** As `storedBytes` gives them. */
  weightBytes: number;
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
  teacher?: Pick<Workload, 'config' | 'weightBytes'>;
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

/** A large GPU is half idle in a pass of 1,024 tokens. */
const LONG_PASSES = [4096, 2048].map((passTokens) => ({ passTokens, recompute: false }));
/** Below this, a model's passes are too quick for their length to matter. */
const LARGE_MODEL_BYTES = 64 * 2 ** 20;

function passesFor({
  config,
  weightBytes,
  learners,
  sequences,
  longest,
  bindingBytes = 0,
}: Workload): typeof PASSES {
  const suits = ({ passTokens }: { passTokens: number }): boolean =>
    bindingBytes > BINDING_BYTES &&
    weightBytes >= LARGE_MODEL_BYTES &&
    passTokens <= sequences * longest &&
    4 * passTokens * 2 * Math.max(config.mlpWidth, 4 * config.width) <= bindingBytes;
  // With nothing to train, no pass needs more than one layer's activations.
  return [...LONG_PASSES.filter(suits), ...PASSES].filter(({ recompute }) => recompute || learners > 0);
}

/** The values in each matrix of the model, padding included. */
export function matrixSizes(config: DecoderConfig): number[] {
  return allPlans(decoderPlan(config)).map(({ rows, cols }) => rows * cols);
}

function trainedValues({ config, adapter }: Workload): number {
  if (!adapter) return sum(matrixSizes(config));
  return sum(
    projections(config).map((piece) => {
      const rank = roundUp(adapter[moduleOf(piece)]?.rank ?? 0, ALIGNMENT);
      return rank * (piece.rows.padded + piece.cols.padded);
    }),
  );
}

function statesFor(
  config: DecoderConfig,
  replies: number,
  bindingBytes = BINDING_BYTES,
): Pick<Budget, 'states'> {
  if (!config.deltaNet) return {};
  const fitsBinding = Math.floor(bindingBytes / bytesOfEach(config, 'state').most);
  return { states: Math.max(SPARE_STATES, Math.min(replies + SPARE_STATES, fitsBinding)) };
}

function planWith(workload: Workload, budget: Budget): MemoryPlan {
  const { config, weightBytes, learners, spares, longest } = workload;
  const passRows = reservedRows(Math.max(budget.passTokens, longest));
  const logits =
    Math.min(passRows, tileRowsFor(config.vocabulary)) * Math.min(VOCABULARY_CHUNK, config.vocabulary);
  const parts = {
    weights: weightBytes,
    training: 4 * trainedValues(workload) * (4 * learners + 2 * spares),
    cache:
      budget.cacheSlots * bytesOfEach(config, 'slot').all +
      (budget.states ?? 0) * bytesOfEach(config, 'state').all,
    activations: 4 * (passRows * activationValues(config, !!budget.recompute) + logits),
  };
  // It has no backward pass, so it keeps one layer's activations, and one sequence is all that it must hold.
  const teacher =
    workload.teacher &&
    planWith(
      { ...workload.teacher, learners: 0, spares: 0, sequences: 1, longest },
      {
        passTokens: budget.passTokens,
        cacheSlots: passRows,
        recompute: true,
        ...statesFor(workload.teacher.config, 1),
      },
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
  const slotBytes = bytesOfEach(config, 'slot');
  const limits = [
    sequences * longest,
    bindingBytes > BINDING_BYTES ? MOST_RAISED_SLOTS : MOST_SLOTS,
    2 ** Math.floor(Math.log2(bindingBytes / slotBytes.most)),
    slotBytes.all ? bytes / slotBytes.all : Infinity,
  ];
  let slots = reservedRows(Math.min(...limits));
  let smallest: MemoryPlan | undefined;
  for (; slots >= 64; slots -= slots > 1024 ? 1024 : slots / 2) {
    for (const pass of passesFor(workload)) {
      // Training keeps its keys and values in the sampler's cache.
      const cacheSlots = Math.max(slots, reservedRows(Math.max(pass.passTokens, longest)));
      // Replies share their prompts, so more are under way than would fit apart.
      const states = statesFor(config, Math.min(sequences, Math.ceil((2 * slots) / longest)), bindingBytes);
      const plan = planWith(workload, { ...pass, cacheSlots, ...states });
      if (plan.bytes <= bytes) return plan;
      if (!smallest || plan.bytes < smallest.bytes) smallest = plan;
    }
  }
  return smallest!;
}
