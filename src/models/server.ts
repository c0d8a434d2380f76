/** A model behind an OpenAI-compatible endpoint, such as llama.cpp, vLLM or Ollama. */
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Turn } from '../trace/records';
import { Refusal } from '../trace/refusal';
import { conform } from './folder';
import { checkBusy, retrying, Transient, Watchdog } from './retry';

export const SERVER_DEFAULTS = { concurrency: 4, timeoutSeconds: 60, retries: 4, maxTokens: 256 };

const connectionSchema = z.object({
  address: z.string().trim(),
  model: z.string().trim().min(1, 'name the model, as the server knows it'),
  key: z.string().trim().optional(),
  concurrency: z.int().min(1).max(256).default(SERVER_DEFAULTS.concurrency),
  timeoutSeconds: z.number().positive().max(3600).default(SERVER_DEFAULTS.timeoutSeconds),
  retries: z.int().min(0).max(10).default(SERVER_DEFAULTS.retries),
  maxTokens: z.int().min(1).max(131_072).default(SERVER_DEFAULTS.maxTokens),
});

export type Connection = z.input<typeof connectionSchema>;

export type ServedReply = Pick<Turn, 'text' | 'stopReason'>;
export type Ask = (prompt: string) => Promise<ServedReply>;

const choiceSchema = z.object({
  message: z.object({ content: z.string().nullish() }),
  finish_reason: z.string().nullish(),
});
const replySchema = z.object({ choices: z.array(choiceSchema).min(1) });

/** The fault is one prompt's, such as its length, so it costs that rollout and not the run. */
class RejectedPrompt extends Error {}

/** The address is never quoted back here, since a wrong one may hold a secret. */
function endpointOf(address: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !['http:', 'https:'].includes(url.protocol))
    throw new Refusal("the server's address must start with http:// or https://, and usually ends in /v1.");
  if (url.username || url.password || url.search)
    throw new Refusal("the server's address may not hold a password or a query. Give the key on its own.");
  const base = url.pathname.replace(/\/+$/, '').replace(/\/chat\/completions$/, '') || '/v1';
  return `${url.origin}${base}/chat/completions`;
}

export class ChatServer {
  readonly model: string;
  private readonly endpoint: string;
  /** A private field of the language's own, so that no log, copy or JSON of this object has the key. */
  readonly #connection: z.output<typeof connectionSchema>;
  private readonly limit;

  /** `unreachableHint` says what else could be in the way, on this platform. */
  constructor(
    connection: Connection,
    private readonly unreachableHint = '',
  ) {
    this.#connection = conform('the server', connection, connectionSchema);
    if (/[^\x20-\x7e]/.test(this.#connection.key ?? ''))
      throw new Refusal("the server's key has a character that cannot be sent. Copy it again.");
    this.model = this.#connection.model;
    this.endpoint = endpointOf(this.#connection.address);
    this.limit = pLimit(this.#connection.concurrency);
  }

  /** Replies are greedy, so within one batch each prompt is sent once. When the server has failed one, the rest are dropped. */
  batch(): Ask {
    const replies = new Map<string, Promise<ServedReply>>();
    const failed = new AbortController();
    const ask: Ask = (prompt) =>
      this.limit(() =>
        retrying(() => this.request(prompt, failed.signal), this.#connection.retries, failed.signal).catch(
          (error: unknown) => {
            if (error instanceof RejectedPrompt) throw error;
            failed.abort(error instanceof Transient ? this.gaveUp(error) : error);
            throw failed.signal.reason;
          },
        ),
      );
    return (prompt) => replies.get(prompt) ?? replies.set(prompt, ask(prompt)).get(prompt)!;
  }

  /** One small request, so that a wrong address, key or model is found before a run starts. */
  async check(): Promise<void> {
    await this.batch()('Reply with one word: ready').catch((error: unknown) => {
      throw error instanceof RejectedPrompt
        ? new Refusal(`${error.message}. Check the model's name.`)
        : error;
    });
  }

  private gaveUp({ message }: Transient): Refusal {
    const hint = message.startsWith('the connection') ? this.unreachableHint : '';
    const advice = 'Check that it is running, or lower the concurrency or raise the time-out.';
    return new Refusal(
      this.withoutKey(`the server at ${this.endpoint} failed: ${message}. ${advice} ${hint}`).trim(),
    );
  }

  private async request(prompt: string, signal: AbortSignal): Promise<ServedReply> {
    const { model, key, maxTokens, timeoutSeconds } = this.#connection;
    const watchdog = new Watchdog(timeoutSeconds, signal);
    const sent = fetch(this.endpoint, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...(key && { authorization: `Bearer ${key}` }) },
      body: JSON.stringify({
        model,
        messages: [{ role: 'user', content: prompt }],
        temperature: 0,
        max_tokens: maxTokens,
      }),
      // Prompts and the key go to the address that the user gave, and nowhere else.
      redirect: 'error',
      signal: watchdog.signal,
    });
    const { response, body } = await watchdog.watch(
      sent.then(async (response) => ({ response, body: await response.text() })),
    );
    if (!response.ok) this.refuse(response, body);

    let choice;
    try {
      [choice] = replySchema.parse(JSON.parse(body)).choices;
    } catch {
      throw new Refusal(
        `the server at ${this.endpoint} did not answer with a chat completion. Check the address.`,
      );
    }
    // A reasoning model may leave its thought in the reply.
    const text = this.withoutKey(choice.message.content ?? '')
      .replace(/^\s*<think>[^]*?(<\/think>|$)/, '')
      .trim();
    return { text, stopReason: choice.finish_reason === 'length' ? 'length' : 'stop' };
  }

  private refuse(response: Response, body: string): never {
    const said = this.withoutKey(body).replace(/\s+/g, ' ').trim().slice(0, 200);
    const detail = said && ` (${said})`;
    checkBusy(response, detail);
    const { status } = response;
    const answer = `the server at ${this.endpoint} answered ${status}`;
    // Some servers quote part of a key that they refuse.
    if (status === 401 || status === 403) throw new Refusal(`${answer}. Check the key.`);
    if ([400, 413, 422].includes(status)) throw new RejectedPrompt(answer + detail);
    throw new Refusal(`${answer}${detail}. Check the address and the model's name.`);
  }

  /** A key of a few letters is a placeholder, and hiding it would garble ordinary words. */
  private withoutKey(text: string): string {
    const { key = '' } = this.#connection;
    return key.length < 8
      ? text
      : text.replaceAll(key, '[key]').replaceAll(JSON.stringify(key).slice(1, -1), '[key]');
  }
}
