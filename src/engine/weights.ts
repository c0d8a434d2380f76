import { Random, type RandomKey } from '../trace/random';
import { sum } from '../trace/statistics';
import { createMatrix, type Backend, type Update } from './backend';
import type { DecoderConfig } from './config';
import { allPlans, decoderPlan, tensorShapes, type LinearName } from './layout';
import { BYTES, matrixOver, type Matrix } from './matrix';
import type { LinearPlan, Plan } from './plans';
import { elementsOf, type TensorSource, type Tensors } from './tensors';
import { download, storedParts, upload, type Placed } from './transfer';

/** A parameter trains when it has a gradient, and is frozen when it has none. */
export interface Parameter extends Placed {
  gradient?: Matrix;
  /** The rest of its rows, where they are quantised in other ways than those of `matrix`. */
  more?: Matrix[];
}

export interface Trainable extends Parameter {
  gradient: Matrix;
}

/** Adds scale·(x·Aᵀ)·Bᵀ to each adapted module of a projection. */
export interface LowRank {
  /** [Σ ranks, inputs]: the A of every module, stacked so that one product serves them all. */
  a: Matrix;
  dA: Matrix;
  updates: (Update & { dB: Matrix })[];
}

export interface Linear {
  /** [outputs, inputs] */
  weight: Parameter;
  bias?: Parameter;
  adapter?: LowRank;
}

export interface Layer extends Record<LinearName, Linear> {
  mixerNorm: Parameter;
  extras: Record<string, Parameter>;
  mlpNorm: Parameter;
}

/** One set of weights that the engine's verbs can run on: the base, a full copy, or the base with an adapter. */
export interface Weights {
  /** In chunks of the vocabulary, as is `head`. When they are tied, these are the same parameters. */
  embedding: Parameter[];
  layers: Layer[];
  finalNorm: Parameter;
  head: Parameter[];
  /** The parameters that this set does not borrow from another. */
  own: Parameter[];
}

export function trainable(weights: Weights): Trainable[] {
  return weights.own.filter((parameter): parameter is Trainable => parameter.gradient !== undefined);
}

/** The gradients gathered so far, with a checkpoint's names and shapes. */
export function gradientsOf(backend: Backend, weights: Weights): Promise<Tensors> {
  const matrices = trainable(weights).map(({ plan, gradient }) => ({ plan, matrix: gradient }));
  return download(backend, matrices);
}

/** The most bytes of parameters that share a storage, unless one group alone is larger. */
const BANK_BYTES = 32 * 2 ** 20;

const bytesOf = (plans: Plan[]): number => 4 * sum(plans.map(({ rows, cols }) => rows * cols));

/**
 * Zeroed parameters, laid end to end in a few large storages, so that an optimiser's step or a read-back takes them
 * many at a time. A group is never split between two.
 */
export function createTrainables(backend: Backend, groups: Plan[][]): Trainable[] {
  const banks: Plan[][] = [];
  for (const group of groups) {
    const last = banks.at(-1);
    if (last && bytesOf(last) + bytesOf(group) <= BANK_BYTES) last.push(...group);
    else banks.push([...group]);
  }
  return banks.flatMap((plans) => {
    const storages = [backend.allocate(bytesOf(plans)), backend.allocate(bytesOf(plans))];
    let offset = 0;
    return plans.map((plan) => {
      const [matrix, gradient] = storages.map((each) => ({
        ...matrixOver(each, plan.rows, plan.cols),
        offset,
      }));
      offset += plan.rows * plan.cols;
      return { plan, matrix, gradient };
    });
  });
}

/** Builds the decoder's structure from its parameters, given in the order of `allPlans`. */
function assemble(config: DecoderConfig, own: Parameter[]): Weights {
  const plan = decoderPlan(config);
  const byPlan = new Map(allPlans(plan).map((each, index) => [each, own[index]]));
  const parameter = (each: Plan): Parameter => byPlan.get(each)!;
  const linear = ({ weight, bias }: LinearPlan): Linear => ({
    weight: parameter(weight),
    bias: bias && parameter(bias),
  });
  return {
    embedding: plan.embedding.map(parameter),
    layers: plan.layers.map((layer) => ({
      mixerNorm: parameter(layer.mixerNorm),
      input: linear(layer.input),
      extras: Object.fromEntries(Object.entries(layer.extras).map(([name, each]) => [name, parameter(each)])),
      output: linear(layer.output),
      mlpNorm: parameter(layer.mlpNorm),
      gateUp: linear(layer.gateUp),
      down: linear(layer.down),
    })),
    finalNorm: parameter(plan.finalNorm),
    head: (plan.head ?? plan.embedding).map(parameter),
    own,
  };
}

/** What the frozen weights take on a device. Refuses a source with a missing or misshapen tensor. */
export function storedBytes(config: DecoderConfig, source: TensorSource): number {
  const parts = allPlans(decoderPlan(config)).flatMap((plan) => storedParts(plan, source));
  return sum(parts.map(({ plan, type }) => plan.rows * plan.cols * BYTES[type]));
}

/** Loads frozen weights. `onProgress` gets the share loaded so far. */
export async function loadWeights(
  backend: Backend,
  config: DecoderConfig,
  source: TensorSource,
  onProgress?: (share: number) => void,
): Promise<Weights> {
  const plans = allPlans(decoderPlan(config));
  // Every name and shape is checked before anything is allocated.
  const placed = plans
    .map((plan) => storedParts(plan, source))
    .map((parts) =>
      parts.map(({ plan, type }) => ({ plan, matrix: createMatrix(backend, plan.rows, plan.cols, type) })),
    );
  for (const [index, parts] of placed.entries()) {
    for (const part of parts) await upload(backend, part, source);
    onProgress?.((index + 1) / placed.length);
  }
  const own = placed.map(([{ matrix }, ...others], index) => ({
    plan: plans[index],
    matrix,
    ...(others.length > 0 && { more: others.map((other) => other.matrix) }),
  }));
  return assemble(config, own);
}

/** An f32 copy of `base` in which everything trains. */
export function copyWeights(backend: Backend, config: DecoderConfig, base: Weights): Weights {
  const own = createTrainables(
    backend,
    base.own.map(({ plan }) => [plan]),
  );
  const copy = assemble(config, own);
  overwriteWeights(backend, copy, base);
  return copy;
}

/** Both have the same shape. */
export function overwriteWeights(backend: Backend, to: Weights, from: Weights): void {
  to.own.forEach(({ matrix }, index) => backend.combine(matrix, from.own[index].matrix, 0, 1));
}

export function releaseWeights(backend: Backend, weights: Weights): void {
  const matrices = weights.own.flatMap(({ matrix, gradient, more = [] }) => [
    matrix,
    gradient ?? matrix,
    ...more,
  ]);
  for (const storage of new Set(matrices.map((matrix) => matrix.storage))) backend.release(storage);
}

/** Fresh tensors: norms of 1, and everything else normal with this standard deviation. */
export function randomTensors(config: DecoderConfig, key: RandomKey, deviation: number): Tensors {
  const tensors: Tensors = new Map();
  for (const [name, shape] of tensorShapes(config)) {
    const random = new Random([...key, name]);
    const data = new Float32Array(elementsOf(shape));
    if (name.endsWith('norm.weight')) data.fill(1);
    else for (let index = 0; index < data.length; index++) data[index] = deviation * random.normal();
    tensors.set(name, { shape, data });
  }
  return tensors;
}
