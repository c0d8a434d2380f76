import * as tf from '@tensorflow/tfjs';
import { expect, test } from 'vitest';
import { Critic, type Sighting } from '../../../src/methods/multi2/critic';
import { HIDDEN_UNITS } from '../../../src/methods/multi2/valueHead';
import { Random } from '../../../src/trace/random';
import { range } from '../../../src/trace/statistics';
import { expectClose } from '../../support/fixtures';

const WIDTH = 8;
const random = new Random(['critic']);
const noise = (length: number, scale = 1) => Float32Array.from({ length }, () => scale * random.normal());

// In the hall one may leave for 0.2, or go on to the vault. In the vault one may open it for 1, or leave for 0.
const [hall, vault] = [noise(WIDTH), noise(WIDTH)];
const PROBLEM: Sighting[] = [
  { before: hall, after: noise(WIDTH), reward: 0.2 },
  { before: hall, after: noise(WIDTH), reward: 0, next: vault },
  { before: vault, after: noise(WIDTH), reward: 1 },
  { before: vault, after: noise(WIDTH), reward: 0 },
];

// The τ-expectile of two equally likely values is τ·high + (1 − τ)·low.
test.each([
  { expectile: 0.5, q: [0.2, 0.45, 1, 0], v: [0.325, 0.325, 0.5, 0.5] },
  { expectile: 0.7, q: [0.2, 0.63, 1, 0], v: [0.501, 0.501, 0.7, 0.7] },
  { expectile: 0.9, q: [0.2, 0.81, 1, 0], v: [0.749, 0.749, 0.9, 0.9] },
])('it converges to the known values at γ = 0.9 and τ = $expectile', ({ expectile, q, v }) => {
  const critic = new Critic(WIDTH, [1]);
  while (critic.steps < 2000)
    critic.update(PROBLEM, { gamma: 0.9, expectile, polyak: 0.2, learningRate: 1e-3 });
  const values = PROBLEM.map((sighting) => critic.values(sighting));
  expectClose([...values.map(({ q }) => q), ...values.map(({ v }) => v)], [...q, ...v], 5e-3);
});

test("both losses have TensorFlow.js's gradient, with none through a target", async () => {
  tf.env().set('PROD', true);
  await tf.setBackend('cpu');
  const critic = new Critic(WIDTH, [2]);
  const { q, v } = critic.heads;
  for (const array of [q.weights, q.target, v.weights, v.target]) array.set(noise(array.length, 0.3));
  const batch = range(12).map((index) => ({
    before: noise(WIDTH, 5),
    after: noise(WIDTH, 5),
    reward: random.uniform(),
    next: index % 3 ? noise(WIDTH, 5) : undefined,
  }));

  function head(weights: tf.Tensor | Float32Array, states: Float32Array[]) {
    const [units, bias] = tf.split(weights, [HIDDEN_UNITS * (WIDTH + 2), 1]);
    const [inputs, biases, outputs] = tf.split(units.reshape([HIDDEN_UNITS, -1]), [WIDTH, 1, 1], 1);
    const x = tf.tensor(states);
    const normed = x.div(x.square().mean(1, true).sqrt());
    return tf
      .matMul(normed, inputs, false, true)
      .add(biases.flatten())
      .relu()
      .matMul(outputs)
      .flatten()
      .add(bias);
  }
  const [befores, afters] = [batch.map(({ before }) => before), batch.map(({ after }) => after)];
  const wanted = batch.map(
    ({ reward, next }) => reward + (next ? 0.9 * head(v.target, [next]).dataSync()[0] : 0),
  );
  const isBelow = head(q.target, afters).less(head(v.weights, befores)).toFloat();
  const twins = {
    q: (weights) => head(weights, afters).sub(wanted).square().mean(),
    v: (weights) =>
      head(q.target, afters).sub(head(weights, befores)).square().mul(isBelow.sub(0.7).abs()).mean(),
  };

  const { losses, gradients } = critic.losses(batch, {
    gamma: 0.9,
    expectile: 0.7,
    polyak: 0,
    learningRate: 0,
  });
  expect(new Set(isBelow.dataSync())).toEqual(new Set([0, 1]));
  for (const name of ['q', 'v'] as const) {
    const { value, grad } = tf.valueAndGrad(twins[name])(tf.tensor(critic.heads[name].weights));
    expect(losses[name]).toBeCloseTo(value.dataSync()[0], 4);
    expectClose(gradients[name], grad.dataSync(), 1e-4);
  }
});

test('a centred critic learns from states that are nearly all alike, as a plain one cannot', () => {
  const [width, draws] = [256, new Random(['alike'])];
  const vector = (scale: number) => Float32Array.from({ length: width }, () => scale * draws.normal());
  const [common, hint] = [vector(30), vector(0.5)];
  function sighting(reward: number): Sighting {
    const before = vector(1).map((x, at) => x + common[at]);
    return { before, after: before.map((x, at) => x + reward * hint[at]), reward };
  }
  const batches = range(40).map(() => range(8).map(() => sighting(Number(draws.uniform() < 0.5))));
  const unseen = range(50).map((at) => sighting(at % 2));

  function errorOf(isCentred: boolean) {
    const critic = new Critic(width, [3], isCentred);
    const options = { gamma: 0.9, expectile: 0.7, polyak: 0.2, learningRate: 1e-4 };
    for (const batch of batches) range(8).forEach(() => critic.update(batch, options));
    const restored = new Critic(width, [4], isCentred);
    restored.tensors.forEach(({ data }, name) => data.set(critic.tensors.get(name).data));
    expect(restored.values(unseen[0])).toEqual(critic.values(unseen[0]));
    return critic.losses(unseen, options).losses.q;
  }
  // Guessing the mean reward has an error of 0.25.
  expect(errorOf(true)).toBeLessThan(0.05);
  expect(errorOf(false)).toBeGreaterThan(0.2);
});
