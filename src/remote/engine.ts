/** The engine's verbs on a server of the Tinker API. Token ids go both ways, and the model's architecture is the server's business. */
import { checkFinite, checkIds } from '../engine/budget';
import type { Completion, SampleRequest, Sampling } from '../engine/draft';
import type { Distribution } from '../engine/head';
import { Meter, type Verb } from '../engine/meter';
import type { Loss, Sequence } from '../engine/scorer';
import type { Optimiser, Verbs, WeightSet } from '../engine/verbs';
import type { TextModel } from '../models/model';
import { Random, type RandomKey } from '../trace/random';
import { Refusal } from '../trace/refusal';
import { sum } from '../trace/statistics';
import { RemoteAdapter } from './adapter';
import { Checkpoints } from './checkpoints';
import { Forgotten, type TinkerClient } from './client';
import { distinct, forwardPasses, reductionOf, type Distinct, type Reduction } from './passes';
import { decodeSample, type SampleResult } from './wire';

type Sizes = TextModel['config'];

const seedOf = (key: RandomKey): number => Math.floor(new Random(key).uniform() * 2 ** 30);

/** A server's trainer scores at temperature 1 over the whole vocabulary, so that is the one thing to sample from. */
function checkPlain({ vocabulary }: Sizes, { temperature, support }: Distribution, isMasked: boolean): void {
  if (isMasked) throw new Refusal('a remote engine has no token masks.');
  if (temperature !== 1 || support !== vocabulary)
    throw new Refusal('a remote engine works only at temperature 1, over its whole vocabulary.');
}

export class RemoteEngine implements Verbs {
  readonly place = 'server';
  readonly base: WeightSet = {};
  readonly checkpoints: Checkpoints;
  meter = new Meter();
  private readonly adapters = new Set<RemoteAdapter>();
  private readonly greedy = new Map<WeightSet, Map<string, Promise<Completion>>>();
  private rememberers = 0;
  private sampled = 0;

  constructor(
    private readonly client: TinkerClient,
    /** As the server knows it. */
    readonly name: string,
    private readonly sizes: Sizes,
  ) {
    this.checkpoints = new Checkpoints(client);
  }

  /** Refuses a model that the server does not have. SkyRL would train its own in that one's place. */
  static checkOffered(offered: string[], name: string): void {
    if (!offered.includes(name))
      throw new Refusal(`the engine does not have ${name}. It has: ${offered.join(', ') || 'no model'}.`);
  }

  static async connect(client: TinkerClient, name: string, sizes: Sizes): Promise<RemoteEngine> {
    RemoteEngine.checkOffered(await client.models(), name);
    return new RemoteEngine(client, name, sizes);
  }

  freshAdapter(rank: number, key: RandomKey): RemoteAdapter {
    const shape = { baseModel: this.name, rank, seed: seedOf(key) };
    const adapter = new RemoteAdapter(this.client, this.checkpoints, shape);
    this.adapters.add(adapter);
    return adapter;
  }

  async sample(
    weights: WeightSet,
    requests: readonly SampleRequest[],
    sampling: Sampling,
  ): Promise<Completion[]> {
    const isGreedy = sampling.temperature === 0;
    checkPlain(
      this.sizes,
      { ...sampling, ...(isGreedy && { temperature: 1 }) },
      requests.some(({ guide }) => guide),
    );
    const replyTo = (request: SampleRequest): Promise<Completion> => {
      if (!isGreedy || !this.rememberers) return this.reply(weights, request, sampling);
      // Frozen roles are often asked the same thing by every rollout of a group.
      const known = this.greedy.get(weights) ?? this.greedy.set(weights, new Map()).get(weights)!;
      const key = `${request.maxTokens} ${request.prompt}`;
      return known.get(key) ?? known.set(key, this.reply(weights, request, sampling)).get(key)!;
    };
    const completions = await this.meter.time('sample', () => Promise.all(requests.map(replyTo)));
    const texts = [...requests.map(({ prompt }) => prompt), ...completions.map(({ ids }) => ids)];
    this.meter.tallies.sample.tokens += sum(texts.map(({ length }) => length));
    return completions;
  }

  async score(
    weights: WeightSet,
    sequences: readonly Sequence[],
    distribution?: Distribution,
  ): Promise<number[][]> {
    return (await this.forward('score', weights, sequences, distribution)).logprobs;
  }

  async forwardBackward(
    adapter: RemoteAdapter,
    sequences: readonly Sequence[],
    loss: Loss,
    distribution?: Distribution,
  ): Promise<number> {
    const { texts, places, logprobs, reduction } = await this.forward(
      'train',
      adapter,
      sequences,
      distribution,
    );
    const sloped = texts.map((ids) => ({ ids, slopes: new Float64Array(ids.length - 1) }));
    const values = sequences.map(({ targets }, sequence) => {
      const { value, gradient } = loss(logprobs[sequence], sequence);
      targets.forEach((target, index) => (sloped[places[sequence]!].slopes[target - 1] += gradient[index]));
      return value;
    });
    adapter.gather(
      sloped.filter(({ slopes }) => slopes.some((slope) => slope !== 0)),
      reduction,
    );
    return sum(values);
  }

  optimiser(adapter: RemoteAdapter): Optimiser {
    const optimiser: Optimiser = {
      steps: 0,
      step: async (loss, options) => {
        const result = await this.meter.time('train', () => adapter.step(loss, options));
        if (!result.skipped) optimiser.steps++;
        return result;
      },
      forget: async () => {
        await this.overwrite(adapter, adapter);
        optimiser.steps = 0;
      },
      release: () => undefined,
    };
    return optimiser;
  }

  async alternatives(): Promise<never> {
    throw new Refusal('a remote engine does not list the likeliest tokens.');
  }

  async remembering<T>(job: () => Promise<T>): Promise<T> {
    this.rememberers++;
    try {
      return await job();
    } finally {
      if (--this.rememberers === 0) this.greedy.clear();
    }
  }

  async overwrite(to: RemoteAdapter, from: RemoteAdapter): Promise<void> {
    to.restore(await from.checkpoint(), false);
  }

  free(adapter: RemoteAdapter): void {
    adapter.restore(null, false);
    this.adapters.delete(adapter);
  }

  /** Gives back the server's memory, and deletes every checkpoint that no run file names. */
  async close(): Promise<void> {
    await Promise.all([...[...this.adapters].map((adapter) => adapter.unload()), this.checkpoints.dropAll()]);
  }

  private async reply(
    weights: WeightSet,
    { prompt, maxTokens, key }: SampleRequest,
    { temperature, stopIds }: Sampling,
  ): Promise<Completion> {
    const { vocabulary, contextLength } = this.sizes;
    checkIds(prompt, vocabulary, contextLength - 1);
    const room = Math.min(Math.max(1, maxTokens), contextLength - prompt.length);
    const manner = { max_tokens: room, seed: seedOf(key), stop: stopIds, temperature, top_k: -1, top_p: 1 };
    const { ids, logprobs } = await this.ask(weights, prompt, { sampling_params: manner });
    if (!ids.length || ids.length > room || logprobs.length !== ids.length)
      throw new Refusal(
        `the engine gave ${ids.length} tokens and ${logprobs.length} log-probabilities, for a reply of up to ${room}.`,
      );
    logprobs.forEach(checkFinite);
    this.meter.tallies.sample.computed += prompt.length + ids.length;
    return {
      ids,
      logprobs,
      // The server gives no entropies. A sampled token's surprise has the same mean.
      entropies: logprobs.map((logprob) => -logprob),
      stopReason: stopIds.includes(ids.at(-1)!) ? 'stop' : 'length',
    };
  }

  private async ask(weights: WeightSet, tokens: readonly number[], fields: object): Promise<SampleResult> {
    const from = (source: object): Promise<SampleResult> => {
      const prompt = { chunks: [{ type: 'encoded_text', tokens }] };
      return this.client.queue('asample', { ...source, prompt, num_samples: 1, ...fields }, decodeSample);
    };
    if (weights instanceof RemoteAdapter)
      return weights.use(async (model) =>
        from({ sampling_session_id: await model.samplingSession(), seq_id: this.sampled++ }),
      );
    const base = { base_model: this.name };
    return from(base).catch((error: unknown) =>
      error instanceof Forgotten ? from(base) : Promise.reject(error),
    );
  }

  private async forward(
    verb: Verb,
    weights: WeightSet,
    sequences: readonly Sequence[],
    distribution: Distribution = { temperature: 1, support: this.sizes.vocabulary },
  ): Promise<Distinct & { logprobs: number[][]; reduction: Reduction }> {
    checkPlain(
      this.sizes,
      distribution,
      sequences.some(({ allowed }) => allowed?.some(Boolean)),
    );
    const { texts, places } = distinct(sequences);
    for (const ids of texts) checkIds(ids, this.sizes.vocabulary, this.sizes.contextLength);
    const { rows, reduction } = await this.meter.time(verb, () => this.logprobsOf(weights, texts));
    if (rows.length !== texts.length || rows.some(({ length }, index) => length !== texts[index].length - 1))
      throw new Refusal('the engine did not give a log-probability for each token.');
    const logprobs = sequences.map(({ targets }, index) => targets.map((at) => rows[places[index]!][at - 1]));
    logprobs.flat().forEach(checkFinite);
    this.meter.tallies[verb].tokens += sum(sequences.map(({ ids }) => ids.length));
    this.meter.tallies[verb].computed += sum(texts.map(({ length }) => length));
    return { texts, places, logprobs, reduction };
  }

  /** The base has no trainer, so its sampler reads the texts as prompts. */
  private async logprobsOf(
    weights: WeightSet,
    texts: Distinct['texts'],
  ): Promise<{ rows: Float32Array[]; reduction: Reduction }> {
    if (weights instanceof RemoteAdapter) {
      const results = await weights.use((model) => model.run(forwardPasses(texts)));
      const reduction = results.length ? reductionOf(results[0]) : 'sum';
      return { rows: results.flatMap(({ logprobs }) => logprobs), reduction };
    }
    const reading = { sampling_params: { max_tokens: 1, seed: 0 }, prompt_logprobs: true };
    const results = await Promise.all(texts.map((ids) => this.ask(weights, ids, reading)));
    return {
      rows: results.map(({ promptLogprobs }, index) => promptLogprobs.subarray(1 - texts[index].length)),
      reduction: 'sum',
    };
  }
}
