/** The command `serve`: the built app, on this machine. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import sirv from 'sirv';
import { ISOLATION } from '../run/isolation';
import { messageOf, Refusal } from '../trace/refusal';
import { kindOf } from './files';
import { BUILT_SITE } from './places';

export interface ServeOptions {
  host: string;
  port: string;
  json?: boolean;
}

/** A browser keeps runs and the offline copy by address, so the port is fixed, and is not one that other tools use. */
export const SERVE_DEFAULTS = { host: '127.0.0.1', port: '8377' };

const LAST_PORT = 65_535;

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'that port is in use. Choose another with --port',
  EACCES: 'permission is denied. Choose a port above 1023 with --port',
  EADDRNOTAVAIL: '--host is not an address of this machine',
  ENOTFOUND: '--host is not an address of this machine',
};

const BEYOND_LOOPBACK =
  'Other machines can open it too. Over plain HTTP their browsers allow no WebGPU, threads or offline use.';

function portIn(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= LAST_PORT) return Number(text);
  throw new Refusal(`--port takes a whole number from 0 to ${LAST_PORT}, not "${text}".`);
}

/** It never returns. */
export async function serve({ host, port: asked, json }: ServeOptions): Promise<void> {
  const port = portIn(asked);
  // Node takes an empty host to mean every interface.
  if (!host.trim()) throw new Refusal('--host needs an address, such as 127.0.0.1.');
  if (!(await kindOf(join(BUILT_SITE, 'index.html'))))
    throw new Refusal(`${BUILT_SITE}: the app has not been built. Run "npm run build" in a checkout.`);

  // `dev` looks each file up when it is asked for, so a new build is served without a restart.
  const files = sirv(BUILT_SITE, { dev: true, etag: true });
  const server = createServer((request, response) => {
    for (const [name, value] of Object.entries(ISOLATION)) response.setHeader(name, value);
    // The page asks for no ranges, and sirv throws on one that is malformed.
    delete request.headers.range;
    files(request, response);
  });
  await once(server.listen(port, host), 'listening').catch((error: NodeJS.ErrnoException) => {
    throw new Refusal(`${host}, port ${port}: ${CAUSES[error.code!] ?? messageOf(error)}.`);
  });

  const bound = server.address() as AddressInfo;
  const own = { '0.0.0.0': '127.0.0.1', '::': '::1' }[bound.address] ?? bound.address;
  const address = `http://${isIPv6(own) ? `[${own}]` : own}:${bound.port}/`;
  if (!/^(127\.|::1$)/.test(bound.address)) console.error(BEYOND_LOOPBACK);
  console.log(
    json ? JSON.stringify({ event: 'serve', address }) : `Tessera is at ${address} until you press Ctrl-C.`,
  );
  await once(server, 'close');
}
