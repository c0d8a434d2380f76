import type { Model } from '../models/model';
import type { Prompt } from './workflow';

export interface Rendered {
  text: string;
  ids: number[];
}

/** Turns prompts into one model's tokens: terse for Pocket, and in its chat template for any other. */
export class Voice {
  /** Rollouts of one group often reach the same prompt, and tokenizing holds up every thread, so each is done once. */
  private readonly rendered = new Map<string, Rendered>();

  constructor(private readonly model: Pick<Model, 'tokenizer' | 'isPocket' | 'stopIds'>) {}

  /** What to add to `context`, which is empty or ends with a reply, so that the model replies to `prompt`. */
  render({ terse, instructed }: Prompt, context: readonly number[]): Rendered {
    const { tokenizer, isPocket } = this.model;
    if (isPocket) return this.once(terse, () => ({ text: terse, ids: tokenizer.encode(terse) }));
    if (context.length === 0) {
      return this.once(`open ${instructed}`, () =>
        tokenizer.chatPrompt([{ role: 'user', content: instructed }]),
      );
    }
    const next = this.once(`next ${instructed}`, () => tokenizer.chatContinuation(instructed));
    // A reply that stopped has written the token that closes its message. One that was cut off has not.
    if (next.ids[0] !== context.at(-1) || !this.model.stopIds.includes(next.ids[0])) return next;
    return { text: next.text.slice(tokenizer.piece(next.ids[0]).length), ids: next.ids.slice(1) };
  }

  /** The tokens with which the model would write `text` as its reply, up to the stop token. */
  reply(text: string): number[] {
    // Pocket's words carry the space before them.
    return this.model.tokenizer.encodePlain(this.model.isPocket && text ? ` ${text}` : text);
  }

  /** A whole reply that the model did not sample. */
  stoppedReply(text: string): number[] {
    return [...this.reply(text), ...[this.model.tokenizer.endId ?? this.model.stopIds.slice(0, 1)].flat()];
  }

  read(ids: readonly number[]): string {
    const stopped = this.model.stopIds.includes(ids.at(-1)!);
    return this.model.tokenizer.decode(stopped ? ids.slice(0, -1) : ids);
  }

  private once(key: string, render: () => Rendered): Rendered {
    if (!this.rendered.has(key)) this.rendered.set(key, render());
    return this.rendered.get(key)!;
  }
}
