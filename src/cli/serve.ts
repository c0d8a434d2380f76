/** The command `serve`: the built app, or a saved run's agent, on this machine. */
import sirv from 'sirv';
import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import { basename, join } from 'node:path';
import { kindOf } from '../node/files';
import { isLoopback, listen, placeOf } from '../node/listen';
import { BUILT_SITE } from '../node/places';
import { ISOLATION } from '../run/isolation';
import { Refusal } from '../trace/refusal';
import { agentServer } from './agentServer';
import { openAgent, type AgentOptions } from './openAgent';
import { isForRelay, relayTo } from './relay';

export interface ServeOptions extends AgentOptions {
  host: string;
  port?: string;
}

/** A browser keeps runs and the offline copy by address, so the port is fixed, and is not one that other tools use. */
export const SERVE_DEFAULTS = { host: '127.0.0.1', port: '8377', agentPort: '8378' };

const BEYOND_LOOPBACK =
  'Other machines can open it too. Over plain HTTP their browsers allow no WebGPU, threads or offline use.';

function announce(server: Server, what: string, address: string, json?: boolean): Promise<unknown> {
  console.log(
    json ? JSON.stringify({ event: 'serve', address }) : `${what} is at ${address} until you press Ctrl-C.`,
  );
  return once(server, 'close');
}

export function siteListener(folder: string, relay?: RequestListener): RequestListener {
  // `dev` looks each file up when it is asked for, so a new build is served without a restart.
  const files = sirv(folder, { dev: true, etag: true });
  return (request, response) => {
    for (const [name, value] of Object.entries(ISOLATION)) response.setHeader(name, value);
    if (relay && isForRelay(request)) return relay(request, response);
    // The page asks for no ranges, and sirv throws on one that is malformed.
    delete request.headers.range;
    files(request, response);
  };
}

async function serveApp({
  host,
  port = SERVE_DEFAULTS.port,
  json,
  engine,
  ...others
}: ServeOptions): Promise<unknown> {
  const place = placeOf(host, port);
  if (Object.keys(others).some((flag) => flag !== 'backend'))
    throw new Refusal(
      'only --host, --port, --engine and --json are for the app. To serve an agent, name its run file.',
    );
  if (engine !== undefined && !isLoopback(place.host))
    throw new Refusal(
      '--engine is relayed on loopback only, since whoever opens the page trains with your key.',
    );
  const relay = engine === undefined ? undefined : relayTo(engine);
  if (!(await kindOf(join(BUILT_SITE, 'index.html'))))
    throw new Refusal(`${BUILT_SITE}: the app has not been built. Run "npm run build" in a checkout.`);

  const server = createServer(siteListener(BUILT_SITE, relay));
  const { address, isOpen } = await listen(server, place);
  if (isOpen) console.error(BEYOND_LOOPBACK);
  return announce(server, 'Tessera', address, json);
}

async function serveAgent(path: string, options: ServeOptions): Promise<unknown> {
  const place = placeOf(options.host, options.port ?? SERVE_DEFAULTS.agentPort);
  if (!isLoopback(place.host))
    throw new Refusal(
      'an agent is served on loopback only, since it asks for no key and quotes your documents. Put a proxy in front of it.',
    );
  const server = agentServer(await openAgent(path, options), basename(path));
  const { address } = await listen(server, place);
  return announce(server, 'The agent', `${address}v1`, options.json);
}

/** It never returns. */
export async function serve(path: string | undefined, options: ServeOptions): Promise<void> {
  await (path === undefined ? serveApp(options) : serveAgent(path, options));
}
