/**
 * Gated DeltaNet (arXiv 2412.06464), as Qwen3.5 has it. Each head keeps a matrix S that maps keys to values. At each
 * token it fades by a decay, and is then corrected towards the token's value:
 *
 *     S ← decay·S      amount = strength·(value − Sᵀ·key)      S ← S + key·amountᵀ      read = Sᵀ·query
 *
 * The columns of S never meet, so a scan takes them all in parallel. Once the amounts are known its rows never meet
 * either, and so the backward pass is three more scans, and needs no state but those at forks.
 */
import { range } from '../../trace/statistics';
import { joined, plainAxis, repeated, type Axis } from '../axes';
import type { Norm } from '../backend';
import type { DecoderConfig, DeltaNetConfig } from '../config';
import { ALIGNMENT, roundUp, sliceColumns, sliceRows, type Matrix } from '../matrix';
import { linearPlan, stacked, vectorPiece } from '../plans';
import { TAPS, type Convolution, type Scan } from '../recurrence/kernels';
import type { MixerKind } from './kind';

const UNIT_EPSILON = 1e-6;

/**
 * A checkpoint has the value heads of each key head together. A device has the first of each, then the second, so that
 * the key heads simply repeat. llama.cpp does the same.
 */
export const valueHeadOrder = ({ keyHeads, valueHeads }: DeltaNetConfig): number[] =>
  range(valueHeads).map((head) => (head % keyHeads) * (valueHeads / keyHeads) + Math.floor(head / keyHeads));

/** Padded: of one head, of all heads, and of a number for each head. */
function widthsOf(config: DecoderConfig): Record<'key' | 'value' | 'keys' | 'values' | 'rates', number> {
  const { keyHeads, valueHeads, keySize, valueSize } = config.deltaNet!;
  const [key, value, rates] = [keySize, valueSize, valueHeads].map((size) => roundUp(size, ALIGNMENT));
  return { key, value, keys: keyHeads * key, values: valueHeads * value, rates };
}

/** The same values, with a row for each head. */
const byHead = (matrix: Matrix, cols: number): Matrix => ({
  ...matrix,
  rows: (matrix.rows * matrix.cols) / cols,
  cols,
  stride: cols,
});

/** Several matrices in the storage of one. A GPU's scan has more operands than bindings, so some must lie together. */
function piecesOf(matrix: Matrix, count: number): Matrix[] {
  const tall = byHead(matrix, matrix.cols / count);
  return range(count).map((piece) => sliceRows(tall, piece * matrix.rows, matrix.rows));
}

export const DELTA_NET: MixerKind = {
  name: 'deltaNet',

  plans(config, layer) {
    const net = config.deltaNet!;
    const [prefix, width] = [`${layer}.linear_attn`, plainAxis(config.width)];
    const ofValueHeads = (axis: Axis): Axis => repeated(axis, net.valueHeads, valueHeadOrder(net));
    const [keys, values] = [
      repeated(plainAxis(net.keySize), net.keyHeads),
      ofValueHeads(plainAxis(net.valueSize)),
    ];
    const rates = { ...ofValueHeads(plainAxis(1, 1)), padded: widthsOf(config).rates };
    const channels = joined([keys, keys, values]);
    const taps = {
      ...joined([plainAxis(0, TAPS - net.taps), plainAxis(net.taps, net.taps)]),
      padded: ALIGNMENT,
    };
    const convolution = { name: `${prefix}.conv1d.weight`, shape: [channels.size, 1, net.taps], firstRow: 0 };
    return {
      input: linearPlan(
        prefix,
        { in_proj_qkv: channels, in_proj_z: values, in_proj_b: rates, in_proj_a: rates },
        width,
        false,
      ),
      output: linearPlan(prefix, { out_proj: width }, values, false),
      extras: {
        convolution: stacked({ ...convolution, rows: channels, cols: taps }),
        rates: stacked(vectorPiece(`${prefix}.A_log`, rates), vectorPiece(`${prefix}.dt_bias`, rates)),
        norm: stacked(vectorPiece(`${prefix}.norm.weight`, plainAxis(net.valueSize))),
      },
    };
  },

  sizes(config) {
    const { key, keys, values, rates } = widthsOf(config);
    const eachKey = config.deltaNet!.valueHeads * key;
    return {
      kept: 8 * keys + 9 * values + 4 * rates,
      gradients: 4 * keys + 6 * values + 3 * eachKey + 3 * rates,
      slot: 0,
      state: key * values + (TAPS - 1) * (2 * keys + values),
    };
  },

  at({ backend, workspace, config }, { frame, index, extras, projected, kept }) {
    const { valueHeads: heads, keySize, valueSize } = config.deltaNet!;
    const widths = widthsOf(config);
    const channels = 2 * widths.keys + widths.values;
    const walk = frame.walk!;
    /** The input projection is [queries | keys | values | gates | strengths | decays], and so is its gradient. */
    const starts = [
      0,
      widths.keys,
      2 * widths.keys,
      channels,
      channels + widths.values,
      projected.cols - widths.rates,
      projected.cols,
    ];
    const partOf = (matrix: Matrix, part: number): Matrix =>
      sliceColumns(matrix, starts[part], starts[part + 1] - starts[part]);

    // In training a state is needed only while its layer runs, so all layers use the first one's.
    const owner = frame.kept === 'none' ? index : config.deltaNet!.layers[0];
    const states = workspace.matrix(
      `states ${owner}`,
      frame.states * heads * widths.key,
      widths.value,
      'f32',
      0,
    );
    const tails = workspace.matrix(`tails ${owner}`, frame.states * (TAPS - 1), channels, 'f32', 0);
    const sums = kept('sums', channels);
    const convolutionOf = (part: number): Convolution => ({
      walk,
      weight: sliceRows(extras.convolution.matrix, starts[part], starts[part + 1] - starts[part]),
      tails: partOf(tails, part),
      sums: partOf(sums, part),
    });
    const convolved = [
      kept('rawQueries', widths.keys),
      kept('rawKeys', widths.keys),
      kept('values', widths.values),
    ];
    const [[queries, keys], values] = [piecesOf(kept('units', 2 * widths.keys), 2), convolved[2]];
    // A norm over a size of 1 gives a unit vector. Queries are scaled by 1/√size besides.
    const ones = workspace.constant('ones', widths.key, 1);
    const units = [workspace.constant('queryScales', widths.key, keySize ** -0.5), ones].map(
      (weight, part): Norm => ({
        x: byHead(convolved[part], widths.key),
        weight,
        size: 1,
        epsilon: UNIT_EPSILON,
      }),
    );
    const rates = {
      rawStrengths: partOf(projected, 4),
      rawDecays: partOf(projected, 5),
      weights: extras.rates.matrix,
    };
    const [decays, strengths] = piecesOf(kept('rates', 2 * widths.rates), 2);
    const [probed, amounts] = piecesOf(kept('amounts', 2 * widths.values), 2);
    const [read, normed, mixed] = ['read', 'normed', 'mixed'].map((name) => kept(name, widths.values));
    const norm = {
      x: byHead(read, widths.value),
      weight: extras.norm.matrix,
      size: valueSize,
      epsilon: config.normEpsilon,
    };
    const gating = { x: normed, gate: partOf(projected, 3), by: 'silu' as const };
    const byColumns = { walk, heads, states, decays, size: widths.key, lines: widths.value };
    const columns = { ...byColumns, strengths, probes: keys, directions: keys, readers: queries };

    return {
      mixed,
      remember() {
        convolved.forEach((out, part) => backend.convolve(out, partOf(projected, part), convolutionOf(part)));
        [queries, keys].forEach((out, part) => backend.rmsNorm(byHead(out, widths.key), units[part]));
        backend.findRates(decays, strengths, rates);
        backend.scan(read, { ...columns, targets: values, probed, amounts });
      },
      mix() {
        backend.rmsNorm(byHead(normed, widths.value), norm);
        backend.gate(mixed, gating);
      },
      backward(dMixed, dProjected) {
        const scratch = (name: string, cols: number): Matrix =>
          workspace.matrix(`deltaNet ${name}`, dMixed.rows, cols);
        const dRead = scratch('dRead', widths.values);
        const [dAmounts, dProbed] = piecesOf(scratch('dAmounts', 2 * widths.values), 2);
        backend.gateBackward(partOf(dProjected, 3), dMixed, gating);
        backend.clear(dRead);
        backend.rmsNormBackward(byHead(dRead, widths.value), byHead(dMixed, widths.value), norm);

        // The gradient of S, by columns, gives those of the amounts and of what the keys found.
        backend.scanBack(dRead, { ...columns, probed: dAmounts, amounts: dProbed });
        // S and its gradient, by rows, give those of the queries, and of the keys as they probe and as they write.
        const [dQueries, dProbes, dDirections] = piecesOf(scratch('dUnits', 3 * heads * widths.key), 3);
        const rows: Omit<Scan, 'probes' | 'directions' | 'probed'> = {
          ...byColumns,
          size: widths.value,
          lines: widths.key,
          targets: keys,
          readers: dRead,
        };
        backend.scan(dQueries, { ...rows, probes: dProbed, directions: amounts, probed: dProbes });
        backend.scanBack(queries, { ...rows, probes: amounts, directions: dProbed, probed: dDirections });
        const terms = {
          heads,
          tokens: frame.tokens,
          strengths,
          values,
          probed,
          amounts,
          read,
          dRead,
          dAmounts,
        };
        backend.findRatesBackward(partOf(dProjected, 5), partOf(dProjected, 4), rates, {
          ...terms,
          scratch: scratch('dLogDecays', widths.rates),
        });

        [[dQueries], [dProbes, dDirections]].forEach((gradients, part) => {
          const [dUnit, dRaw] = [scratch('dUnit', widths.keys), scratch('dRaw', widths.keys)];
          const shares = gradients.flatMap((each) =>
            range(each.cols / widths.keys).map((at) => sliceColumns(each, at * widths.keys, widths.keys)),
          );
          shares.forEach((share, at) => backend.combine(dUnit, share, at && 1, 1));
          backend.clear(dRaw);
          backend.rmsNormBackward(byHead(dRaw, widths.key), byHead(dUnit, widths.key), units[part]);
          backend.convolveBackward(partOf(dProjected, part), dRaw, convolutionOf(part));
        });
        // A value and what its key found count alike, but for the sign.
        backend.combine(dRead, dProbed, 0, -1);
        backend.convolveBackward(partOf(dProjected, 2), dRead, convolutionOf(2));
      },
    };
  },
};
