/** The decoder's layers, written once for both backends, with the backward pass beside the forward. */
import { TOKEN, TOKEN_WIDTH, type Attention, type Backend, type Heads, type Norm } from './backend';
import { deviceShape, VOCABULARY_CHUNK, type DecoderConfig, type DeviceShape } from './config';
import { linearBackward, linearForward } from './linear';
import { sliceColumns, sliceRows, type Matrix } from './matrix';
import { scatterPairs, tokenColumn, type TokenRows } from './packing';
import { ropeTable } from './rope';
import type { Layer, Parameter, Weights } from './weights';
import { reservedRows, Workspace } from './workspace';

/**
 * Which activations each layer keeps for a backward pass. For the rest, all layers share one set. With `inputs`, the
 * backward pass runs each layer forward again, which saves most of the memory and costs a second forward pass.
 */
export type Kept = 'none' | 'inputs' | 'all';

/** Some tokens on their way through the layers. */
export interface Pass {
  ids: number[];
  tokens: Matrix;
  /** One more than the highest position. */
  positions: number;
  rope: Matrix;
  /** [tokens, width]: the residual stream, which each block adds to in place. */
  stream: Matrix;
  /** The size of the KV cache. */
  slots: number;
  kept: Kept;
}

/** One layer's activations, in the order they are made. All have a row for each token. */
interface Activations {
  attentionInput: Matrix;
  attentionNormed: Matrix;
  heads: Heads;
  attention: Attention;
  mlpInput: Matrix;
  mlpNormed: Matrix;
  gateUp: Matrix;
  gated: Matrix;
}

export class Decoder {
  readonly shape: DeviceShape;
  readonly workspace: Workspace;
  private rope?: Matrix;

  constructor(
    readonly backend: Backend,
    readonly config: DecoderConfig,
  ) {
    this.shape = deviceShape(config);
    this.workspace = new Workspace(backend);
  }

  /** Runs rows of `TokenRows` through every layer, and leaves their keys and values in the cache. */
  forward(weights: Weights, rows: Uint32Array, slots: number, kept: Kept): Pass {
    const { backend, workspace, shape } = this;
    const ids = tokenColumn(rows, TOKEN.id);
    const tokens = workspace.upload('tokens', rows, TOKEN_WIDTH);
    const stream = workspace.matrix('stream', ids.length, shape.width);
    const positions = 1 + tokenColumn(rows, TOKEN.position).reduce((a, b) => Math.max(a, b));
    const pass: Pass = { ids, tokens, positions, rope: this.ropeFor(positions), stream, slots, kept };
    for (const chunk of chunksOf(ids)) {
      backend.gatherRows(stream, weights.embedding[chunk].matrix, tokens, chunk * VOCABULARY_CHUNK);
    }
    weights.layers.forEach((layer, index) =>
      this.layerForward(pass, layer, this.activations(pass, layer, index)),
    );
    return pass;
  }

  /** Takes the gradient of a training pass's stream, and adds to the gradient of every parameter that trains. */
  backward(weights: Weights, pass: Pass, dStream: Matrix): void {
    for (let index = weights.layers.length - 1; index >= 0; index--) {
      const layer = weights.layers[index];
      const saved = this.activations(pass, layer, index);
      if (pass.kept === 'inputs') {
        this.backend.combine(pass.stream, saved.attentionInput, 0, 1);
        this.layerForward(pass, layer, saved);
      }
      this.layerBackward(pass, layer, saved, dStream);
    }
    if (!weights.embedding[0].gradient) return;
    const pairs = this.workspace.upload('pairs', scatterPairs(pass.ids), 2);
    for (const chunk of chunksOf(pass.ids)) {
      this.backend.scatterRows(weights.embedding[chunk].gradient!, dStream, pairs, chunk * VOCABULARY_CHUNK);
    }
  }

  /** Runs any number of tokens, `passTokens` at a time, and returns the stream at the `wanted` rows. */
  infer(weights: Weights, rows: TokenRows, slots: number, wanted: number[], passTokens: number): Matrix {
    const index = this.workspace.upload('wanted', Uint32Array.from(wanted), 1);
    const selected = this.workspace.matrix('selected', wanted.length, this.shape.width);
    for (let first = 0; first < rows.count; first += passTokens) {
      const { stream } = this.forward(weights, rows.slice(first, passTokens), slots, 'none');
      this.backend.gatherRows(selected, stream, index, first);
    }
    return selected;
  }

  /** Allocates the cache and the activations at their largest. One that grew later would for a moment be held twice. */
  reserve(weights: Weights, tokens: number, slots: number, kept: Kept): void {
    const rows = this.workspace.matrix('tokens', tokens, TOKEN_WIDTH, 'u32');
    const pass = { tokens: rows, rope: this.ropeFor(tokens), positions: tokens, slots, kept };
    weights.layers.forEach((layer, index) => this.activations(pass, layer, index));
  }

  release(): void {
    this.workspace.release();
    this.rope = undefined;
  }

  norm(x: Matrix, weight: Parameter): Norm {
    return { x, weight: weight.matrix, size: this.config.width, epsilon: this.config.normEpsilon };
  }

  /** Adds to `dX`, and uses up `dOut`. */
  normBackward(dX: Matrix, dOut: Matrix, x: Matrix, weight: Parameter): void {
    this.backend.rmsNormBackward(dX, dOut, this.norm(x, weight));
    if (weight.gradient) this.backend.sumRows(weight.gradient, dOut);
  }

  private layerForward({ stream, kept }: Pass, layer: Layer, saved: Activations): void {
    const { backend } = this;
    const { heads, attention } = saved;

    if (kept !== 'none') backend.combine(saved.attentionInput, stream, 0, 1);
    backend.rmsNorm(saved.attentionNormed, this.norm(stream, layer.attentionNorm));
    linearForward(this, layer.qkv, saved.attentionNormed, heads.qkv);
    backend.prepareHeads(attention.queries, attention.cache, heads);
    backend.attention(attention);
    linearForward(this, layer.output, attention.attended, stream, true);

    if (kept !== 'none') backend.combine(saved.mlpInput, stream, 0, 1);
    backend.rmsNorm(saved.mlpNormed, this.norm(stream, layer.mlpNorm));
    linearForward(this, layer.gateUp, saved.mlpNormed, saved.gateUp);
    backend.swiglu(saved.gated, saved.gateUp);
    linearForward(this, layer.down, saved.gated, stream, true);
  }

  /** `layerForward` read from the bottom up. A residual connection passes `dStream` on, so blocks add to it. */
  private layerBackward(pass: Pass, layer: Layer, saved: Activations, dStream: Matrix): void {
    const { backend, shape } = this;
    const { heads, attention } = saved;
    const like = (name: string, { cols }: Matrix): Matrix =>
      this.workspace.matrix(name, pass.ids.length, cols);
    const dNormed = like('dNormed', dStream);
    const dGated = like('dGated', saved.gated);
    const dAttended = like('dAttended', attention.attended);
    const dQueries = like('dQueries', attention.queries);
    const dCache = like('dCache', attention.cache);
    const dQkv = like('dQkv', heads.qkv);

    linearBackward(this, layer.down, saved.gated, dStream, dGated);
    backend.swigluBackward(saved.gateUp, dGated);
    linearBackward(this, layer.gateUp, saved.mlpNormed, saved.gateUp, dNormed);
    this.normBackward(dStream, dNormed, saved.mlpInput, layer.mlpNorm);

    linearBackward(this, layer.output, attention.attended, dStream, dAttended);
    backend.attentionBackward(dQueries, dCache, dAttended, attention);
    backend.prepareHeadsBackward(dQkv, dQueries, dCache, heads);
    if (layer.headNorm?.gradient) {
      backend.sumRows(sliceRows(layer.headNorm.gradient, 0, 1), dQueries);
      backend.sumRows(sliceRows(layer.headNorm.gradient, 1, 1), sliceColumns(dCache, 0, shape.kvWidth));
    }
    linearBackward(this, layer.qkv, saved.attentionNormed, dQkv, dNormed);
    this.normBackward(dStream, dNormed, saved.attentionInput, layer.attentionNorm);
  }

  private activations(pass: Omit<Pass, 'ids' | 'stream'>, layer: Layer, index: number): Activations {
    const { shape, workspace } = this;
    const { tokens, rope } = pass;
    const kept = (name: string, cols: number, isOwn = pass.kept === 'all'): Matrix =>
      workspace.matrix(`${name} ${isOwn ? index : 0}`, tokens.rows, cols);
    return {
      attentionInput: kept('attentionInput', shape.width, pass.kept !== 'none'),
      attentionNormed: kept('attentionNormed', shape.width),
      heads: {
        ...shape,
        tokens,
        rope,
        qkv: kept('qkv', shape.queryWidth + 2 * shape.kvWidth),
        headNorm: layer.headNorm?.matrix,
        epsilon: this.config.normEpsilon,
      },
      attention: {
        ...shape,
        tokens,
        queries: kept('queries', shape.queryWidth),
        cache: workspace.matrix(`cache ${index}`, pass.slots, 2 * shape.kvWidth),
        attended: kept('attended', shape.queryWidth),
        logSums: kept('logSums', shape.queryHeads),
        mostKeys: pass.positions,
      },
      mlpInput: kept('mlpInput', shape.width),
      mlpNormed: kept('mlpNormed', shape.width),
      gateUp: kept('gateUp', 2 * shape.mlpWidth),
      gated: kept('gated', shape.mlpWidth),
    };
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
