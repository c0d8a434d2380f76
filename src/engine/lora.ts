import { Random, type RandomKey } from '../trace/random';
import { Refusal } from '../trace/refusal';
import { sum } from '../trace/statistics';
import { plainAxis } from './axes';
import type { Backend } from './backend';
import type { DecoderConfig } from './config';
import { decoderPlan, LINEARS } from './layout';
import { matrixPiece, stacked, type Piece, type Plan } from './plans';
import { sourceOf, type Tensors } from './tensors';
import { upload } from './transfer';
import { createTrainables, type Linear, type Weights } from './weights';

/** A LoRA adapter on the host. */
export interface Adapter {
  /** `<module>.lora_A.weight` and `<module>.lora_B.weight`, for modules such as `model.layers.0.mlp.up_proj`. */
  tensors: Tensors;
  /** What each adapted module's update is multiplied by; usually alpha / rank. */
  scales: Map<string, number>;
}

export const moduleOf = (piece: Piece): string => piece.name.replace(/\.weight$/, '');

export function projections(config: DecoderConfig): Piece[] {
  return decoderPlan(config).layers.flatMap((layer) => LINEARS.flatMap((name) => layer[name].weight.pieces));
}

/** The rank and the scale of each module that an adapter changes. It is all of an adapter but its values. */
export type AdapterShape = Record<string, { rank: number; scale: number }>;

export function shapeOf(adapter: Adapter): AdapterShape {
  return Object.fromEntries(
    [...adapter.scales].map(([module, scale]) => [module, { rank: rankOf(adapter, module), scale }]),
  );
}

export function onEveryProjection(config: DecoderConfig, rank: number, alpha: number): AdapterShape {
  return Object.fromEntries(
    projections(config).map((piece) => [moduleOf(piece), { rank, scale: alpha / rank }]),
  );
}

/** B starts at zero, so at first it changes nothing. */
export function freshAdapter(config: DecoderConfig, shape: AdapterShape, key: RandomKey): Adapter {
  const adapter: Adapter = { tensors: new Map(), scales: new Map() };
  for (const piece of projections(config)) {
    const module = moduleOf(piece);
    if (!shape[module]) continue;
    const { rank, scale } = shape[module];
    const [outputs, inputs] = piece.shape;
    const random = new Random([...key, module]);
    const a = new Float32Array(rank * inputs).map(() => (2 * random.uniform() - 1) / Math.sqrt(inputs));
    adapter.tensors.set(`${module}.lora_A.weight`, { shape: [rank, inputs], data: a });
    adapter.tensors.set(`${module}.lora_B.weight`, {
      shape: [outputs, rank],
      data: new Float32Array(outputs * rank),
    });
    adapter.scales.set(module, scale);
  }
  return adapter;
}

export function rankOf(adapter: Adapter, module: string): number {
  return adapter.tensors.get(`${module}.lora_A.weight`)?.shape[0] ?? 1;
}

/** Refuses an adapter that does not fit, so that none is ever a silent no-op. */
export function checkAdapter(config: DecoderConfig, adapter: Adapter): void {
  if (adapter.scales.size === 0) throw new Refusal('the adapter has no LoRA tensors.');
  const shapes = new Map(projections(config).map((piece) => [moduleOf(piece), piece.shape]));
  const source = sourceOf(adapter.tensors);
  for (const module of adapter.scales.keys()) {
    const [outputs, inputs] = shapes.get(module) ?? [];
    if (!outputs)
      throw new Refusal(`the module ${module} matches no attention or MLP projection of this model.`);
    source.check(`${module}.lora_A.weight`, [rankOf(adapter, module), inputs]);
    source.check(`${module}.lora_B.weight`, [outputs, rankOf(adapter, module)]);
  }
}

/** The modules of a projection that an adapter changes, with the plans of their A and B. */
function adaptedModules(
  linear: Linear,
  adapter: Adapter,
): { a: Plan; b: Plan; scale: number; firstColumn: number }[] {
  const { pieces } = linear.weight.plan;
  return pieces.flatMap((piece, index) => {
    const module = moduleOf(piece);
    const scale = adapter.scales.get(module);
    if (scale === undefined) return [];
    const rank = plainAxis(rankOf(adapter, module));
    return {
      a: stacked(matrixPiece(`${module}.lora_A.weight`, rank, piece.cols)),
      b: stacked(matrixPiece(`${module}.lora_B.weight`, piece.rows, rank)),
      scale,
      firstColumn: sum(pieces.slice(0, index).map(({ rows }) => rows.padded)),
    };
  });
}

/** `base`, shared and frozen, with a trainable adapter on top. */
export async function attachAdapter(
  backend: Backend,
  config: DecoderConfig,
  base: Weights,
  adapter: Adapter,
): Promise<Weights> {
  checkAdapter(config, adapter);
  const linears = base.layers.flatMap((layer) => LINEARS.map((name) => layer[name]));
  const modulesOf = new Map(linears.map((linear) => [linear, adaptedModules(linear, adapter)]));
  const groups = [...modulesOf.values()].map((modules) => [
    ...modules.map(({ a }) => a),
    ...modules.map(({ b }) => b),
  ]);
  const own = createTrainables(
    backend,
    groups.filter((plans) => plans.length > 0),
  );
  for (const parameter of own) await upload(backend, parameter, sourceOf(adapter.tensors));

  const byPlan = new Map(own.map((parameter) => [parameter.plan, parameter]));
  function adapted(linear: Linear): Linear {
    const modules = modulesOf.get(linear)!;
    if (modules.length === 0) return linear;
    let rows = 0;
    const updates = modules.map(({ a, b, scale, firstColumn }) => {
      const { matrix, gradient } = byPlan.get(b)!;
      rows += a.rows;
      return { b: matrix, dB: gradient, scale, firstColumn, firstRank: rows - a.rows };
    });
    // Each A follows the one before it in storage.
    const first = byPlan.get(modules[0].a)!;
    return { ...linear, adapter: { a: { ...first.matrix, rows }, dA: { ...first.gradient, rows }, updates } };
  }
  const layers = base.layers.map((layer) => ({
    ...layer,
    ...Object.fromEntries(LINEARS.map((name) => [name, adapted(layer[name])])),
  }));
  return { ...base, layers, own };
}
