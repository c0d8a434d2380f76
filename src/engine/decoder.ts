/** Takes tokens through all the layers, and their gradients back. */
import { sum } from '../trace/statistics';
import type { DecodingKernels } from './accelerator';
import { activationsOf } from './activations';
import { TOKEN_WIDTH, type Backend } from './backend';
import { defaultBudget, SPARE_STATES, type Budget } from './budget';
import { deviceShape, VOCABULARY_CHUNK, type DecoderConfig, type DeviceShape } from './config';
import { decodeLayer } from './decodingLayer';
import { finishLayer, layerBackward, startLayer } from './layer';
import { sliceRows, type CacheType, type Matrix } from './matrix';
import type { Device, Frame, Kept } from './mixers/kind';
import { encodeRows, scatterPairs, type Row } from './packing';
import { passesOf, type Inference } from './passes';
import { PrefixTree } from './prefixTree';
import { States } from './recurrence/states';
import { trainingSegments, uploadWalk, type Segment } from './recurrence/walk';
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
    this.budget = defaultBudget(backend, config);
  }

  /** Undefined where the usual kernels decode. The fused ones know only plain attention. */
  get decoding(): DecodingKernels | undefined {
    return this.config.deltaNet || this.config.gatesAttention ? undefined : this.backend.gpu?.decoding;
  }

  /** The KV cache for sequences of these lengths. It has room for the longest, whatever the budget. */
  treeFor(lengths: number[]): PrefixTree {
    const cacheSlots = this.budget.cacheSlots * (this.budget.cacheType === 'b16' ? 2 : 1);
    const longest = lengths.reduce((a, b) => Math.max(a, b), 0);
    const states = (most: number): States | undefined =>
      this.config.deltaNet && new States(Math.min(most, this.budget.states ?? SPARE_STATES));
    if (!this.isRemembering)
      return new PrefixTree(
        Math.max(longest, Math.min(cacheSlots, sum(lengths))),
        states(lengths.length + SPARE_STATES),
      );
    if (!this.tree || this.tree.slots < longest)
      this.tree = new PrefixTree(Math.max(longest, cacheSlots), states(Infinity));
    return this.tree;
  }

  forget(): void {
    this.tree = undefined;
  }

  /** Runs a batch of any size, a pass at a time, and returns the stream at its wanted rows. */
  infer(inference: Inference): Matrix {
    const { weights, tree, wanted, chosen } = inference;
    const { backend, workspace, budget } = this;
    const selected = workspace.matrix('selected', wanted.length, this.shape.width);
    for (const { rows, outputs, segments } of passesOf(inference, budget.passTokens)) {
      const frame = this.frameOf(
        rows,
        tree.slots,
        budget.cacheType ?? 'f32',
        'none',
        segments,
        tree.states?.count,
      );
      const places = new Map(rows.slice(0, outputs).map((row, index) => [row, index]));
      // A row of another pass gets an index past the end, which is skipped.
      const picks = workspace.upload(
        'wanted',
        Uint32Array.from(wanted.map((row) => places.get(row) ?? outputs)),
        1,
      );
      const [{ isDecoded }] = rows;
      const output = workspace.matrix('output', outputs, this.shape.width);
      // Mixers write their constants as they are first placed, which a recording could not repeat.
      if (tree.states) weights.layers.forEach((layer, index) => activationsOf(this, frame, layer, index));
      if (chosen) backend.gpu!.feedIds(frame.tokens, chosen);
      else this.embed(weights, frame, chunksOf(rows.map(({ id }) => id)));

      const launch = (): void => {
        if (chosen) this.embed(weights, frame, weights.embedding.keys());
        if (isDecoded) this.decodeLayers(weights, frame, output);
        else this.throughLayers(weights, frame, output);
        if (outputs > 0) backend.gatherRows(selected, output, picks, 0);
      };
      // One step of decoding is the next one over again: all that differs is in the matrices that were just written.
      const shape = [
        rows.length,
        wanted.length,
        isDecoded,
        !!chosen,
        tree.slots,
        frame.cacheType,
        frame.states,
        frame.walk?.strands,
      ];
      const costs = [frame.pathCount, Math.ceil(Math.log2(frame.positions))];
      if (outputs === rows.length) this.repeating(weights, `layers ${shape} ${costs}`, launch);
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
    const segments = this.config.deltaNet && trainingSegments(rows);
    const states = segments?.reduce((most, { to }) => Math.max(most, to), 1);
    const frame = this.frameOf(rows, rows.length, 'f32', this.keptInTraining, segments, states);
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
        startLayer(this, layer, saved);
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
      cacheType: 'f32' as const,
      states: budget.states ?? 0,
    };
    // Each layer has states of its own only outside training.
    for (const kept of ['none', this.keptInTraining] as const)
      weights.layers.forEach((layer, index) => activationsOf(this, { ...frame, kept }, layer, index));
  }

  release(): void {
    this.workspace.release();
    this.tree = this.rope = undefined;
  }

  private get keptInTraining(): Kept {
    return this.budget.recompute ? 'inputs' : 'all';
  }

  private frameOf(
    rows: Row[],
    slots: number,
    cacheType: CacheType,
    kept: Kept,
    segments?: Segment[],
    states = 0,
  ): Frame {
    const { workspace } = this;
    const encoded = encodeRows(rows);
    const tokens = workspace.upload('tokens', encoded.tokens, TOKEN_WIDTH);
    const paths = workspace.upload('paths', encoded.paths, 1, 2 * encoded.paths.length);
    const positions = rows.reduce((most, { position }) => Math.max(most, position + 1), 0);
    const rope = this.ropeFor(positions);
    this.computed += rows.length;
    const walk = segments && uploadWalk(workspace, segments);
    return {
      tokens,
      paths,
      pathCount: encoded.pathCount,
      positions,
      rope,
      slots,
      cacheType,
      kept,
      walk,
      states,
    };
  }

  private embed({ embedding, layers }: Weights, frame: Frame, chunks: Iterable<number>): void {
    const { mixerInput } = activationsOf(this, frame, layers[0], 0);
    for (const chunk of chunks)
      this.backend.gatherRows(mixerInput, embedding[chunk].matrix, frame.tokens, chunk * VOCABULARY_CHUNK);
  }

  /** Every token leaves its keys and values in the cache. `output` gets as many of the first as it has rows. */
  private throughLayers({ layers }: Weights, frame: Frame, output: Matrix): void {
    const saved = layers.map((layer, index) => activationsOf(this, frame, layer, index));
    layers.forEach((layer, index) => {
      startLayer(this, layer, saved[index]);
      const next = saved[index + 1]?.mixerInput ?? output;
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
    const kernels = this.decoding!;
    layers.forEach((layer, index) =>
      decodeLayer(this, kernels, layer, saved[index], saved[index + 1]?.mixerInput ?? output),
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

function chunksOf(ids: number[]): Set<number> {
  return new Set(ids.map((id) => Math.floor(id / VOCABULARY_CHUNK)));
}
