/** HTTP to a server of the Tinker API: the key, the limit on requests, and waiting for a server that is down. */
import pLimit from 'p-limit';
import { z } from 'zod';
import { conform } from '../io/folder';
import { busy, isBusy, Transient, Watchdog } from '../io/retry';
import { sleep } from '../io/sleep';
import { messageOf, Refusal } from '../trace/refusal';
import { timeInWords } from '../trace/units';
import { ENGINE_DEFAULTS, engineRoot } from './address';
import { PROTOBUF } from './wire';

export interface EngineConnection {
  address: string;
  headers?: Record<string, string>;
  /** The most that are in flight. */
  requests?: number;
  /** How long a server may be down before its requests are given up. */
  waitSeconds?: number;
  fetch?: typeof fetch;
  /** Hears that the server is down and, with nothing, that the wait is over. */
  onOutage?(message?: string): void;
}

/** The server no longer has a session, a model or a request. That is how a restart shows. */
export class Forgotten extends Refusal {}

export type Reader<T> = (bytes: Uint8Array) => T;

export const json =
  <T>(schema: z.ZodType<T>): Reader<T> =>
  (bytes) =>
    schema.parse(JSON.parse(new TextDecoder().decode(bytes)));

export const unread: Reader<void> = () => undefined;

/** SkyRL holds a poll for 300 s before it answers "not yet". */
const SILENCE_SECONDS = 330;
const GREETING_SECONDS = 20;
const NOT_YET = 408;
const BACK_OFF_MS = { first: 100, longest: 5000 };
/** A 500 may be the request's own fault, so it is not waited out. */
const MOST_ERRORS = 4;
const FORGETTING = /not loaded|unknown model_id|LoadWeights is not permitted/i;

const limitsSchema = z.object({
  requests: z.int().min(1).max(4096).default(ENGINE_DEFAULTS.requests),
  waitSeconds: z.number().min(0).default(ENGINE_DEFAULTS.waitSeconds),
});
const futureSchema = z.object({ request_id: z.string() });
const capabilitiesSchema = z.object({ supported_models: z.array(z.object({ model_name: z.string() })) });
/** The hosted service says these with a status of 200. */
const unfinishedSchema = z.object({ type: z.string().nullish(), error: z.string().nullish() }).catch({});

interface Answer {
  response: Response;
  bytes: Uint8Array;
}

export class TinkerClient {
  /** A private field of the language's own, so that no log, copy or JSON of this object has the key. */
  readonly #connection: EngineConnection;
  private readonly root: URL;
  private readonly waitMs: number;
  private readonly limit;
  private downSince?: number;

  constructor(connection: EngineConnection) {
    const { requests, waitSeconds } = conform('the engine', connection, limitsSchema);
    this.#connection = connection;
    this.root = new URL('api/v1/', engineRoot(connection.address));
    this.waitMs = 1000 * waitSeconds;
    this.limit = pLimit(requests);
  }

  /** A wrong address should be found at once, so this does not wait for the server. */
  async models(): Promise<string[]> {
    try {
      const answer = await this.send('get_server_capabilities', {}, GREETING_SECONDS);
      return this.read(answer, json(capabilitiesSchema)).supported_models.map((each) => each.model_name);
    } catch (error) {
      if (error instanceof Transient) throw new Refusal(`the engine cannot be reached: ${error.message}.`);
      if (error instanceof Forgotten)
        throw new Refusal('there is no Tinker API at the address of the engine.');
      throw error;
    }
  }

  /** For a request that is answered at once. */
  call<T>(path: string, body: object, reader: Reader<T>): Promise<T> {
    return this.patiently(async () => this.read(await this.post(path, body), reader));
  }

  /**
   * For a request that is queued. A retry sends the same body, and the server knows a training request again by its
   * sequence number. It never polls for an earlier ticket, which a restarted server may have given to another request.
   */
  queue<T>(path: string, body: object, reader: Reader<T>): Promise<T> {
    return this.limit(() =>
      this.patiently(async () => {
        const ticket = this.read(await this.post(path, body), json(futureSchema));
        return this.read(await this.resultOf(ticket), reader);
      }),
    );
  }

  /** For housekeeping, whose failure matters to nobody. */
  async tell(path: string, body?: object): Promise<void> {
    const init = body ? this.posting(body) : { method: 'DELETE' };
    await this.send(path, init, GREETING_SECONDS).catch(() => undefined);
  }

  /** The server points to where a file is kept. */
  download(path: string): Promise<Uint8Array> {
    return this.patiently(async () => {
      const answer = await this.send(path, {});
      const place = answer.response.headers.get('location');
      return this.read(place ? await this.send(place, {}) : answer, (bytes) => bytes);
    });
  }

  private async resultOf(ticket: object): Promise<Answer> {
    for (;;) {
      const answer = await this.post('retrieve_future', ticket);
      const { status, headers } = answer.response;
      if (status === NOT_YET) continue;
      if (!headers.get('content-type')?.includes('json')) return answer;
      const { type, error } = this.read(answer, json(unfinishedSchema));
      if (error) throw new Refusal(`the engine failed: ${this.quoted(error)}.`);
      if (type !== 'try_again') return answer;
    }
  }

  private posting(body: object): RequestInit {
    const isBinary = body instanceof Uint8Array;
    return {
      method: 'POST',
      headers: { 'content-type': isBinary ? PROTOBUF : 'application/json', accept: `${PROTOBUF}, */*` },
      body: isBinary ? (body as BodyInit) : JSON.stringify(body),
    };
  }

  private post(path: string, body: object): Promise<Answer> {
    return this.send(path, this.posting(body));
  }

  private async send(path: string, init: RequestInit, seconds = SILENCE_SECONDS): Promise<Answer> {
    const { fetch: ask = fetch, headers: own } = this.#connection;
    const address = new URL(path, this.root);
    // The key goes to no other host, so redirects are not followed blindly.
    const headers = { ...init.headers, ...(address.origin === this.root.origin && own) };
    const watchdog = new Watchdog(seconds);
    const { signal } = watchdog;
    const response = await watchdog.watch(
      ask(address.href, { ...init, headers, signal, redirect: 'manual' }),
    );
    const bytes = new Uint8Array(await watchdog.watch(response.arrayBuffer()));
    const isPending = response.status === NOT_YET && path === 'retrieve_future';
    if (isBusy(response.status) && !isPending) throw busy(response);
    return { response, bytes };
  }

  private read<T>({ response: { ok, status }, bytes }: Answer, reader: Reader<T>): T {
    if (status === 401 || status === 403)
      throw new Refusal(`the engine answered ${status}. Its key goes in TINKER_API_KEY.`);
    if (!ok) {
      const detail = this.quoted(new TextDecoder().decode(bytes).replace(/^\{"detail": ?"(.*)"\}$/s, '$1'));
      const isForgotten = [404, 409, 410].includes(status) || FORGETTING.test(detail);
      throw new (isForgotten ? Forgotten : Refusal)(
        `the engine answered ${status}${detail && `: ${detail}`}.`,
      );
    }
    try {
      return reader(bytes);
    } catch (error) {
      throw new Refusal(
        `the engine's answer is not one of the Tinker API: ${this.quoted(messageOf(error))}.`,
      );
    }
  }

  /** A server may quote the key back. */
  private quoted(text: string): string {
    const key = this.#connection.headers?.['x-api-key'];
    return (key ? text.replaceAll(key, '[key]') : text).replace(/\s+/g, ' ').slice(0, 300).replace(/\.$/, '');
  }

  private async patiently<T>(attempt: () => Promise<T>): Promise<T> {
    const { onOutage } = this.#connection;
    let since: number | undefined;
    for (let failures = 0; ; failures++) {
      try {
        const result = await attempt();
        if (this.downSince !== undefined) onOutage?.();
        this.downSince = undefined;
        return result;
      } catch (error) {
        if (!(error instanceof Transient)) throw error;
        if (error.kind === '500' && failures >= MOST_ERRORS)
          throw new Refusal(`the engine failed: ${error.message}. Its log says why.`);
        if (this.downSince === undefined)
          onOutage?.(`Waiting up to ${timeInWords(this.waitMs / 1000)} for the engine: ${error.message}.`);
        // Requests that were still queued when it went down do not each wait in full.
        since ??= this.downSince ??= performance.now();
        if (performance.now() - since + error.waitMs >= this.waitMs) {
          onOutage?.();
          throw new Refusal(`the engine is down: ${error.message}.`);
        }
        const backOff = Math.min(BACK_OFF_MS.first * 2 ** failures, BACK_OFF_MS.longest);
        await sleep(error.waitMs + (0.5 + Math.random() / 2) * backOff);
      }
    }
  }
}
