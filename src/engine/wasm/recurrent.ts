/** The calls of a recurrent layer's kernels. */
import type { Matrix } from '../matrix';
import type { Convolution, RecurrentKernels, Scan } from '../recurrence/kernels';
import { addresses, addressOf, EXP, strided, widthOf } from './operands';
import type { ThreadPool } from './threads';

export function recurrentKernels(pool: ThreadPool): RecurrentKernels {
  function convolve(name: string, out: Matrix, x: Matrix, { walk, weight, tails, sums }: Convolution): void {
    const vectors = out.cols / 4;
    const operands = [...[out, x, sums, tails].flatMap(strided), ...addresses(weight, walk.table), vectors];
    pool.run(name, walk.strands * vectors, (4 * EXP * out.rows) / walk.strands, operands);
  }

  function scan(isBack: boolean, other: Matrix, operands: Scan): void {
    const {
      walk,
      heads,
      states,
      size,
      lines,
      decays,
      targets,
      strengths,
      probes,
      directions,
      readers,
      probed,
      amounts,
    } = operands;
    pool.run('scan', (walk.strands * heads * lines) / 8, (8 * 4 * size * other.rows) / walk.strands, [
      Number(isBack),
      ...[other, targets, probes, directions, readers].flatMap((each) => (each ? strided(each) : [0, 0])),
      ...[probed, amounts, decays, strengths].map((each) => (each ? addressOf(each) : 0)),
      ...[widthOf(decays), ...addresses(states, walk.table), heads, size, lines],
    ]);
  }

  return {
    convolve: (...operands) => convolve('convolve', ...operands),
    convolveBackward: (...operands) => convolve('convolveBackward', ...operands),
    scan: (...operands) => scan(false, ...operands),
    scanBack: (...operands) => scan(true, ...operands),
    findRates(decays, strengths, { rawDecays, rawStrengths, weights }) {
      const operands = [
        ...addresses(decays, strengths, rawDecays),
        ...strided(rawStrengths),
        addressOf(weights),
        widthOf(decays),
      ];
      pool.run('findRates', decays.rows, 4 * EXP * decays.cols, operands);
    },
    findRatesBackward(dRawDecays, dRawStrengths, { rawDecays, weights }, terms) {
      const { heads, tokens, strengths, scratch, values, probed, amounts, read, dRead, dAmounts } = terms;
      pool.run('strengthsBackward', tokens.rows, 4 * values.cols, [
        ...[...strided(dRawStrengths), ...addresses(scratch, strengths), widthOf(strengths)],
        ...[...addresses(values, probed, amounts, read, dRead, dAmounts), heads, widthOf(values) / heads],
      ]);
      const operands = [
        addressOf(dRawDecays),
        ...strided(rawDecays),
        ...addresses(scratch, weights),
        widthOf(scratch),
        addressOf(tokens),
      ];
      pool.run('decaysBackward', tokens.rows, tokens.rows * scratch.cols, operands);
    },
  };
}
