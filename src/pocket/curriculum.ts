/** Pocket's training data. Copying drills come first: without them a small model is slow to learn to copy a name. */
import type { Sequence } from '../engine/scorer';
import type { Tokenizer } from '../models/tokenizer';
import { Voice } from '../rollout/voice';
import type { Random } from '../trace/random';
import { sampledPositions, type Session } from '../trace/records';
import { range, sum } from '../trace/statistics';
import type { Showing } from './showing';

/** One reply of a demonstration, and the share of probability that the demonstrator gave it. */
export interface ShownReply extends Sequence {
  role: string;
  chance: number;
}

export abstract class Curriculum {
  private readonly words: number[];

  constructor(
    protected readonly tokenizer: Tokenizer,
    words: string[],
  ) {
    this.words = words.flatMap((word) => tokenizer.encode(word));
  }

  /** A fresh episode, reply by reply. */
  abstract replies(random: Random): Promise<ShownReply[]>;

  /** A fresh episode, to train on. */
  protected sequences(random: Random): Promise<Sequence[]> {
    return this.replies(random);
  }

  /** What an episode takes of a batch. */
  protected tokensIn(sequences: Sequence[]): number {
    return sum(sequences.map(({ ids }) => ids.length));
  }

  /** At least `tokens` tokens, of which about `drillShare` are drills. */
  async batch(random: Random, tokens: number, drillShare: number): Promise<Sequence[]> {
    const sequences: Sequence[] = [];
    for (let used = 0; used < tokens;) {
      const next = used < drillShare * tokens ? [this.drill(random)] : await this.sequences(random);
      used += this.tokensIn(next);
      sequences.push(...next);
    }
    return sequences;
  }

  /** A run of random words said twice, or key–value pairs asked for again in another order. */
  private drill(random: Random): Sequence {
    const words = random.shuffled(this.words);
    if (random.uniform() < 0.5) {
      const run = words.slice(0, random.integer(4, 16));
      return { ids: [...run, ...run], targets: range(run.length - 1).map((index) => run.length + 1 + index) };
    }
    const pairs = range(random.integer(3, 8)).map((index) => words.slice(2 * index, 2 * index + 2));
    const targets = pairs.map((_, index) => 2 * (pairs.length + index) + 1);
    return { ids: [...pairs, ...random.shuffled(pairs)].flat(), targets };
  }
}

/** For a Pocket whose sessions each have one turn. */
export class ReplyCurriculum extends Curriculum {
  constructor(
    tokenizer: Tokenizer,
    words: string[],
    readonly episode: (random: Random) => Promise<Showing[]>,
  ) {
    super(tokenizer, words);
  }

  /** Only the reply and its end token are targets. */
  encode({ prompt, reply }: Showing): Sequence {
    const promptIds = this.tokenizer.encode(prompt);
    const replyIds = [...this.tokenizer.encode(reply), this.tokenizer.endId!];
    return {
      ids: [...promptIds, ...replyIds],
      targets: replyIds.map((_, index) => promptIds.length + index),
    };
  }

  async replies(random: Random): Promise<ShownReply[]> {
    return (await this.episode(random)).map((each) => ({ ...each, ...this.encode(each) }));
  }
}

/** For a Pocket whose sessions have several turns. A session trains as one sequence. */
export class SessionCurriculum extends Curriculum {
  constructor(
    tokenizer: Tokenizer,
    words: string[],
    private readonly demonstrate: (random: Random, voice: Voice) => Promise<Session[]>,
  ) {
    super(tokenizer, words);
  }

  async replies(random: Random): Promise<ShownReply[]> {
    return (await this.sessions(random)).flatMap(({ role, ids, turns }) =>
      turns.map(({ tokens }) => {
        const { start, logprobs } = tokens!;
        return { role, ids, targets: logprobs.map((_, at) => start + at), chance: Math.exp(logprobs[0]) };
      }),
    );
  }

  protected override async sequences(random: Random): Promise<Sequence[]> {
    return (await this.sessions(random)).map((session) => ({
      ids: session.ids,
      targets: sampledPositions(session),
    }));
  }

  private sessions(random: Random): Promise<Session[]> {
    const { tokenizer } = this;
    return this.demonstrate(random, new Voice({ tokenizer, isPocket: true, stopIds: [tokenizer.endId!] }));
  }
}
