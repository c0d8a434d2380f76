/** The work on which each kind of kernel is timed. It has the model's own shapes. */
import { Random } from '../../trace/random';
import { range } from '../../trace/statistics';
import { TOKEN_WIDTH, type Backend } from '../backend';
import { deviceShape, type DecoderConfig } from '../config';
import { Engine } from '../engine';
import { freshAdapter, onEveryProjection } from '../lora';
import { sliceRows, type Matrix } from '../matrix';
import { encodeRows } from '../packing';
import { seededWeights } from '../seededWeights';
import { samplingGap } from '../trial';
import { releaseWeights } from '../weights';
import { Workspace } from '../workspace';
import type { KernelKind } from './variants';

export interface Problem {
  /** What every variant must agree on. */
  results(): Promise<Float32Array[]>;
  /** Returns when the device has done the work this many times. */
  repeat(times: number): Promise<unknown>;
  release(): void;
}

/** A prime, so that no two rows are alike. */
const POOL = 4099;
const RANK = 16;

/** Sampling a step's rollouts, through one layer. Its result is how far that is from scoring them. */
async function decoding(backend: Backend, model: DecoderConfig): Promise<Problem> {
  const config = {
    ...model,
    deltaNet: undefined,
    gatesAttention: false,
    layers: 1,
    vocabulary: Math.min(model.vocabulary, 1024),
  };
  const engine = await Engine.load(backend, config, seededWeights());
  const adapter = freshAdapter(config, onEveryProjection(config, RANK, RANK), ['tuning']);
  for (const { data } of adapter.tensors.values())
    data.forEach((value, at) => (data[at] = value + Math.sin(at) / 50));
  const weights = await engine.withAdapter(adapter);
  const requests = range(64).map((index) => ({
    prompt: [index % config.vocabulary],
    maxTokens: 8,
    key: [index],
  }));
  return {
    results: async () => [Float32Array.of(await samplingGap(engine, weights, 24, 12))],
    async repeat(times) {
      for (let count = 0; count < times; count++)
        for (const batch of [8, 64])
          await engine.sample(weights, requests.slice(0, batch), { ...engine.plain, stopIds: [] });
    },
    release() {
      releaseWeights(backend, weights);
      engine.release();
    },
  };
}

/** A software adapter gets small problems and no backward pass, or this would take minutes. */
export async function problemFor(
  kind: KernelKind,
  backend: Backend,
  config: DecoderConfig,
  isSoftware: boolean,
): Promise<Problem> {
  if (kind === 'decoding') return decoding(backend, config);
  const shape = deviceShape(config);
  const [tokens, width, hidden] = isSoftware ? [64, 256, 256] : [1024, shape.width, shape.mlpWidth];
  const workspace = new Workspace(backend);
  const random = new Random(['tuning']);
  const pool = new Float32Array(POOL).map(() => random.normal());
  let made = 0;
  const empty = (rows: number, cols: number): Matrix => workspace.matrix(`${made++}`, rows, cols);
  const filled = (rows: number, cols: number): Matrix =>
    workspace.upload(
      `${made++}`,
      new Float32Array(rows * cols).map((_, at) => pool[at % POOL]),
      cols,
    );

  const launching = (outs: Matrix[], launch: () => void): Problem => ({
    results() {
      for (const out of outs) backend.clear(out);
      launch();
      return Promise.all(outs.map((out) => backend.read(out)));
    },
    repeat(times) {
      for (let count = 0; count < times; count++) launch();
      return backend.read(sliceRows(outs[0], 0, 1));
    },
    release: () => workspace.release(),
  });

  if (kind === 'attention') {
    const path = range(isSoftware ? tokens : tokens / 2);
    const { length } = path;
    const rows = encodeRows(path.map((position) => ({ id: 0, position, path, readersEnd: length })));
    const attention = {
      ...shape,
      tokens: workspace.upload('tokens', rows.tokens, TOKEN_WIDTH),
      paths: workspace.upload('paths', rows.paths, 1),
      queries: filled(length, shape.queryWidth),
      cache: filled(2 * shape.kvHeads * length, shape.headWidth),
      attended: empty(length, shape.queryWidth),
      logSums: empty(length, shape.queryHeads),
      mostKeys: length,
      pathCount: 1,
    };
    const [dQueries, dCache] = [attention.queries, attention.cache].map(({ rows, cols }) =>
      empty(rows, cols),
    );
    return launching(isSoftware ? [attention.attended] : [attention.attended, dQueries, dCache], () => {
      backend.attention(attention);
      if (!isSoftware) backend.attentionBackward(dQueries, dCache, attention.queries, attention);
    });
  }

  const x = filled(tokens, width);
  if (kind === 'sums') {
    const [scales, a] = [filled(1, width), filled(RANK, width)];
    const [normed, low, dA] = [empty(tokens, width), empty(tokens, RANK), empty(RANK, width)];
    return launching([normed, low, dA], () => {
      backend.rmsNorm(normed, { x, weight: scales, size: width, epsilon: config.normEpsilon });
      backend.matmul({ out: low, a: normed, b: a, form: 'NT' });
      backend.matmul({ out: dA, a: low, b: normed, form: 'TN' });
    });
  }

  const [weight, y, dX] = [filled(hidden, width), empty(tokens, hidden), empty(tokens, width)];
  return launching([y, dX], () => {
    backend.matmul({ out: y, a: x, b: weight, form: 'NT' });
    backend.matmul({ out: dX, a: y, b: weight, form: 'NN' });
  });
}
