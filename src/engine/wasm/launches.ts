/** Turns each operation into a call of its kernel: how many items, what one costs, and the operands. */
import {
  depthOf,
  slotsOf,
  SQUARE_PARTS,
  type Attention,
  type Gating,
  type Heads,
  type HeadShape,
  type Kernels,
  type LogitChunk,
  type Matmul,
  type Norm,
} from '../backend';
import { FORMATS, isBlockType } from '../formats';
import { repeatRow, roundUp, sliceColumns, type DataType, type Matrix } from '../matrix';
import { blockingOf } from './blocking';
import { addresses, addressOf, EXP, MOVE, strided, widthOf } from './operands';
import { recurrentKernels } from './recurrent';
import type { ThreadPool } from './threads';
import type { TilePicker } from './tilePicker';

/** These match the constants in ./kernels. */
const DTYPE: Partial<Record<DataType, number>> = Object.fromEntries(
  ['f32', 'f16', 'bf16', ...Object.keys(FORMATS)].map((type, index) => [type, index]),
);
const FORM = { NT: 0, NN: 1, TN: 2 };
const CHOICE = { given: 0, sampled: 1, greedy: 2 };
const QUERIES_A_BLOCK = 4;

/** A product with a side shorter than this spends much of its time outside the inner loop. */
const SHORTEST_TIMED_SIDE = 48;

/** The bytes of one head's keys. */
const planeOf = (cache: Matrix, shape: HeadShape): number => slotsOf(cache, shape) * widthOf(cache);

function normOperands({ x, weight, size, epsilon }: Norm): number[] {
  return [...addresses(x, weight), widthOf(x), size, epsilon];
}

function headOperands(cache: Matrix, heads: Heads): number[] {
  const { qkv, tokens, rope, headNorm, queryHeads, kvHeads, headWidth, headSize, epsilon } = heads;
  const widths = [queryHeads, kvHeads, 1].map((count) => 4 * count * headWidth);
  return [
    ...strided(qkv),
    ...addresses(tokens, rope),
    headNorm ? addressOf(headNorm) : 0,
    ...widths,
    planeOf(cache, heads),
    headSize,
    epsilon,
  ];
}

function chunkOperands({ logits, softmax, firstId, count, inverseTemperature }: LogitChunk): number[] {
  return [addressOf(logits), widthOf(logits), addressOf(softmax), firstId, count, inverseTemperature];
}

export function wasmKernels(pool: ThreadPool, tiles: TilePicker): Kernels {
  function runAttention(name: string, items: number, gradients: Matrix[], attention: Attention): void {
    const { attended, logSums, queries, cache, tokens, paths, queryHeads, kvHeads, headWidth, headSize } =
      attention;
    pool.run(name, items, (MOVE * attention.mostKeys * queries.rows * queries.cols) / items, [
      ...addresses(...gradients, attended, logSums, queries, cache, tokens, paths),
      ...[tokens.rows, queryHeads, kvHeads, 4 * headWidth, planeOf(cache, attention), headSize ** -0.5],
      Number(tiles.fastest.isWide),
    ]);
  }

  function matmul(operands: Matmul, addend = operands.accumulate ? operands.out : undefined): void {
    const { out, a, b, form, scale = 1 } = operands;
    const depth = depthOf(operands);
    const isTimed = Math.min(out.rows, out.cols, depth) >= SHORTEST_TIMED_SIDE;
    tiles.run(isTimed ? out.rows * out.cols * depth : 0, (tile) => {
      const { blocks, blockRows, blockColumns } = blockingOf(
        out,
        pool.count,
        tile.rows,
        isBlockType(b.dtype) ? 32 : 16,
      );
      // prettier-ignore
      pool.run('matmul', blocks, ((out.rows + MOVE) * out.cols * depth) / blocks, [
        ...strided(out), ...(addend ? strided(addend) : [0, 0]), ...strided(a), ...strided(b),
        out.rows, out.cols, depth, FORM[form], DTYPE[b.dtype]!, scale, blockRows, blockColumns, tile.rows, Number(tile.isWide),
      ]);
    });
  }

  function combine(out: Matrix, x: Matrix, keep: number, scale: number): void {
    const operands = [...strided(out), ...strided(x), out.cols, DTYPE[x.dtype]!, keep, scale];
    pool.run('combine', out.rows, MOVE * out.cols, operands);
  }

  const gatingOperands = ({ x, gate, by }: Gating): number[] => [
    ...strided(x),
    ...strided(gate),
    widthOf(x),
    Number(by === 'silu'),
  ];

  return {
    ...recurrentKernels(pool),
    matmul,
    combine,
    // A call costs a CPU next to nothing, so only the addend is fused into the product.
    project({ out, x, weight, bias, residual, lora, gated }) {
      const biases = bias && repeatRow(bias, out.rows);
      matmul({ out, a: x, b: weight, form: 'NT' }, residual ?? biases);
      if (residual && biases) combine(out, biases, 1, 1);
      for (const { b, scale, firstColumn, firstRank } of lora?.updates ?? []) {
        const low = sliceColumns(lora!.low, firstRank, b.cols);
        matmul({
          out: sliceColumns(out, firstColumn, b.rows),
          a: low,
          b,
          form: 'NT',
          scale,
          accumulate: true,
        });
      }
      if (gated) pool.run('swiglu', out.rows, EXP * gated.cols, [...addresses(gated, out), widthOf(gated)]);
    },
    gatherRows(out, table, index, firstRow) {
      const operands = [
        ...[out, table, index].flatMap(strided),
        out.cols,
        DTYPE[table.dtype]!,
        firstRow,
        table.rows,
      ];
      pool.run('gatherRows', out.rows, MOVE * out.cols, operands);
    },
    scatterRows(table, rows, pairs, firstRow) {
      pool.run('scatterRows', pairs.rows, MOVE * rows.cols, [
        ...[table, rows].flatMap(strided),
        ...[addressOf(pairs), pairs.rows, widthOf(rows), firstRow, table.rows],
      ]);
    },
    scaleRows(x, factors) {
      pool.run('scaleRows', x.rows, MOVE * x.cols, [...strided(x), widthOf(x), ...strided(factors)]);
    },
    sumRows(out, x) {
      const operands = [addressOf(out), widthOf(out), ...strided(x), widthOf(x), x.rows];
      pool.run('sumRows', out.cols / 4, (4 * x.rows * x.cols) / out.cols, operands);
    },
    rmsNorm(out, norm) {
      pool.run('rmsNorm', out.rows, MOVE * out.cols, [addressOf(out), ...normOperands(norm)]);
    },
    rmsNormBackward(dX, dOut, norm) {
      pool.run('rmsNormBackward', dX.rows, 2 * MOVE * dX.cols, [
        ...addresses(dX, dOut),
        ...normOperands(norm),
      ]);
    },
    prepareHeads(queries, cache, heads) {
      const operands = [...addresses(queries, cache), ...headOperands(cache, heads)];
      pool.run('prepareHeads', queries.rows, 2 * MOVE * heads.qkv.cols, operands);
    },
    prepareHeadsBackward(dQkv, dQueries, dCache, heads) {
      const operands = [...addresses(dQkv, dQueries, dCache), ...headOperands(dCache, heads)];
      pool.run('prepareHeadsBackward', dQkv.rows, 3 * MOVE * dQkv.cols, operands);
    },
    attention(attention) {
      const { tokens, queryHeads, kvHeads } = attention;
      const blocks = Math.ceil((tokens.rows * queryHeads) / kvHeads / QUERIES_A_BLOCK);
      runAttention('attention', blocks * kvHeads, [], attention);
    },
    attentionBackward(dQueries, dCache, dAttended, attention) {
      runAttention(
        'attentionBackward',
        dQueries.rows * attention.kvHeads,
        [dQueries, dCache, dAttended],
        attention,
      );
    },
    gate(out, gating) {
      pool.run('gate', out.rows, EXP * out.cols, [...strided(out), ...gatingOperands(gating)]);
    },
    gateBackward(dGate, dOut, gating) {
      pool.run('gateBackward', dOut.rows, EXP * dOut.cols, [
        ...strided(dGate),
        ...strided(dOut),
        ...gatingOperands(gating),
      ]);
    },
    swigluBackward(gateUp, dOut) {
      pool.run('swigluBackward', dOut.rows, EXP * dOut.cols, [...addresses(gateUp, dOut), widthOf(dOut)]);
    },
    maskLogits(logits, masks, index, firstId) {
      const operands = [addressOf(logits), logits.cols, ...strided(masks), addressOf(index), firstId];
      pool.run('maskLogits', logits.rows, MOVE * logits.cols, operands);
    },
    foldLogits(chunk, choice, cues) {
      const operands = [...chunkOperands(chunk), ...strided(cues), CHOICE[choice]];
      pool.run('foldLogits', chunk.logits.rows, EXP * chunk.count, operands);
    },
    logitsToMasses(chunk) {
      pool.run('logitsToMasses', chunk.logits.rows, EXP * chunk.count, chunkOperands(chunk));
    },
    logitsBackward(chunk, weights) {
      pool.run('logitsBackward', chunk.logits.rows, EXP * chunk.count, [
        ...chunkOperands(chunk),
        addressOf(weights),
      ]);
    },
    sumSquares(parts, x) {
      const values = x.rows * x.cols;
      const perPart = roundUp(values / SQUARE_PARTS, 4);
      pool.run('sumSquares', SQUARE_PARTS, MOVE * perPart, [...addresses(parts, x), 4 * values, 4 * perPart]);
    },
    adamw(step) {
      const { value, gradient, mean, variance } = step;
      pool.run('adamw', (value.rows * value.cols) / 4, 4 * EXP, [
        ...addresses(value, gradient, mean, variance),
        ...[
          step.gradientScale,
          step.beta1,
          step.beta2,
          step.epsilon,
          step.stepSize,
          step.varianceScale,
          step.decay,
        ],
      ]);
    },
  };
}
