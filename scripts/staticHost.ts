/** The plainest of hosts, for the tests and benchmarks: a sub-path, no compression, and no header but a file's own. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createLink, type AddressInfo, type Server, type Socket } from 'node:net';
import { setTimeout } from 'node:timers/promises';
import sirv from 'sirv';

const SUB_PATH = '/courses/rl/';

export interface Line {
  /** Towards the browser, shared by all its connections. */
  bitsPerSecond: number;
  roundTripMs: number;
}

async function portOf(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

/** The browser's own throttling and offline mode miss some of what workers fetch, so the line to it is ours. */
export class StaticHost {
  address = '';
  /** All that has gone towards the browser, with headers. */
  bytesSent = 0;
  /** The paths that were asked for, from the site's folder. */
  readonly requests: string[] = [];
  /** How many connections were tried while the line was cut. */
  refused = 0;
  private isCut = false;
  private lineFreeAt = 0;
  private readonly sockets = new Set<Socket>();
  private readonly servers: Server[] = [];

  private constructor(
    /** Assign another to deploy it. */
    public folder: string,
    private readonly line?: Line,
  ) {}

  static async open(folder: string, line?: Line): Promise<StaticHost> {
    const host = new StaticHost(folder, line);
    const files = createServer((request, response) => {
      if (!request.url!.startsWith(SUB_PATH)) return void response.writeHead(404).end();
      request.url = request.url!.slice(SUB_PATH.length - 1);
      host.requests.push(request.url.slice(1));
      void setTimeout(line?.roundTripMs ?? 0).then(() =>
        sirv(host.folder, { dev: true, etag: true })(request, response),
      );
    });
    const filesPort = await portOf(files);
    const link = createLink({ noDelay: true }, (browser) => void host.carry(browser, filesPort));
    host.servers.push(files, link);
    host.address = `http://127.0.0.1:${await portOf(link)}${SUB_PATH}`;
    return host;
  }

  cut(): void {
    this.isCut = true;
    for (const socket of this.sockets) socket.destroy();
  }

  mend(): void {
    this.isCut = false;
  }

  close(): void {
    this.cut();
    for (const server of this.servers) server.close();
  }

  private async carry(browser: Socket, filesPort: number): Promise<void> {
    if (this.isCut) {
      this.refused++;
      return void browser.destroy();
    }
    const files = connect(filesPort, '127.0.0.1');
    this.sockets.add(browser);
    browser.on('error', () => undefined).on('close', () => (this.sockets.delete(browser), files.destroy()));
    browser.pipe(files);
    try {
      for await (const chunk of files as AsyncIterable<Buffer>) {
        await this.waitForLine(chunk.length);
        this.bytesSent += chunk.length;
        browser.write(chunk);
      }
      browser.end();
    } catch {
      browser.destroy();
    }
  }

  private async waitForLine(bytes: number): Promise<void> {
    if (!this.line) return;
    const now = performance.now();
    this.lineFreeAt = Math.max(now, this.lineFreeAt) + (8000 * bytes) / this.line.bitsPerSecond;
    await setTimeout(this.lineFreeAt - now);
  }
}
