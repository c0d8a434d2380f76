/** Multi2's critic: Q and V heads on the policy's detached hidden states, trained as in implicit Q-learning. */
import type { Tensors } from '../../engine/tensors';
import type { RandomKey } from '../../trace/random';
import { mean } from '../../trace/statistics';
import { freshHead, headAt, type HeadOutput, type HeadWeights } from './valueHead';

/** One transition as the critic sees it. */
export interface Sighting {
  /** The hidden state at the end of the prompt, which has not seen the action, and at the end of the action. */
  before: Float32Array;
  after: Float32Array;
  reward: number;
  /** At the end of the next prompt. Absent where the next value is 0. */
  next?: Float32Array;
}

export interface Values {
  q: number;
  v: number;
}

const HEADS = ['q', 'v'] as const;

export interface CriticOptions {
  gamma: number;
  /** τ. At 0.5, V is the mean of Q over the data's actions. Nearer 1 it approaches the best of them. */
  expectile: number;
  /** The share of the way that a target moves to its head at each update. */
  polyak: number;
  learningRate: number;
}

const [BETA_1, BETA_2, EPSILON] = [0.9, 0.999, 1e-8];

/** Slow enough to average over many batches, and quick enough to follow the policy's states as it trains. */
const CENTRE_RATE = 0.005;

/** A head, its slow copy, and Adam's two moments. */
type Head = Record<'weights' | 'target' | 'mean' | 'variance', HeadWeights>;

export class Critic {
  /** Updates taken. */
  steps = 0;
  readonly heads: Record<keyof Values, Head>;
  /**
   * The running mean of each head's inputs, which is taken from them. All but a few percent of a pretrained model's
   * state is the same for every prompt, and left in, that part soon switches most of a head's units off for good.
   */
  private readonly centres?: Record<keyof Values, Float32Array>;

  constructor(width: number, key: RandomKey, isCentred = false) {
    if (isCentred) this.centres = { q: new Float32Array(width), v: new Float32Array(width) };
    const head = (name: string): Head => {
      const weights = freshHead(width, [...key, name]);
      const zeros = new Float32Array(weights.length);
      return { weights, target: weights.slice(), mean: zeros, variance: zeros.slice() };
    };
    this.heads = { q: head('q'), v: head('v') };
  }

  /** The arrays themselves, so that writing to them restores the critic. */
  get tensors(): Tensors {
    return new Map(
      HEADS.flatMap((name) =>
        Object.entries({ ...this.heads[name], ...(this.centres && { centre: this.centres[name] }) }).map(
          ([part, data]) => [`${name}.${part}`, { shape: [data.length], data }] as const,
        ),
      ),
    ) as Tensors;
  }

  values({ before, after }: Pick<Sighting, 'before' | 'after'>): Values {
    return { q: this.read('q', 'weights', after).value, v: this.read('v', 'weights', before).value };
  }

  private read(name: keyof Values, copy: 'weights' | 'target', state: Float32Array): HeadOutput {
    const centre = this.centres?.[name];
    return headAt(this.heads[name][copy], centre ? state.map((x, at) => x - centre[at]) : state);
  }

  private moveCentre(name: keyof Values, states: Float32Array[]): void {
    const rate = Math.max(CENTRE_RATE, 1 / (this.steps + 1));
    this.centres?.[name].forEach((old, at, centre) => {
      centre[at] += rate * (mean(states.map((state) => state[at])) - old);
    });
  }

  /** Q: (r + γ·V̄(next) − Q)². V: |τ − [Q̄ < V]|·(Q̄ − V)². A bar marks a target, and both are means over the batch. */
  losses(
    batch: readonly Sighting[],
    { gamma, expectile }: CriticOptions,
  ): { losses: Values; gradients: Record<keyof Values, HeadWeights> } {
    const { q, v } = this.heads;
    const losses = { q: 0, v: 0 };
    const gradients = { q: new Float32Array(q.weights.length), v: new Float32Array(v.weights.length) };
    for (const { before, after, reward, next } of batch) {
      const qNow = this.read('q', 'weights', after);
      const error = reward + (next ? gamma * this.read('v', 'target', next).value : 0) - qNow.value;
      losses.q += error ** 2 / batch.length;
      qNow.backward((-2 * error) / batch.length, gradients.q);

      const vNow = this.read('v', 'weights', before);
      const advantage = this.read('q', 'target', after).value - vNow.value;
      const weight = (advantage < 0 ? 1 - expectile : expectile) / batch.length;
      losses.v += weight * advantage ** 2;
      vNow.backward(-2 * weight * advantage, gradients.v);
    }
    return { losses, gradients };
  }

  /** One step of Adam on each head. Returns the losses before it. */
  update(batch: readonly Sighting[], options: CriticOptions): Values {
    for (const name of HEADS)
      this.moveCentre(
        name,
        batch.map(({ before, after }) => (name === 'q' ? after : before)),
      );
    const { losses, gradients } = this.losses(batch, options);
    this.steps++;
    const stepSize = options.learningRate / (1 - BETA_1 ** this.steps);
    const varianceScale = 1 / (1 - BETA_2 ** this.steps);
    for (const name of HEADS) {
      const { weights, target, mean, variance } = this.heads[name];
      gradients[name].forEach((gradient, at) => {
        mean[at] = BETA_1 * mean[at] + (1 - BETA_1) * gradient;
        variance[at] = BETA_2 * variance[at] + (1 - BETA_2) * gradient * gradient;
        weights[at] -= (stepSize * mean[at]) / (Math.sqrt(varianceScale * variance[at]) + EPSILON);
        target[at] += options.polyak * (weights[at] - target[at]);
      });
    }
    return losses;
  }
}
