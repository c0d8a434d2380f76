import { expect, test } from 'vitest';
import { Engine } from '../../src/engine/engine';
import { sourceOf } from '../../src/engine/tensors';
import { agrees, disagreement, TRIAL_CONFIGS } from '../../src/engine/trial';
import { randomTensors } from '../../src/engine/weights';
import { range, sum } from '../../src/trace/statistics';
import { onBackends } from '../support/backends';
import { expectClose, gradientsOf } from '../support/fixtures';

/** Four chunks, of which the last is ragged. */
const config = { ...TRIAL_CONFIGS.Qwen3, vocabulary: 25_003 };
const PROMPT = [5, 9, 200];
const SETS = {
  'none in the first chunk': [8192, 8223, 25_002],
  'the first chunk alone': [0, 31, 32],
  'a chunk left out': [7, 8191, 16_384],
};

onBackends((backend) => {
  const load = () => Engine.load(backend(), config, sourceOf(randomTensors(config, [1], 0.2)));
  const after = (id: number, allowed?: number[]) => ({
    ids: [...PROMPT, id],
    targets: [3],
    allowed: allowed && [allowed],
  });

  test.each(Object.entries(SETS))(
    'a mask renormalises over its ids, in sampler and scorer alike: %s',
    async (_, allowed) => {
      const engine = await load();
      for (const temperature of [0.05, 1, 4]) {
        const distribution = { ...engine.plain, temperature };
        const free = (
          await engine.score(
            engine.base,
            allowed.map((id) => after(id)),
            distribution,
          )
        ).flat();
        const peak = Math.max(...free);
        const expected = free.map(
          (logprob) => logprob - peak - Math.log(sum(free.map((each) => Math.exp(each - peak)))),
        );
        const held = (
          await engine.score(
            engine.base,
            allowed.map((id) => after(id, allowed)),
            distribution,
          )
        ).flat();
        expectClose(held, expected, 1e-3);

        // A free request shares the batch, so no chunk can be skipped there.
        const requests = range(temperature === 1 ? 200 : 8).map((at) => ({
          prompt: PROMPT,
          maxTokens: 1,
          key: [at],
          guide: () => (at ? allowed : null),
        }));
        const [, ...replies] = await engine.sample(engine.base, requests, { ...distribution, stopIds: [] });
        for (const reply of replies)
          expect(reply).toMatchObject({
            logprobs: [held[allowed.indexOf(reply.ids[0])]],
            allowed: [allowed],
          });
        if (temperature !== 1) continue;
        const shares = allowed.map(
          (id) => replies.filter(({ ids }) => ids[0] === id).length / replies.length,
        );
        expectClose(shares, expected.map(Math.exp), 0.11);
        expect(replies[0].entropies[0]).toBeCloseTo(
          -sum(expected.map((logprob) => Math.exp(logprob) * logprob)),
          4,
        );
        const [greedy] = await engine.sample(engine.base, requests.slice(1, 2), {
          ...distribution,
          temperature: 0,
          stopIds: [],
        });
        expect(greedy.ids).toEqual([allowed[free.indexOf(peak)]]);
      }
      engine.release();
    },
  );

  test('the gradient under a mask is that of log p(id) less its mean over the allowed ids', async () => {
    const engine = await load();
    const allowed = SETS['none in the first chunk'];
    async function gradient(sequences, weights: number[]) {
      const copy = engine.fullCopy();
      await engine.forwardBackward(copy, sequences, (_, index) => ({ value: 0, gradient: [weights[index]] }));
      return { logprobs: [[0]], gradients: await gradientsOf(backend(), copy) };
    }
    const chances = (
      await engine.score(
        engine.base,
        allowed.map((id) => after(id, allowed)),
      )
    )
      .flat()
      .map(Math.exp);
    const expected = await gradient(
      allowed.map((id) => after(id)),
      chances.map((chance, at) => Number(at === 1) - chance),
    );
    expect(agrees(disagreement(await gradient([after(allowed[1], allowed)], [1]), expected))).toBe(true);
    await expect(engine.score(engine.base, [after(3, allowed)])).rejects.toThrow('the sampler never draws');
  });
});
