import { LRUCache } from 'lru-cache';
import type { Guide } from '../engine/draft';
import type { Model } from '../models/model';
import { AFTER_THOUGHT } from '../models/tokenizer';
import type { Turn } from '../trace/records';
import { ANY_TEXT, guideFor, type Form } from './forms';
import type { Prompt } from './workflow';

export interface Rendered {
  text: string;
  ids: number[];
}

/** How a pretrained model is made to reply. */
export interface Manner {
  /** Whether replies are held to their prompts' forms. */
  constrained?: boolean;
  /** The most that it may think before each reply. At 0 thinking is off. */
  thinkingTokens?: number;
}

/** In characters of prompts and forms. */
const REMEMBERED = { maxSize: 2 ** 20, sizeCalculation: (_: unknown, key: string): number => key.length + 1 };

type Said = Readonly<Pick<Turn, 'text' | 'thought'>>;

type Speaker = Pick<Model, 'tokenizer' | 'isPocket' | 'stopIds'>;

const voices = new WeakMap<Speaker, LRUCache<string, Voice>>();

function once<T extends object>(made: LRUCache<string, T>, key: string, make: () => T): T {
  let value = made.get(key);
  if (!value) made.set(key, (value = make()));
  return value;
}

/** Turns prompts into one model's tokens: terse for Pocket, and in its chat template for any other. */
export class Voice {
  /** Rollouts often reach the same prompt, and tokenizing holds up every thread, so each is done once. */
  private readonly rendered = new LRUCache<string, Rendered>(REMEMBERED);
  private readonly guides = new LRUCache<string, Guide>(REMEMBERED);
  /** Every continuation of a rollout reads its earlier replies again. */
  private readonly replies = new LRUCache<string, Said>(REMEMBERED);
  /** The id that ends a thought, when thinking is on. */
  private readonly thoughtEnd?: number;

  constructor(
    private readonly model: Speaker,
    private readonly manner: Manner = {},
  ) {
    if (manner.thinkingTokens) this.thoughtEnd = model.tokenizer.thoughtEnd;
  }

  /** The same voice from step to step, so that what it has worked out is kept. */
  static of(model: Speaker, { constrained = false, thinkingTokens = 0 }: Manner = {}): Voice {
    if (!voices.has(model)) voices.set(model, new LRUCache({ max: 4 }));
    return once(
      voices.get(model)!,
      `${constrained} ${thinkingTokens}`,
      () => new Voice(model, { constrained, thinkingTokens }),
    );
  }

  /** What to add to `context`, which is empty or ends with a reply, so that the model replies to `prompt`. */
  render({ terse, instructed }: Prompt, context: readonly number[]): Rendered {
    const { tokenizer, isPocket } = this.model;
    const thinking = this.thoughtEnd !== undefined;
    if (isPocket) return once(this.rendered, terse, () => ({ text: terse, ids: tokenizer.encode(terse) }));
    if (context.length === 0) {
      return once(this.rendered, `open ${instructed}`, () =>
        tokenizer.chatPrompt([{ role: 'user', content: instructed }], thinking),
      );
    }
    const next = once(this.rendered, `next ${instructed}`, () =>
      tokenizer.chatContinuation(instructed, thinking),
    );
    // A reply that stopped has written the token that closes its message. One that was cut off has not.
    if (next.ids[0] !== context.at(-1) || !this.model.stopIds.includes(next.ids[0])) return next;
    return { text: next.text.slice(tokenizer.piece(next.ids[0]).length), ids: next.ids.slice(1) };
  }

  /** The tokens that a reply of `maxTokens` can take, with the thought before it. */
  room(maxTokens: number): number {
    return (
      maxTokens + (this.thoughtEnd === undefined ? 0 : this.manner.thinkingTokens! + this.closing().length)
    );
  }

  /** Undefined when the reply is free. A thought is free, and is ended for the model once it has used up its tokens. */
  guide({ form }: Prompt): Guide | undefined {
    const { tokenizer, stopIds } = this.model;
    const { thoughtEnd } = this;
    const held: Form = (this.manner.constrained && form) || ANY_TEXT;
    if (held === ANY_TEXT && thoughtEnd === undefined) return undefined;
    return once(this.guides, JSON.stringify(held), (): Guide => {
      const encode = (text: string): number[] =>
        once(this.rendered, `literal ${text}`, () => ({ text, ids: tokenizer.encodePlain(text) })).ids;
      const decode = (ids: number[]): string => tokenizer.decode(ids);
      if (thoughtEnd === undefined) return guideFor(held, encode, stopIds, decode);
      const afterwards = guideFor([AFTER_THOUGHT, held], encode, stopIds, decode);
      return (reply) => {
        const end = reply.indexOf(thoughtEnd);
        if (end >= 0) return afterwards(reply.slice(end + 1));
        return reply.length < this.manner.thinkingTokens! ? null : [thoughtEnd];
      };
    });
  }

  /** The tokens with which the model would write `text` as its reply, up to the stop token. */
  reply(text: string): number[] {
    // Pocket's words carry the space before them.
    return this.model.tokenizer.encodePlain(this.model.isPocket && text ? ` ${text}` : text);
  }

  /** A whole reply that the model did not sample. With thinking on, it follows an empty thought. */
  stoppedReply(text: string): number[] {
    const { tokenizer, stopIds } = this.model;
    const thought = this.thoughtEnd === undefined ? [] : [...tokenizer.emptyThought(), ...this.closing()];
    return [...thought, ...this.reply(text), ...[tokenizer.endId ?? stopIds.slice(0, 1)].flat()];
  }

  read(ids: readonly number[]): Said {
    return once(this.replies, ids.join(), () => this.decode(ids));
  }

  private decode(ids: readonly number[]): Said {
    const { tokenizer, stopIds } = this.model;
    const written = stopIds.includes(ids.at(-1)!) ? ids.slice(0, -1) : ids;
    // A model that always thinks may do so even after its thought was closed for it.
    const thinksAnyway = tokenizer.alwaysThinks && written.includes(tokenizer.thoughtEnd!);
    const thoughtEnd = thinksAnyway ? tokenizer.thoughtEnd : this.thoughtEnd;
    if (thoughtEnd === undefined) return { text: tokenizer.decode(written) };
    const end = [...written, thoughtEnd].indexOf(thoughtEnd);
    return {
      text: tokenizer.decode(written.slice(end + 1)).trimStart(),
      thought: tokenizer.decode(written.slice(0, end)).replace('<think>', '').trim(),
    };
  }

  private closing(): number[] {
    return [this.thoughtEnd!, ...this.model.tokenizer.encodePlain(AFTER_THOUGHT)];
  }
}
