/** Pocket's training data. Copying drills come first: without them a small model is slow to learn to copy a name. */
import { atlasEpisode, largestEpisode, type Demonstration } from '../../agents/demonstrations';
import type { Sequence } from '../../engine/scorer';
import type { Tokenizer } from '../../models/tokenizer';
import type { Random } from '../../trace/random';
import { range } from '../../trace/statistics';
import { WORDS } from './blueprint';

/** Of episodes. One of Largest has a twentieth of the tokens of one of Atlas. */
const LARGEST_SHARE = 0.6;

export class Curriculum {
  private readonly words: number[];

  constructor(private readonly tokenizer: Tokenizer) {
    this.words = WORDS.flatMap((word) => tokenizer.encode(word));
  }

  /** Only the reply and its end token are targets. */
  encode({ prompt, reply }: Demonstration): Sequence {
    const promptIds = this.tokenizer.encode(prompt);
    const replyIds = [...this.tokenizer.encode(reply), this.tokenizer.endId!];
    return {
      ids: [...promptIds, ...replyIds],
      targets: replyIds.map((_, index) => promptIds.length + index),
    };
  }

  async episode(random: Random): Promise<Demonstration[]> {
    return random.uniform() < LARGEST_SHARE ? largestEpisode(random) : atlasEpisode(random);
  }

  /** At least `tokens` tokens, of which about `drillShare` are drills. */
  async batch(random: Random, tokens: number, drillShare: number): Promise<Sequence[]> {
    const sequences: Sequence[] = [];
    for (let used = 0; used < tokens;) {
      const next =
        used < drillShare * tokens
          ? [this.drill(random)]
          : (await this.episode(random)).map((d) => this.encode(d));
      for (const sequence of next) used += sequence.ids.length;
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
