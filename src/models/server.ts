/** A model behind an OpenAI-compatible endpoint, such as llama.cpp, vLLM or Ollama. */
import pLimit from 'p-limit';
import { z } from 'zod';
import type { Turn } from '../trace/records';
import { PlannedStop, Refusal } from '../trace/refusal';
import { conform } from './folder';
import { estimatedTokens, type Ledger } from './ledger';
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
export type Ask = (prompt: string, maxTokens?: number) => Promise<ServedReply>;

const choiceSchema = z.object({
  message: z.object({ content: z.string().nullish() }),
  finish_reason: z.string().nullish(),
});
const usageSchema = z.object({ prompt_tokens: z.int().min(1), completion_tokens: z.int().min(0) });
const replySchema = z.object({
  choices: z.array(choiceSchema).min(1),
  usage: usageSchema.optional().catch(undefined),
});

/** After this many requests in a row have been given up, the fault is the server's and not a prompt's. */
const MOST_GIVEN_UP = 4;

/** The fault is one prompt's, such as its length, so it costs that rollout and not the run. */
export class LostPrompt extends Error {
  constructor(
    message: string,
    /** What it is counted as. */
    readonly kind = 'rejected',
  ) {
    super(message);
  }
}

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
  private givenUp = 0;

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

  /**
   * Replies are greedy, so within one batch each prompt is sent once. When the server has failed one, the rest are
   * dropped. With a ledger to count it in, such a prompt is lost alone.
   */
  batch(ledger?: Ledger): Ask {
    const replies = new Map<string, Promise<ServedReply>>();
    const failed = new AbortController();
    const ask: Ask = async (prompt, maxTokens = this.#connection.maxTokens) => {
      try {
        const request = (): Promise<ServedReply> => this.request(prompt, maxTokens, failed.signal, ledger);
        const { retries } = this.#connection;
        return await retrying(request, retries, failed.signal, ({ kind }) => ledger?.count('retried', kind));
      } catch (error) {
        if (error instanceof PlannedStop) throw error;
        const isSkipped = ledger && error instanceof Transient && ++this.givenUp < MOST_GIVEN_UP;
        const loss = isSkipped ? new LostPrompt(this.gaveUp(error).message, error.kind) : error;
        if (loss instanceof LostPrompt || loss instanceof Transient) ledger?.count('skipped', loss.kind);
        if (loss instanceof LostPrompt) throw loss;
        failed.abort(error instanceof Transient ? this.gaveUp(error) : error);
        throw failed.signal.reason;
      }
    };
    return (prompt, maxTokens) =>
      replies.get(prompt) ?? replies.set(prompt, this.limit(ask, prompt, maxTokens)).get(prompt)!;
  }

  /** One small request, so that a wrong address, key or model is found before a run starts. */
  async check(): Promise<void> {
    await this.batch()('Reply with one word: ready').catch((error: unknown) => {
      throw error instanceof LostPrompt ? new Refusal(`${error.message}. Check the model's name.`) : error;
    });
  }

  private gaveUp({ message }: Transient): Refusal {
    const hint = message.startsWith('the connection') ? this.unreachableHint : '';
    const advice = 'Check that it is running, or lower the concurrency or raise the time-out.';
    return new Refusal(
      this.withoutKey(`the server at ${this.endpoint} failed: ${message}. ${advice} ${hint}`).trim(),
    );
  }

  private async request(
    prompt: string,
    maxTokens: number,
    signal: AbortSignal,
    ledger?: Ledger,
  ): Promise<ServedReply> {
    ledger?.checkBudget();
    const { model, key, timeoutSeconds } = this.#connection;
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

    let reply;
    try {
      reply = replySchema.parse(JSON.parse(body));
    } catch {
      throw new Refusal(
        `the server at ${this.endpoint} did not answer with a chat completion. Check the address.`,
      );
    }
    const [choice] = reply.choices;
    const { usage } = reply;
    const tokens = usage
      ? usage.prompt_tokens + usage.completion_tokens
      : estimatedTokens(prompt + (choice.message.content ?? ''));
    ledger?.charge(tokens, true);
    this.givenUp = 0;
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
    if ([400, 413, 422].includes(status)) throw new LostPrompt(answer + detail);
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
