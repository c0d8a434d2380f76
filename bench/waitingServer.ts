/** For `remote.ts`: a Tinker API with no model. Every queued request takes the same time, and its tokens are drawn by lot. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { setTimeout } from 'node:timers/promises';
import { MESSAGES, PROTOBUF } from '../src/remote/wire';
import { range } from '../src/trace/statistics';

const LATENCY_MS = 500;

const bytesOf = ({ buffer: all }: ArrayBufferView): Uint8Array => new Uint8Array(all);
const logprobs = (length: number): Uint8Array => bytesOf(Float32Array.from({ length }, () => -Math.random()));
const encoded = (type: string, message: object): Uint8Array =>
  MESSAGES.lookupType(type).encode(message).finish();

function passResult(body: Buffer): Uint8Array {
  const { data } = MESSAGES.lookupType('PassRequest').decode(body) as unknown as {
    data: { input: { text: { tokens: Uint8Array } }[] }[];
  };
  const offsets = [0];
  for (const { input } of data) offsets.push(offsets.at(-1)! + input[0].text.tokens.length);
  const batched = {
    data: logprobs(offsets.at(-1)! / 4),
    offsets: bytesOf(BigInt64Array.from(offsets, BigInt)),
    dtype: 1,
  };
  return encoded('PassResult', { outputs: [{ fields: { logprobs: batched } }] });
}

/** A reply is a generated one, as opposed to the reading of a prompt. */
function sampleResult(body: Buffer): { result: Uint8Array; isReply: boolean } {
  const { prompt, sampling_params: manner, prompt_logprobs: reads } = JSON.parse(String(body));
  const ids = Int32Array.from(range(manner.max_tokens), () => 1000 + 20_000 * Math.random());
  const sequences = [{ tokens: bytesOf(ids), logprobs: logprobs(ids.length) }];
  const promptLogprobs = reads && logprobs(prompt.chunks[0].tokens.length);
  return { result: encoded('SampleResult', { sequences, promptLogprobs }), isReply: !reads };
}

const IDS = { session_id: 's', model_id: 'm', sampling_session_id: 'p', path: 'tinker://m/weights/w' };
const tickets = new Map<string, Promise<object>>();
/** When each request for a reply came. */
let arrivals: number[] = [];
let [requests, made] = [0, 0];

function answer(path: string, body: Buffer): object | Promise<object> {
  if (path === 'get_server_capabilities') return { supported_models: [{ model_name: process.argv.at(-1) }] };
  if (path === 'retrieve_future') {
    const { request_id: id } = JSON.parse(String(body));
    return tickets.get(id)!.finally(() => tickets.delete(id));
  }
  if (!/^(asample|forward_backward|optim_step|create_model|save_weights.*)$/.test(path)) return IDS;
  const sampled = path === 'asample' ? sampleResult(body) : undefined;
  if (sampled?.isReply) arrivals.push(performance.now());
  requests++;
  tickets.set(
    String(++made),
    setTimeout(LATENCY_MS, sampled?.result ?? (path === 'forward_backward' ? passResult(body) : IDS)),
  );
  return { request_id: String(made) };
}

const server = createServer(async (request, response) => {
  const result = await answer(request.url!.replace('/api/v1/', ''), await buffer(request));
  const isBinary = result instanceof Uint8Array;
  response.writeHead(200, { 'content-type': isBinary ? PROTOBUF : 'application/json' });
  response.end(isBinary ? result : JSON.stringify(result));
});
server.keepAliveTimeout = 75_000;
await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening');

process.on('message', () => {
  const idle = arrivals
    .slice(1)
    .reduce((all, at, index) => all + Math.max(0, at - arrivals[index] - LATENCY_MS), 0);
  process.send!({ requests, emptyShare: idle / (arrivals.at(-1)! - arrivals[0] + LATENCY_MS) });
  [arrivals, requests] = [[], 0];
});
process.send!(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
