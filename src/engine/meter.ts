/** Where an engine's time goes. An optimiser's step counts as training. */
export const VERBS = ['sample', 'score', 'train'] as const;
export type Verb = (typeof VERBS)[number];

export interface Tally {
  seconds: number;
  /** In all the sequences that the verb was given, replies included. */
  tokens: number;
  /** Those of them that went through the layers. The rest were shared, remembered or forced. */
  computed: number;
}

export type Tallies = Record<Verb, Tally>;

const blank = (): Tallies =>
  Object.fromEntries(VERBS.map((verb) => [verb, { seconds: 0, tokens: 0, computed: 0 }])) as Tallies;

export class Meter {
  tallies = blank();

  private readonly busy = { sample: 0, score: 0, train: 0 };
  private readonly since = { sample: 0, score: 0, train: 0 };

  /** Calls that overlap count their time once. */
  async time<T>(verb: Verb, work: () => Promise<T>): Promise<T> {
    if (this.busy[verb]++ === 0) this.since[verb] = performance.now();
    try {
      return await work();
    } finally {
      if (--this.busy[verb] === 0)
        this.tallies[verb].seconds += (performance.now() - this.since[verb]) / 1000;
    }
  }

  /** Returns the tallies so far, and starts again from 0. */
  take(): Tallies {
    const taken = this.tallies;
    this.tallies = blank();
    return taken;
  }
}
