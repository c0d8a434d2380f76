/** Stand-ins on loopback: a Hub with its storage on a second origin, an OpenAI-compatible server, and a proxy. */
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** For another program to listen on. */
export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address() as AddressInfo;
  probe.close();
  return port;
}

export async function serve(handle: (request: IncomingMessage, response: ServerResponse) => unknown) {
  const server = createServer((request, response) => {
    response.setHeader('access-control-allow-origin', '*');
    response.setHeader('access-control-allow-headers', 'authorization, content-type, range');
    if (request.method === 'OPTIONS') response.end();
    else handle(request, response);
  });
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  const close = () => void server.close().closeAllConnections();
  onTestFinished(close);
  return { address: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close, listener: server };
}

/** It has one repository, test/model, which is `folder`. Faults strike the weights alone. */
export async function standInHub(folder: string) {
  const hub = {
    commit: 'a'.repeat(40),
    fault: '' as '' | 'cut off' | 'flaky' | 'corrupt' | 'stalled' | 'no ranges',
    /** Where a cut or a stall comes. */
    faultAt: 1000,
    /** May answer a request to the Hub itself, and then returns true. */
    intercept: (() => false) as (request: IncomingMessage, response: ServerResponse) => unknown,
    /** Every request for a file's bytes. */
    fetches: [] as { name: string; from: number }[],
    /** What each origin was sent. */
    tokens: { hub: new Set<string | undefined>(), storage: new Set<string | undefined>() },
  };
  const isLarge = (name: string) => /\.(safetensors|gguf)$/.test(name);
  function describe(name: string) {
    if (!existsSync(join(folder, name))) return undefined;
    const bytes = readFileSync(join(folder, name));
    const hash = isLarge(name) ? createHash('sha256') : createHash('sha1').update(`blob ${bytes.length}\0`);
    return { bytes, hash: hash.update(bytes).digest('hex') };
  }
  function send(name: string, request: IncomingMessage, response: ServerResponse) {
    const fault = isLarge(name) ? hub.fault : '';
    const from =
      fault === 'no ranges' ? 0 : Number(/bytes=(\d+)-/.exec(request.headers.range ?? '')?.[1] ?? 0);
    const bytes = readFileSync(join(folder, name));
    hub.fetches.push({ name, from });
    response.writeHead(from ? 206 : 200, { 'content-length': bytes.length - from });
    const end = fault === 'flaky' ? from + hub.faultAt : hub.faultAt;
    if (fault === 'stalled') return response.write(bytes.subarray(from, end));
    if (['cut off', 'flaky'].includes(fault) && end < bytes.length)
      return response.write(bytes.subarray(from, end), () => setTimeout(() => response.destroy(), 50));
    response.end((fault === 'corrupt' ? bytes.fill(0, 5000, 5100) : bytes).subarray(from));
  }

  const storage = await serve((request, response) => {
    hub.tokens.storage.add(request.headers.authorization);
    // Xet's own hash, which is as long as a SHA-256.
    response.setHeader('etag', `"${'e'.repeat(64)}"`);
    response.setHeader('access-control-expose-headers', 'etag');
    send(request.url!.slice(1), request, response);
  });
  const server = await serve(async (request, response) => {
    hub.tokens.hub.add(request.headers.authorization);
    if (hub.intercept(request, response)) return;
    const url = request.url!;
    if (!url.includes('/test/model/')) return response.writeHead(401).end();
    if (url.endsWith('/revision/main'))
      return response.end(
        JSON.stringify({
          sha: hub.commit,
          siblings: readdirSync(folder).map((rfilename) => ({ rfilename })),
        }),
      );
    const asked = url.includes('/paths-info/') && new URLSearchParams(await text(request)).get('paths');
    const name = asked || url.split('/').at(-1)!;
    const file = describe(name);
    const size = file?.bytes.length;
    if (asked)
      return response.end(
        JSON.stringify(
          file
            ? [{ size, oid: file.hash.slice(0, 40), ...(isLarge(name) && { lfs: { oid: file.hash } }) }]
            : [],
        ),
      );
    if (!file) return response.writeHead(404).end();
    response.setHeader('x-repo-commit', hub.commit);
    if (isLarge(name))
      return response
        .writeHead(302, {
          location: `${storage.address}/${name}`,
          'x-linked-etag': `"${file.hash}"`,
          'x-linked-size': size,
        })
        .end();
    if (request.method === 'HEAD')
      return response.writeHead(200, { etag: `"${file.hash}"`, 'content-length': size }).end();
    send(name, request, response);
  });
  return { hub, ...server };
}

/** Plays AgentFlow's frozen roles for a Pocket planner, by rule. It is a test's stand-in for a model. */
export function byRule(prompt: string) {
  const plan = /form is: (\w+).*\n.*goal: (\w+)'s (\w+)/.exec(prompt);
  if (plan) return `\`${plan[1]} ${plan[3]} ${plan[2]}\``;
  const found = [...prompt.matchAll(/result: ([A-Z]\w+)/g)].map(([, name]) => name);
  const hops = /Question: (.*)/.exec(prompt)?.[1].match(/ of /g)?.length ?? 0;
  if (prompt.includes('"stop"')) return found.length >= hops ? 'Stop.' : 'continue';
  return `<think>Let me see.</think> ${found.at(-1) ?? 'unknown'}`;
}

/** Stands in for a model that learns a playbook. It gets "Convert 3." right only once it is told to double. */
export function standInLearner(prompt: string) {
  const tip = 'Double the number.';
  const isTold = prompt.includes(`] ${tip}`);
  if (/Here are drafts|Lessons from agents/.test(prompt)) return `- ${tip}`;
  if (prompt.includes('An agent with')) return `Lesson: ${isTold ? 'none' : tip}`;
  return isTold ? String(2 * Number(/Convert (\d+)/.exec(prompt)?.[1])) : 'I cannot say.';
}

export function complete(
  response: ServerResponse,
  content: unknown,
  reason = 'stop',
  message = {},
  rest = {},
) {
  const choice = { message: { content, ...message }, finish_reason: reason };
  return response.end(JSON.stringify({ choices: [choice], ...rest }));
}

/** `intercept` may answer a request itself, and then returns true. */
export async function standInChat(reply: (prompt: string) => string = byRule) {
  const chat = {
    requests: [] as { url: string; key?: string; body }[],
    mostAtOnce: 0,
    intercept: (() => false) as (response: ServerResponse, count: number, body) => unknown,
  };
  let atOnce = 0;
  const server = await serve(async (request, response) => {
    const body = JSON.parse(await text(request));
    chat.requests.push({
      url: request.url!,
      key: request.headers.authorization,
      body,
    });
    if (chat.intercept(response, chat.requests.length, body)) return;
    chat.mostAtOnce = Math.max(chat.mostAtOnce, ++atOnce);
    await new Promise((resolve) => setTimeout(resolve, 5));
    atOnce--;
    complete(response, reply(body.messages[0].content));
  });
  return { chat, ...server, address: `${server.address}/v1` };
}

/** It passes plain requests on to stand-ins, with any host's name taken for loopback. It notes tunnels, and opens none. */
export async function standInProxy() {
  const seen: { target: string; login?: string }[] = [];
  const note = ({ url, headers }: IncomingMessage) =>
    seen.push({ target: url!, login: headers['proxy-authorization'] });
  const { address, listener } = await serve((request, response) => {
    note(request);
    const { port, pathname: path } = new URL(request.url!);
    const options = { host: '127.0.0.1', port, path, method: request.method, headers: request.headers };
    request.pipe(
      forward(options, (answer) => answer.pipe(response.writeHead(answer.statusCode!, answer.headers))),
    );
  });
  listener.on('connect', (request, socket) => {
    note(request);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });
  return { address, seen };
}
