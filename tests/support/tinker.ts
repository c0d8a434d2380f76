/** A stand-in for SkyRL's Tinker API on loopback, with the local engine behind it, so its gradients are real. */
import { gzipSync } from 'fflate';
import { createTar } from 'nanotar';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { freshAdapter, onEveryProjection } from '../../src/engine/lora';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { download, upload } from '../../src/engine/transfer';
import { createWasmBackend } from '../../src/engine/wasm/backend';
import { adapterFiles } from '../../src/models/adapter';
import { MESSAGES, PROTOBUF } from '../../src/remote/wire';
import { load } from './fixtures';
import { serve } from './servers';

const arrayOf = (Type, bytes) => [...new Type(new Uint8Array(bytes).buffer)].map(Number);
const bytesOf = (Type, values) => new Uint8Array(Type.from(values).buffer);
const encoded = (type, message) => MESSAGES.lookupType(type).encode(message).finish();

class Failure extends Error {
  constructor(
    readonly status,
    detail,
  ) {
    super(detail);
  }
}

/** `jax` takes means as that backend does, and `fsdp` sums. The model is served under the name of its folder. */
export async function standInTinker(folder: string, flavour: 'jax' | 'fsdp' = 'jax') {
  const backend = await createWasmBackend({});
  onTestFinished(() => backend.dispose());
  const { model, engine } = await load(backend, folder);
  const [models, saved, samplers, tickets, numbered] = [new Map(), new Map(), new Map(), [], new Map()];
  let made = 0;
  const tinker = {
    engine,
    models,
    saved,
    requests: [] as { path: string; key?: string; body }[],
    mostAtOnce: 0,
    /** How far the sampler's log-probabilities are below the trainer's. */
    samplerError: 0,
    /** May answer a request itself, or delay it. True ends it, and `'unheard'` does the work and loses the answer. */
    intercept: (() => false) as (path: string, response: ServerResponse, body) => unknown,
    /** Checkpoints are on disk, and outlast it. */
    restart: () => [models, samplers].forEach((memory) => memory.clear()),
  };

  function modelOf(id) {
    if (!models.has(id)) throw new Failure(400, `Model ${id} not loaded`);
    return models.get(id);
  }
  const statesOf = ({ weights, optimiser }) => [weights.own, optimiser.means, optimiser.variances];

  async function pass({ model: id, data, loss, config, isForwardOnly }) {
    const own = modelOf(id);
    const datums = data.map(({ input, tensors }) => {
      const values = (name) => arrayOf(Float32Array, tensors[name].dense);
      const ids = [
        ...arrayOf(Int32Array, input[0].text.tokens),
        arrayOf(BigInt64Array, tensors.target_tokens.dense).at(-1),
      ];
      const weights = values('weights');
      const divisor =
        flavour === 'jax'
          ? Math.max(
              1e-9,
              weights.reduce((a, b) => a + b),
            )
          : 1;
      function slopesAt(logprobs) {
        if (loss === 'cross_entropy') return weights.map((weight) => -weight / divisor);
        const [old, advantages] = [values('logprobs'), values('advantages')];
        const clipped = (ratio) =>
          Math.min(config.clip_high_threshold, Math.max(config.clip_low_threshold, ratio));
        return weights.map(
          (weight, at) => (-weight * advantages[at] * clipped(Math.exp(logprobs[at] - old[at]))) / divisor,
        );
      }
      return { sequence: wholeSequence(ids), slopesAt };
    });
    const rows = await engine.score(
      own.weights,
      datums.map(({ sequence }) => sequence),
    );
    if (!isForwardOnly) own.waiting.push(...datums);
    const offsets = rows.reduce((all, { length }) => [...all, all.at(-1)! + 4n * BigInt(length)], [0n]);
    const logprobs = {
      data: bytesOf(Float32Array, rows.flat()),
      offsets: bytesOf(BigInt64Array, offsets),
      dtype: 1,
    };
    return encoded('PassResult', {
      outputs: [{ fields: { logprobs, ...(flavour === 'jax' && { elementwise_loss: logprobs }) } }],
    });
  }

  const queued = {
    async create_model({ lora_config: { rank, seed } }) {
      const adapter = freshAdapter(model.config, onEveryProjection(model.config, rank, 32), [seed]);
      const weights = await engine.withAdapter(adapter);
      const id = `model_${made++}`;
      models.set(id, { weights, optimiser: engine.optimiser(weights), scales: adapter.scales, waiting: [] });
      return { model_id: id };
    },
    forward_backward: pass,
    async optim_step({ model_id: id, adam_params: adam }) {
      const { weights, optimiser, waiting } = modelOf(id);
      const datums = waiting.splice(0);
      const count = flavour === 'jax' ? datums.length : 1;
      await engine.forwardBackward(
        weights,
        datums.map(({ sequence }) => sequence),
        (logprobs, index) => ({
          value: 0,
          gradient: datums[index].slopesAt(logprobs).map((slope) => slope / count),
        }),
      );
      const { gradientNorm } = await optimiser.step(0, {
        learningRate: adam.learning_rate,
        beta1: adam.beta1,
        beta2: adam.beta2,
      });
      return { metrics: { 'skyrl.ai/grad_norm': gradientNorm } };
    },
    async save_weights({ model_id: id, path }) {
      const own = modelOf(id);
      const states = [];
      for (const each of statesOf(own)) states.push(await download(backend, each));
      saved.set(`tinker://${id}/weights/${path}`, { states, steps: own.optimiser.steps });
      return { path: `tinker://${id}/weights/${path}` };
    },
    async load_weights({ model_id: id, path, optimizer }) {
      if (!saved.has(path)) throw new Failure(404, `Checkpoint not found: ${path}`);
      const [own, { states, steps }] = [modelOf(id), saved.get(path)];
      for (const [index, matrices] of statesOf(own)
        .slice(0, optimizer ? 3 : 1)
        .entries())
        for (const placed of matrices) await upload(backend, placed, sourceOf(states[index]));
      if (optimizer) own.optimiser.steps = steps;
      return {};
    },
    async save_weights_for_sampler({ model_id: id }) {
      samplers.set(`sampling_${++made}`, { id, steps: modelOf(id).optimiser.steps });
      return { sampling_session_id: `sampling_${made}` };
    },
    async asample({
      base_model: base,
      sampling_session_id: session,
      prompt,
      sampling_params: manner,
      prompt_logprobs: reads,
    }) {
      if (!base && !samplers.has(session)) throw new Failure(404, 'Sampling session not found');
      const own = base ? undefined : modelOf(samplers.get(session).id);
      if (own && own.optimiser.steps !== samplers.get(session).steps)
        throw new Failure(400, 'a stale sampler');
      const [weights, { tokens }] = [own?.weights ?? engine.base, prompt.chunks[0]];
      const sampling = { ...engine.plain, temperature: manner.temperature ?? 1, stopIds: manner.stop ?? [] };
      const [{ ids, logprobs }] = await engine.sample(
        weights,
        [{ prompt: tokens, maxTokens: manner.max_tokens, key: [manner.seed] }],
        sampling,
      );
      const [read] = reads ? await engine.score(weights, [wholeSequence(tokens)]) : [];
      return encoded('SampleResult', {
        sequences: [
          {
            tokens: bytesOf(Int32Array, ids),
            logprobs: bytesOf(
              Float32Array,
              logprobs.map((each) => each - tinker.samplerError),
            ),
          },
        ],
        promptLogprobs: read && bytesOf(Float32Array, flavour === 'jax' ? read : [NaN, ...read]),
      });
    },
  };

  async function archiveOf(id) {
    const { weights, scales } = modelOf(id);
    const files = adapterFiles({ tensors: await download(backend, weights.own), scales }, folder);
    const tar = createTar(files.map(({ name, content }) => ({ name, data: Buffer.concat([...content()]) })));
    return flavour === 'jax' ? gzipSync(tar) : tar;
  }

  let atOnce = 0;
  async function answer(method, path, body) {
    if (path === 'get_server_capabilities') return { supported_models: [{ model_name: folder }] };
    if (path === 'create_session') return { session_id: `session_${made++}` };
    if (path === 'unload_model') return { was: models.delete(body.model_id) };
    if (path === 'retrieve_future') return tickets[body.request_id].finally(() => atOnce--);
    if (method === 'DELETE')
      return { was: saved.delete(path.replace(/^training_runs\/(\w+)\/checkpoints/, 'tinker://$1')) };
    if (path.endsWith('/download')) return archiveOf(path.split('/')[1]);
    if (!queued[path]) throw new Failure(404, 'Not Found');
    tinker.mostAtOnce = Math.max(tinker.mostAtOnce, ++atOnce);
    const number =
      ['forward_backward', 'optim_step'].includes(path) &&
      `${body.model_id ?? body.model} ${body.seq_id ?? body.seq}`;
    const id = numbered.get(number) ?? tickets.push(queued[path](body)) - 1;
    tickets[id].catch(() => undefined);
    if (number) numbered.set(number, id);
    return { request_id: String(id) };
  }

  const server = await serve(async (request: IncomingMessage, response) => {
    const [path, bytes] = [request.url!.replace('/api/v1/', ''), await buffer(request)];
    const isBinary = request.headers['content-type'] === PROTOBUF;
    const body = isBinary
      ? MESSAGES.lookupType('PassRequest').decode(bytes)
      : JSON.parse(String(bytes) || '{}');
    tinker.requests.push({ path, key: request.headers['x-api-key'] as string, body });
    const fate = await tinker.intercept(path, response, body);
    if (fate && fate !== 'unheard') return;
    if (path.endsWith('/archive'))
      return response.writeHead(302, { location: request.url!.replace(/archive$/, 'download') }).end();
    const result = await answer(request.method, path, body).catch((error) => error);
    if (fate) return response.destroy();
    if (result instanceof Uint8Array)
      return response.writeHead(200, { 'content-type': PROTOBUF }).end(result);
    const isError = result instanceof Error;
    response.writeHead(isError ? (result.status ?? 400) : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(isError ? { detail: result.message } : result));
  });
  return { tinker, ...server };
}
