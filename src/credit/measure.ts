/**
 * What each session really did to the chance of success. A rollout is cut before and after the session, and run on
 * from each cut many times with fresh replies. The effects of a rollout's sessions add up to its outcome less the
 * chance that it had at the start.
 */
import type { Agent } from '../rollout/agent';
import type { Script } from '../rollout/replay';
import { playTakes } from '../rollout/rollouts';
import { checkFewFailed } from '../rollout/unscored';
import { difference, exactly, proportion, type Estimate } from '../trace/intervals';
import type { RandomKey } from '../trace/random';
import { sessionAt, turnsInOrder, type Group, type Task, type Trajectory } from '../trace/records';
import { range, sum } from '../trace/statistics';

/** A point to run on from, and how that has gone so far. */
export class Cut {
  successes = 0;
  /** Continuations that could not be scored are left out. */
  trials = 0;
  drawn = 0;
  /** Why each of the others could not be. */
  readonly failures: string[] = [];

  constructor(
    readonly task: Task,
    readonly script: Script,
    readonly key: RandomKey,
  ) {}

  get chance(): Estimate {
    return proportion(this.successes, this.trials);
  }
}

/** Their traces are held until the last of them ends, so this bounds the memory. */
const TAKES_AT_ONCE = 1024;

/** Adds `samples` continuations to each cut. How the samples are divided among calls makes no difference. */
export async function continueFrom(agent: Agent, cuts: Cut[], samples: number): Promise<void> {
  const all = cuts.flatMap((cut) => range(samples).map(() => ({ cut, key: [...cut.key, cut.drawn++] })));
  for (let first = 0; first < all.length; first += TAKES_AT_ONCE) {
    const some = all.slice(first, first + TAKES_AT_ONCE);
    const takes = some.map(({ cut: { task, script }, key }) => ({ task, script, key }));
    (await playTakes(agent, takes)).forEach(({ reward, failure = '' }, index) => {
      const { cut } = some[index];
      if (!reward) return cut.failures.push(failure);
      cut.trials++;
      cut.successes += Number(reward.success);
    });
  }
}

/** For figures that a person will read. Training goes on with the effects that it has. */
export function checkContinued(cuts: Cut[]): void {
  const failures = cuts.flatMap((cut) => cut.failures);
  checkFewFailed(
    failures,
    failures.length + sum(cuts.map(({ trials }) => trials)),
    'the measurement',
    'continuations',
  );
}

/** Consecutive turns of one trained session. Only a session that forks has more than one such stretch. */
interface Stretch {
  path: string;
  /** The cut at its start. It ends at the next stretch's, since the frozen roles between them are deterministic. */
  cut: Cut;
}

export interface Effect extends Estimate {
  /** The chance of success on either side of each of the session's stretches. */
  stretches: { before: number; after: number }[];
}

/**
 * For `credit`, all of a group's cuts go on with the same random numbers. Luck that a session has no part in then
 * cancels in its effect. An effect's interval assumes that they differ, so for a reader they do.
 */
type Purpose = 'measure' | 'credit';

function stretchesOf({ task, key, rollouts }: Group, purpose: Purpose): Stretch[][] {
  // Rollouts that have said the same so far stand at the same point, and share its continuations.
  const cuts = new Map<string, Cut>();
  return rollouts.map((recorded, rollout) => {
    const order = recorded.reward ? turnsInOrder(recorded) : [];
    const stretches: Stretch[] = [];
    let said = '';
    order.forEach(({ path, turn }, index) => {
      const { trained, ids, turns } = sessionAt(recorded, path)!;
      if (trained && path !== stretches.at(-1)?.path) {
        const script = { recorded, kept: order.slice(0, index) };
        const place = purpose === 'credit' ? [] : [rollout, index];
        if (!cuts.has(said)) cuts.set(said, new Cut(task, script, [...key, purpose, ...place]));
        stretches.push({ path, cut: cuts.get(said)! });
      }
      const { tokens, text } = turns[turn];
      said += JSON.stringify(tokens ? ids.slice(tokens.start, tokens.start + tokens.logprobs.length) : text);
    });
    return stretches;
  });
}

function effectsOf({ reward }: Trajectory, stretches: Stretch[]): Record<string, Effect> {
  const chances = [...stretches.map(({ cut }) => cut.chance), exactly(Number(reward?.success))];
  return Object.fromEntries(
    stretches.flatMap(({ path }): [string, Effect][] => {
      const own = stretches.flatMap((stretch, index) => (stretch.path === path ? index : []));
      if (own.some((index) => [index, index + 1].some((at) => stretches[at]?.cut.trials === 0))) return [];
      const [before, after] = [own.map((index) => chances[index]), own.map((index) => chances[index + 1])];
      const sides = own.map((_, at) => ({ before: before[at].value, after: after[at].value }));
      return [[path, { ...difference(after, before), stretches: sides }]];
    }),
  );
}

/** A measurement that can be refined, a few samples at a time. Those with another `purpose` are independent of it. */
export class Measurement {
  private readonly stretches: Stretch[][][];
  readonly cuts: Cut[];

  constructor(
    private readonly groups: Group[],
    purpose: Purpose = 'measure',
  ) {
    this.stretches = groups.map((group) => stretchesOf(group, purpose));
    this.cuts = [...new Set(this.stretches.flat(2).map(({ cut }) => cut))];
  }

  /** `agent` must have the weights and settings that the groups were sampled with. */
  async refine(agent: Agent, samples: number): Promise<this> {
    await continueFrom(agent, this.cuts, samples);
    return this;
  }

  /** By group, rollout and path. An unscored rollout has none, nor has a session beside a cut with no scored continuation. */
  get effects(): Record<string, Effect>[][] {
    return this.groups.map(({ rollouts }, group) =>
      rollouts.map((rollout, index) => effectsOf(rollout, this.stretches[group][index])),
    );
  }
}
