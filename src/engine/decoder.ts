/** Takes tokens through all the layers, and their gradients back. */
import { range, sum } from '../trace/statistics';
import { activationsOf, type Device, type Frame, type Kept } from './activations';
import { TOKEN_WIDTH, type Backend } from './backend';
import { defaultBudget, type Budget } from './budget';
import { deviceShape, VOCABULARY_CHUNK, type DecoderConfig, type DeviceShape } from './config';
import { decodeLayer } from './decodingLayer';
import { finishLayer, layerBackward, storeKeys } from './layer';
import { sliceRows, type CacheType, type Matrix } from './matrix';
import { encodeRows, scatterPairs, type Row } from './packing';
import { PrefixTree, type Batch } from './prefixTree';
import { ropeTable } from './rope';
import type { Weights } from './weights';
import { reservedRows, Workspace } from './workspace';

export interface Pass extends Frame {
  ids: number[];
  /** [tokens, width]: the residual stream after the last layer. */
  output: Matrix;
}

/** The table of paths starts with room for this many slots for each token of a pass. */
const PATH_ROOM = 64;
/** The decoding kernels need scratch for each token, and a GPU is full by this many. */
export const MOST_DECODED = 256;

/** Tokens to run for their predictions. With `chosen`, their ids are rows of that softmax, which only the GPU has seen. */
export type Inference = Pick<Batch, 'weights' | 'tree' | 'rows' | 'wanted'> & { chosen?: Matrix };

export class Decoder implements Device {
  readonly shape: DeviceShape;
  readonly workspace: Workspace;
  budget: Budget;
  /** While this is set, the KV cache keeps its contents from one verb to the next. */
  isRemembering = false;
  /** How many tokens have gone through the layers. */
  computed = 0;
  private tree?: PrefixTree;
  private rope?: Matrix;

  constructor(
    readonly backend: Backend,
    readonly config: DecoderConfig,
  ) {
    this.shape = deviceShape(config);
    this.workspace = new Workspace(backend);
    this.budget = defaultBudget(backend, config, this.shape);
  }

  /** The KV cache for sequences of these lengths. It has room for the longest, whatever the budget. */
  treeFor(lengths: number[]): PrefixTree {
    const cacheSlots = this.budget.cacheSlots * (this.budget.cacheType === 'b16' ? 2 : 1);
    const longest = lengths.reduce((a, b) => Math.max(a, b), 0);
    if (!this.isRemembering) return new PrefixTree(Math.max(longest, Math.min(cacheSlots, sum(lengths))));
    if (!this.tree || this.tree.slots < longest) this.tree = new PrefixTree(Math.max(longest, cacheSlots));
    return this.tree;
  }

  forget(): void {
    this.tree = undefined;
  }

  /** Runs a batch of any size, a pass at a time, and returns the stream at its wanted rows. */
  infer({ weights, tree, rows, wanted, chosen }: Inference): Matrix {
    const { backend, workspace, budget } = this;
    const selected = workspace.matrix('selected', wanted.length, this.shape.width);
    const isWanted = new Set(wanted);
    for (const inPass of passesOf(rows, budget.passTokens)) {
      // Within a pass the order is free. The wanted rows go first, so that the last layer can leave out the others.
      const leading = new Map(inPass.filter((row) => isWanted.has(row)).map((row, index) => [row, index]));
      const ordered = [...leading.keys(), ...inPass.filter((row) => !isWanted.has(row))];
      const frame = this.frameOf(ordered, tree.slots, budget.cacheType ?? 'f32', 'none');
      // A row of another pass gets an index past the end, which is skipped.
      const index = Uint32Array.from(wanted.map((row) => leading.get(row) ?? leading.size));
      const picks = workspace.upload('wanted', index, 1);
      const [{ isDecoded }] = ordered;
      const output = workspace.matrix('output', isDecoded ? ordered.length : leading.size, this.shape.width);
      if (chosen) backend.gpu!.feedIds(frame.tokens, chosen);
      else this.embed(weights, frame, chunksOf(ordered.map(({ id }) => id)));

      const launch = (): void => {
        if (chosen) this.embed(weights, frame, weights.embedding.keys());
        if (isDecoded) this.decodeLayers(weights, frame, output);
        else this.throughLayers(weights, frame, output);
        if (leading.size > 0) backend.gatherRows(selected, sliceRows(output, 0, leading.size), picks, 0);
      };
      // One step of decoding is the next one over again: all that differs is in the matrices that were just written.
      const shape = [
        ordered.length,
        leading.size,
        wanted.length,
        isDecoded,
        !!chosen,
        tree.slots,
        frame.cacheType,
      ];
      const costs = [frame.pathCount, Math.ceil(Math.log2(frame.positions))];
      if (output.rows === ordered.length) this.repeating(weights, `layers ${shape} ${costs}`, launch);
      else launch();
    }
    return selected;
  }

  /** As `Accelerator.repeating`, on any backend. */
  repeating(weights: Weights, key: string, launch: () => void): void {
    if (this.backend.gpu) this.backend.gpu.repeating(weights, key, launch);
    else launch();
  }

  /** A training pass. It takes over the KV cache's memory. */
  forward(weights: Weights, rows: Row[]): Pass {
    this.forget();
    const frame = this.frameOf(rows, rows.length, 'f32', this.keptInTraining);
    const [ids, output] = [
      rows.map(({ id }) => id),
      this.workspace.matrix('output', rows.length, this.shape.width),
    ];
    this.embed(weights, frame, chunksOf(ids));
    this.throughLayers(weights, frame, output);
    return { ...frame, ids, output };
  }

  /** Takes the gradient of a training pass's output, and adds to the gradient of every parameter that trains. */
  backward(weights: Weights, pass: Pass, dStream: Matrix): void {
    for (let index = weights.layers.length - 1; index >= 0; index--) {
      const layer = weights.layers[index];
      const saved = activationsOf(this, pass, layer, index);
      if (pass.kept === 'inputs') {
        storeKeys(this, layer, saved);
        finishLayer(this, layer, saved);
      }
      layerBackward(this, layer, saved, dStream);
    }
    if (!weights.embedding[0].gradient) return;
    const pairs = this.workspace.upload('pairs', scatterPairs(pass.ids), 2);
    for (const chunk of chunksOf(pass.ids)) {
      this.backend.scatterRows(weights.embedding[chunk].gradient!, dStream, pairs, chunk * VOCABULARY_CHUNK);
    }
  }

  /** Allocates the cache and the activations at their largest. One that grew later would for a moment be held twice. */
  reserve(weights: Weights, rows: number): void {
    const { workspace, budget } = this;
    workspace.leastRows = rows;
    const tokens = workspace.matrix('tokens', rows, TOKEN_WIDTH, 'u32');
    const paths = workspace.matrix('paths', PATH_ROOM * rows, 1, 'u32');
    const frame = {
      tokens,
      paths,
      pathCount: 1,
      positions: rows,
      rope: this.ropeFor(rows),
      slots: budget.cacheSlots,
    };
    weights.layers.forEach((layer, index) =>
      activationsOf(this, { ...frame, cacheType: 'f32', kept: this.keptInTraining }, layer, index),
    );
  }

  release(): void {
    this.workspace.release();
    this.tree = this.rope = undefined;
  }

  private get keptInTraining(): Kept {
    return this.budget.recompute ? 'inputs' : 'all';
  }

  private frameOf(rows: Row[], slots: number, cacheType: CacheType, kept: Kept): Frame {
    const { workspace } = this;
    const encoded = encodeRows(rows);
    const tokens = workspace.upload('tokens', encoded.tokens, TOKEN_WIDTH);
    const paths = workspace.upload('paths', encoded.paths, 1, 2 * encoded.paths.length);
    const positions = rows.reduce((most, { position }) => Math.max(most, position + 1), 0);
    const rope = this.ropeFor(positions);
    this.computed += rows.length;
    return { tokens, paths, pathCount: encoded.pathCount, positions, rope, slots, cacheType, kept };
  }

  private embed({ embedding, layers }: Weights, frame: Frame, chunks: Iterable<number>): void {
    const { attentionInput } = activationsOf(this, frame, layers[0], 0);
    for (const chunk of chunks)
      this.backend.gatherRows(
        attentionInput,
        embedding[chunk].matrix,
        frame.tokens,
        chunk * VOCABULARY_CHUNK,
      );
  }

  /** Every token leaves its keys and values in the cache. `output` gets as many of the first as it has rows. */
  private throughLayers({ layers }: Weights, frame: Frame, output: Matrix): void {
    const saved = layers.map((layer, index) => activationsOf(this, frame, layer, index));
    layers.forEach((layer, index) => {
      storeKeys(this, layer, saved[index]);
      const next = saved[index + 1]?.attentionInput ?? output;
      if (next.rows === 0) return;
      const own =
        next.rows === frame.tokens.rows
          ? saved[index]
          : activationsOf(this, { ...frame, tokens: sliceRows(frame.tokens, 0, next.rows) }, layer, index);
      finishLayer(this, layer, own, next);
    });
  }

  private decodeLayers({ layers }: Weights, frame: Frame, output: Matrix): void {
    const saved = layers.map((layer, index) => activationsOf(this, frame, layer, index));
    const kernels = this.backend.gpu!.decoding!;
    layers.forEach((layer, index) =>
      decodeLayer(this, kernels, layer, saved[index], saved[index + 1]?.attentionInput ?? output),
    );
  }

  private ropeFor(positions: number): Matrix {
    if (!this.rope || this.rope.rows < positions) {
      const { headWidth } = this.shape;
      this.rope = this.workspace.upload(
        'rope',
        ropeTable(this.config, reservedRows(positions), headWidth),
        headWidth,
      );
    }
    return this.rope;
  }
}

/** A decoded token never comes before another kind on its path, so those go last. */
function passesOf(rows: Row[], most: number): Row[][] {
  const cut = (some: Row[], size: number): Row[][] =>
    range(Math.ceil(some.length / size)).map((pass) => some.slice(pass * size, (pass + 1) * size));
  const [read, decoded] = [false, true].map((kind) =>
    rows.filter(({ isDecoded = false }) => isDecoded === kind),
  );
  return [...cut(read, most), ...cut(decoded, Math.min(most, MOST_DECODED))];
}

function chunksOf(ids: number[]): Set<number> {
  return new Set(ids.map((id) => Math.floor(id / VOCABULARY_CHUNK)));
}
