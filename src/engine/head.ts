/**
 * From the stream to tokens. The softmax is folded one tile of logits at a time, so tokens × vocabulary logits
 * never exist. Sampling, scoring and training all come through here, and so see the same distribution.
 */
import type { Allowed } from '../trace/records';
import { range } from '../trace/statistics';
import { SOFTMAX, SOFTMAX_WIDTH, type Choice, type LogitChunk } from './backend';
import { VOCABULARY_CHUNK } from './config';
import type { Decoder } from './decoder';
import { normBackward, normForward, normOf } from './layer';
import { Masks } from './masks';
import { sliceColumns, sliceRows, type Matrix } from './matrix';
import type { Parameter, Weights } from './weights';

export interface Distribution {
  /** At 0 the sampler is greedy, and probabilities are those of temperature 1. */
  temperature: number;
  /** Only ids below this have any probability. Checkpoints often have more rows than their tokenizer has tokens. */
  support: number;
}

export interface Prediction {
  id: number;
  logprob: number;
  entropy: number;
}

/** The only token that is allowed, if there is only one. It is certain, so the model is not asked. */
export const forcedId = (allowed: Allowed): number | undefined =>
  allowed?.length === 1 ? allowed[0] : undefined;
export const FORCED = { logprob: 0, entropy: 0 };

/** A tile of logits has up to 256 rows of a whole chunk, or more rows of a small vocabulary. */
export const tileRowsFor = (vocabulary: number): number => (vocabulary <= 1024 ? 1024 : 256);

export function chunkCount({ support }: Distribution): number {
  return Math.ceil(support / VOCABULARY_CHUNK);
}

interface Tile {
  tile: LogitChunk;
  firstRow: number;
  rowsOf(matrix: Matrix): Matrix;
  chunk: Parameter;
}

/** Each row of a softmax that has been read back. */
export function predictionsIn(state: Float32Array): Prediction[] {
  return range(state.length / SOFTMAX_WIDTH).map((row) => {
    const field = (column: number): number => state[row * SOFTMAX_WIDTH + column];
    const logSum = Math.log(field(SOFTMAX.sum));
    return {
      id: field(SOFTMAX.chosenId),
      logprob: field(SOFTMAX.chosenLogit) - field(SOFTMAX.max) - logSum,
      entropy: logSum - field(SOFTMAX.moment) / field(SOFTMAX.sum),
    };
  });
}

export type Purpose = 'sampling' | 'scoring' | 'training';

export class Head {
  readonly softmax: Matrix;
  private readonly normed: Matrix;
  private readonly masks?: Masks;
  /** The gradient of `normed`, where the forward pass starts on it. `gatherExpected` says why. */
  private readonly expected?: Matrix;
  private state: Float32Array = new Float32Array();

  /** `selected` is [predictions, width]: the rows of the stream from which a next token is predicted. */
  constructor(
    private readonly decoder: Decoder,
    private readonly weights: Weights,
    private readonly selected: Matrix,
    private readonly distribution: Distribution,
    private readonly allowed: readonly Allowed[],
    private readonly purpose: Purpose = 'scoring',
  ) {
    const { workspace } = decoder;
    if (allowed.some(Boolean)) this.masks = new Masks(workspace, allowed, chunkCount(distribution));
    this.normed = workspace.matrix('headNormed', selected.rows, selected.cols);
    this.softmax = workspace.matrix('softmax', selected.rows, SOFTMAX_WIDTH);
    if (purpose === 'training' && !weights.head[0].gradient && chunkCount(distribution) > 1)
      this.expected = workspace.matrix('dHeadNormed', selected.rows, selected.cols);
  }

  /**
   * Leaves each row's choice in `softmax`. `cues` has an id for each row when tokens are given, and [rows, chunks]
   * uniform numbers when they are sampled.
   */
  fold(choice: Choice, cues: Float32Array): void {
    const { decoder, distribution } = this;
    const cueMatrix = decoder.workspace.upload('cues', cues, cues.length / this.selected.rows);
    const launch = (): void => {
      for (const each of this.tiles(false)) {
        const { tile, rowsOf } = each;
        const column = choice === 'sampled' ? tile.firstId / VOCABULARY_CHUNK : 0;
        decoder.backend.foldLogits(tile, choice, sliceColumns(rowsOf(cueMatrix), column, 1));
        if (this.expected) this.gatherExpected(each, rowsOf(this.expected));
      }
    };
    const key = `head ${[this.selected.rows, choice, distribution.temperature, distribution.support]}`;
    if (this.purpose === 'sampling' && !this.masks) decoder.repeating(this.weights, key, launch);
    else launch();
  }

  async forward(choice: Choice, cues: Float32Array): Promise<Prediction[]> {
    this.fold(choice, cues);
    this.state = await this.decoder.backend.read(this.softmax);
    return predictionsIn(this.state);
  }

  /** The `count` likeliest ids of each row, likeliest first. It reads every logit back, so it is for a few rows. */
  async likeliest(count: number): Promise<number[][]> {
    const { backend } = this.decoder;
    const best = range(this.selected.rows).map((): { id: number; logit: number }[] => []);
    for (const { tile, firstRow } of this.tiles(false)) {
      const { rows, cols } = tile.logits;
      const logits = await backend.read(tile.logits);
      for (let row = 0; row < rows; row++) {
        const [kept, allowed] = [best[firstRow + row], this.allowed[firstRow + row]];
        for (let column = 0; column < tile.count; column++) {
          const [id, logit] = [tile.firstId + column, logits[row * cols + column]];
          if (logit <= (kept[count - 1]?.logit ?? -Infinity) || allowed?.includes(id) === false) continue;
          kept.push({ id, logit });
          kept.sort((a, b) => b.logit - a.logit).splice(count);
        }
      }
    }
    return best.map((kept) => kept.map(({ id }) => id));
  }

  /** Takes the loss's gradient for each log-probability of `forward`, and returns that of `selected`. */
  backward(dLogprobs: Float32Array): Matrix {
    const { backend, workspace } = this.decoder;
    const dSelected = workspace.matrix('dSelected', this.selected.rows, this.selected.cols);
    const dNormed = this.expected ? this.fromExpected(dLogprobs, dSelected) : this.fromLogits(dLogprobs);
    backend.clear(dSelected);
    normBackward(this.decoder, this.weights.finalNorm, this.selected, dNormed, dSelected);
    return dSelected;
  }

  /**
   * The gradient of log p(chosen) for the stream is the chosen token's row of the head, less the expected row. That does
   * not depend on the loss, so it is summed while the logits are at hand, and they are not worked out a second time.
   */
  private gatherExpected({ tile, chunk }: Tile, expected: Matrix): void {
    const { backend } = this.decoder;
    const accumulate = tile.firstId > 0;
    if (accumulate) backend.scaleRows(expected, sliceColumns(tile.softmax, SOFTMAX.kept, 1));
    backend.logitsToMasses(tile);
    backend.matmul({ out: expected, a: tile.logits, b: chunk.matrix, form: 'NN', accumulate });
  }

  private fromExpected(dLogprobs: Float32Array, scratch: Matrix): Matrix {
    const { backend, workspace } = this.decoder;
    const dNormed = this.expected!;
    const column = (field: number): Float32Array =>
      this.state.filter((_, at) => at % SOFTMAX_WIDTH === field);
    const chosen = workspace.upload('wanted', Uint32Array.from(column(SOFTMAX.chosenId)), 1);
    this.weights.head.forEach(({ matrix }, chunk) =>
      backend.gatherRows(scratch, matrix, chosen, chunk * VOCABULARY_CHUNK),
    );
    const perMass = column(SOFTMAX.sum).map((sum) => -1 / sum);
    backend.scaleRows(dNormed, workspace.upload('dLogprobs', perMass, 1));
    backend.combine(dNormed, scratch, this.inverseTemperature, this.inverseTemperature);
    backend.scaleRows(dNormed, workspace.upload('dLogprobs', dLogprobs, 1));
    return dNormed;
  }

  /** A head that trains needs each logit's own gradient. */
  private fromLogits(dLogprobs: Float32Array): Matrix {
    const { backend, workspace } = this.decoder;
    const { rows, cols } = this.selected;
    const tokenWeights = workspace.upload('dLogprobs', dLogprobs, 1);
    const dNormed = workspace.matrix('dHeadNormed', rows, cols);
    for (const { tile, rowsOf, chunk } of this.tiles(true)) {
      const { matrix, gradient } = chunk;
      backend.logitsBackward(tile, rowsOf(tokenWeights));
      backend.matmul({
        out: rowsOf(dNormed),
        a: tile.logits,
        b: matrix,
        form: 'NN',
        accumulate: tile.firstId > 0,
      });
      if (!gradient) continue;
      backend.matmul({ out: gradient, a: tile.logits, b: rowsOf(this.normed), form: 'TN', accumulate: true });
    }
    return dNormed;
  }

  private get inverseTemperature(): number {
    return 1 / (this.distribution.temperature || 1);
  }

  /** Each tile's logits are good until the next is asked for. */
  private *tiles(isBackward: boolean): Generator<Tile> {
    const { backend, workspace } = this.decoder;
    const { support } = this.distribution;
    const { inverseTemperature } = this;
    const { finalNorm } = this.weights;
    const decoding = this.purpose === 'sampling' ? this.decoder.decoding : undefined;
    if (!isBackward && !decoding) normForward(this.decoder, finalNorm, this.selected, this.normed);
    const tileRows = tileRowsFor(this.decoder.config.vocabulary);
    const leastRows = Math.min(tileRows, workspace.leastRows);
    // The logits of a lone tile are still there for the backward pass.
    const isHeld = isBackward && this.selected.rows <= tileRows && support <= VOCABULARY_CHUNK;
    for (let firstRow = 0; firstRow < this.selected.rows; firstRow += tileRows) {
      const rows = Math.min(tileRows, this.selected.rows - firstRow);
      const rowsOf = (matrix: Matrix): Matrix => sliceRows(matrix, firstRow, rows);
      for (let firstId = 0; firstId < support; firstId += VOCABULARY_CHUNK) {
        // A chunk with no allowed token adds exactly nothing. The first is always folded, since it starts the softmax.
        if (firstId > 0 && this.masks?.rulesOut(firstRow, rows, firstId)) continue;
        const chunk = this.weights.head[firstId / VOCABULARY_CHUNK];
        const logits = workspace.matrix('logits', rows, chunk.matrix.rows, 'f32', leastRows);
        if (decoding)
          decoding.open({
            out: logits,
            norm: normOf(this.decoder, rowsOf(this.selected), finalNorm),
            weight: chunk.matrix,
          });
        else if (!isHeld)
          backend.matmul({ out: logits, a: rowsOf(this.normed), b: chunk.matrix, form: 'NT' });
        if (!isHeld && this.masks)
          backend.maskLogits(logits, this.masks.bits, rowsOf(this.masks.index), firstId);
        const count = Math.min(VOCABULARY_CHUNK, support - firstId);

        const tile = { logits, softmax: rowsOf(this.softmax), firstId, count, inverseTemperature };
        yield { tile, firstRow, rowsOf, chunk };
      }
    }
  }
}
