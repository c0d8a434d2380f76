/** Causal attention, with RoPE. Qwen3 norms each head, and Qwen3.5 also gates the result. */
import { range } from '../../trace/statistics';
import { joined, plainAxis, repeated, type Axis } from '../axes';
import { deviceShape, type DecoderConfig } from '../config';
import { matrixOver, sliceColumns, sliceRows, type CacheType, type Matrix } from '../matrix';
import { linearPlan, stacked, vectorPiece } from '../plans';
import type { Device, MixerKind } from './kind';

/** RoPE pairs the two halves of a head, so each is padded alone. Each starts with its half of the values that turn. */
function headAxis(config: DecoderConfig, turning = config.headSize): Axis {
  const [turns, half] = [turning / 2, deviceShape(config).headWidth / 2];
  const [moving, still] = [plainAxis(turns, turns), plainAxis(config.headSize / 2 - turns, half - turns)];
  return joined([moving, moving, still, still], [0, 2, 1, 3]);
}

/** Keys and values, or their gradients, laid out as `Attention.cache`. */
function cacheMatrix(
  { workspace, shape }: Device,
  name: string,
  slots: number,
  dtype: CacheType = 'f32',
): Matrix {
  const { storage } = workspace.matrix(name, slots, 2 * shape.kvWidth, dtype);
  return matrixOver(storage, 2 * shape.kvHeads * slots, shape.headWidth, dtype);
}

export const ATTENTION: MixerKind = {
  name: 'attention',

  plans(config, layer) {
    const { queryHeads, kvHeads } = config;
    const [prefix, width] = [`${layer}.self_attn`, plainAxis(config.width)];
    const [turned, plain] = [headAxis(config, config.rotarySize), headAxis(config)];
    // A checkpoint has each head's gate after its query. Here all the gates come first.
    const gatesFirst = [1, 0].flatMap((first) => range(queryHeads).map((head) => 2 * head + first));
    const queries = config.gatesAttention
      ? joined(
          range(queryHeads).flatMap(() => [turned, plain]),
          gatesFirst,
        )
      : repeated(turned, queryHeads);
    const outputs = { q_proj: queries, k_proj: repeated(turned, kvHeads), v_proj: repeated(plain, kvHeads) };
    const norms = ['q_norm', 'k_norm'].map((name) => vectorPiece(`${prefix}.${name}.weight`, turned));
    return {
      input: linearPlan(prefix, outputs, width, config.qkvBias),
      output: linearPlan(prefix, { o_proj: width }, repeated(plain, queryHeads), config.outputBias),
      extras: { ...(config.headNorm && { headNorm: stacked(...norms) }) },
    };
  },

  sizes(config) {
    const { queryWidth, kvWidth, queryHeads } = deviceShape(config);
    const gates = config.gatesAttention ? queryWidth : 0;
    return {
      kept: 3 * queryWidth + 2 * gates + 2 * kvWidth + queryHeads,
      gradients: 3 * queryWidth + gates + 4 * kvWidth,
      slot: 2 * kvWidth,
      state: 0,
    };
  },

  at(device, { frame, index, extras: { headNorm }, projected, kept }) {
    const { backend, workspace, shape, config } = device;
    const { tokens, paths, rope } = frame;
    // Spreading `shape` is slow enough to show in Pocket's profile.
    const { queryHeads, kvHeads, headSize, headWidth, queryWidth } = shape;
    const gates = config.gatesAttention ? queryWidth : 0;
    const pastGates = (matrix: Matrix): Matrix => sliceColumns(matrix, gates, matrix.cols - gates);
    const qkv = pastGates(projected);
    const heads = {
      queryHeads,
      kvHeads,
      headSize,
      headWidth,
      tokens,
      rope,
      qkv,
      headNorm: headNorm?.matrix,
      epsilon: config.normEpsilon,
    };
    const attention = {
      queryHeads,
      kvHeads,
      headSize,
      headWidth,
      tokens,
      paths,
      pathCount: frame.pathCount,
      queries: kept('queries', queryWidth),
      cache: cacheMatrix(device, `cache ${index}`, frame.slots, frame.cacheType),
      attended: kept('attended', queryWidth),
      logSums: kept('logSums', queryHeads),
      mostKeys: frame.positions,
    };
    const gating = gates > 0 && {
      x: attention.attended,
      gate: sliceColumns(projected, 0, gates),
      by: 'sigmoid' as const,
    };
    const mixed = gating ? kept('gated', queryWidth) : attention.attended;

    return {
      mixed,
      operands: { heads, attention },
      remember: () => backend.prepareHeads(attention.queries, attention.cache, heads),
      mix() {
        backend.attention(attention);
        if (gating) backend.gate(mixed, gating);
      },
      backward(dMixed, dProjected) {
        const dQueries = workspace.matrix('dQueries', dMixed.rows, queryWidth);
        const dCache = cacheMatrix(device, 'dCache', dMixed.rows);
        if (gating) backend.gateBackward(sliceColumns(dProjected, 0, gates), dMixed, gating);
        backend.attentionBackward(dQueries, dCache, dMixed, attention);
        backend.prepareHeadsBackward(pastGates(dProjected), dQueries, dCache, heads);
        if (!headNorm?.gradient) return;
        backend.sumRows(sliceRows(headNorm.gradient, 0, 1), dQueries);
        backend.sumRows(sliceRows(headNorm.gradient, 1, 1), sliceRows(dCache, 0, dCache.rows / 2));
      },
    };
  },
};
