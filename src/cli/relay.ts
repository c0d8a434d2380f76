/**
 * SkyRL answers no CORS preflight, so the page reaches its engine through the server that it came from. The relay goes to
 * one address and serves one page, and it adds the key, which the page never sees.
 */
import type { IncomingMessage, RequestListener, ServerResponse } from 'node:http';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { ReadableStream } from 'node:stream/web';
import { isLoopback } from '../node/listen';
import { fetchForServer } from '../node/network';
import { engineRoot, RELAY } from '../remote/address';
import { keyHeaders } from './engineOptions';

const MOST_BODY_BYTES = 2 ** 26;
const API_PATH = new RegExp(`^/${RELAY.path}(api/v1(/[\\w:-]+)+)$`);

export const isForRelay = ({ url = '' }: IncomingMessage): boolean => url.startsWith(`/${RELAY.path}`);

/** Another site can point a name of its own at loopback, or post to it. It cannot hide either, or add the header. */
function isFromOwnPage({ headers }: IncomingMessage): boolean {
  const own = `http://${headers.host}`;
  return (
    URL.canParse(own) &&
    isLoopback(new URL(own).hostname) &&
    (headers.origin ?? own) === own &&
    RELAY.header in headers
  );
}

const refuse = (response: ServerResponse, status: number, detail: string): void =>
  void response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify({ detail }));

const picked = (names: string[], valueOf: (name: string) => unknown): Record<string, string> =>
  Object.fromEntries(names.flatMap((name) => (valueOf(name) ? [[name, String(valueOf(name))]] : [])));

export function relayTo(address: string): RequestListener {
  const [root, key, ask] = [engineRoot(address), keyHeaders(), fetchForServer(address)];

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method, headers } = request;
    const path = API_PATH.exec(request.url!)?.[1];
    if (!isFromOwnPage(request))
      return refuse(response, 403, 'only the page that is served here may use its engine');
    if (!path) return refuse(response, 400, 'only the Tinker API is relayed');
    if (method === 'POST' && !(Number(headers['content-length']) <= MOST_BODY_BYTES))
      return refuse(response, 413, 'a request needs a Content-Length of at most 64 MiB');

    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const init: RequestInit = {
      method,
      headers: { ...picked(['content-type', 'accept'], (name) => headers[name]), ...key },
      body: method === 'POST' ? await buffer(request) : undefined,
      redirect: 'manual',
      signal: gone.signal,
    };
    let answer = await ask(new URL(path, root).href, init);
    const place = answer.headers.get('location');
    if (place) {
      const next = new URL(place, root);
      if (next.origin !== root.origin)
        return refuse(
          response,
          400,
          'it points to another address, which the page may not reach. Use the command line',
        );
      answer = await ask(next.href, init);
    }
    response.writeHead(
      answer.status,
      picked(['content-type', 'retry-after'], (name) => answer.headers.get(name)),
    );
    await pipeline(answer.body ? Readable.fromWeb(answer.body as ReadableStream) : [], response);
  }

  return (request, response) =>
    void relay(request, response).catch(() =>
      response.headersSent ? response.destroy() : refuse(response, 502, 'the engine cannot be reached'),
    );
}
