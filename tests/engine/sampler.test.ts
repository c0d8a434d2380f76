import { expect, test } from 'vitest';
import { Engine } from '../../src/engine/engine';
import type { Completion, SampleRequest } from '../../src/engine/draft';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { TRIAL_CONFIGS } from '../../src/engine/trial';
import { randomTensors } from '../../src/engine/weights';
import { range, sum } from '../../src/trace/statistics';
import { EVERY_VARIANT, onBackends } from '../support/backends';
import { expectClose, fixture, load } from '../support/fixtures';

const prompts = [[5], [7, 8, 9, 10, 11], range(23), [7, 8, 9, 10, 11]];
const requests = range(12).map((index) => ({
  prompt: prompts[index % 4],
  maxTokens: 1 + index,
  key: [index],
}));

const scored = (asked: SampleRequest[], replies: Completion[]) =>
  replies.map(({ ids }, index) => {
    const { prompt } = asked[index];
    return { ids: [...prompt, ...ids], targets: ids.map((_, offset) => prompt.length + offset) };
  });

onBackends(
  (backend) => {
    test.each([1, 0.6, 0])(
      "the sampler's log-probabilities equal the scorer's at temperature %s",
      async (temperature) => {
        const { engine, model } = await load(backend(), fixture('qwen3'));
        const sampling = { temperature, support: model.support, stopIds: [] };
        const replies = await engine.sample(engine.base, requests, sampling);
        expect(replies.map(({ ids }) => ids.length)).toEqual(requests.map(({ maxTokens }) => maxTokens));
        const logprobs = await engine.score(engine.base, scored(requests, replies), sampling);
        // The decoding kernels split their sums, and so round differently.
        const sampled = replies.flatMap((reply) => reply.logprobs);
        if (backend().gpu?.decoding) expectClose(sampled, logprobs.flat(), 2e-5);
        else expect(sampled).toEqual(logprobs.flat());
      },
    );

    test(
      'a reply depends on its key, and not on the batch or the size of the cache',
      { tags: ['full'] },
      async () => {
        const { engine } = await load(backend(), fixture('llama'));
        const sampling = { ...engine.plain, stopIds: [] };
        const together = await engine.sample(engine.base, requests, sampling);
        expect(await engine.sample(engine.base, [requests[7]], sampling)).toEqual([together[7]]);
        engine.budget = { passTokens: 7, cacheSlots: 30 };
        expect(await engine.sample(engine.base, requests, sampling)).toEqual(together);
        expect(together[5].ids).not.toEqual(together[7].ids.slice(0, 6));
      },
    );

    test(
      'tokens are drawn as often as their probability says, across chunks of the vocabulary',
      { tags: ['full'] },
      async () => {
        const config = { ...TRIAL_CONFIGS.Qwen3, vocabulary: 17_000, width: 8, layers: 1, tiedHead: false };
        const tensors = randomTensors(config, ['draws'], 0.1);
        // A few tokens, at the edges of chunks, get logits of both signs that dwarf the rest.
        const loud = [0, 1, 8191, 8192, 8193, 16_383, 16_384, 16_999];
        const head = tensors.get('lm_head.weight')!.data;
        loud.forEach((id, index) => head.fill((index % 2 ? 1 : -1) * (3 + 0.05 * index), 8 * id, 8 * id + 1));
        tensors.get('model.embed_tokens.weight')!.data[8 * 3] = 50;
        const engine = await Engine.load(backend(), config, sourceOf(tensors));

        const draws = 1500;
        const asked = range(draws).map((index) => ({ prompt: [1, 2, 2, 3], maxTokens: 1, key: [index] }));
        const replies = await engine.sample(engine.base, asked, { ...engine.plain, stopIds: [] });
        const chances = (
          await engine.score(
            engine.base,
            loud.map((id) => ({ ids: [1, 2, 2, 3, id], targets: [4] })),
          )
        )
          .flat()
          .map(Math.exp);
        expect(sum(chances)).toBeGreaterThan(0.4);
        const shares = loud.map((id) => replies.filter(({ ids }) => ids[0] === id).length / draws);
        expectClose(shares, chances, 0.035);
      },
    );

    test(
      'greedy picks the likeliest token, and entropy is that of the whole distribution',
      { tags: ['full'] },
      async () => {
        const { engine } = await load(backend(), fixture('qwen2'));
        const all = range(301).map((id) => ({ ids: [...prompts[1], id], targets: [5] }));
        const logprobs = (await engine.score(engine.base, all)).flat();
        const [reply] = await engine.sample(engine.base, [requests[1]], {
          temperature: 0,
          support: 301,
          stopIds: [],
        });
        expect(reply.ids[0]).toBe(logprobs.indexOf(Math.max(...logprobs)));
        expect(reply.entropies[0]).toBeCloseTo(
          -sum(logprobs.map((logprob) => Math.exp(logprob) * logprob)),
          4,
        );
      },
    );

    test('rows beyond the tokenizer are never sampled, and the scorer has the same support', async () => {
      const { engine, model } = await load(backend(), fixture('qwen3'));
      expect([model.support, model.config.vocabulary]).toEqual([290, 301]);
      const sampling = { temperature: 4, support: model.support, stopIds: [] };
      const asked = range(60).map((index) => ({ prompt: prompts[1], maxTokens: 10, key: [index] }));
      const ids = (await engine.sample(engine.base, asked, sampling)).flatMap((reply) => reply.ids);
      expect(Math.max(...ids)).toBeLessThan(290);
      expect(Math.max(...ids)).toBeGreaterThan(280);
      const all = range(290).map((id) => ({ ids: [...prompts[1], id], targets: [5] }));
      expect(sum((await engine.score(engine.base, all, sampling)).flat().map(Math.exp))).toBeCloseTo(1, 5);
    });

    test('either of two stop ids ends a reply, and the stop token is kept', async () => {
      const { engine } = await load(backend(), fixture('llama'));
      const asked = [requests[10], requests[11]];
      const free = await engine.sample(engine.base, asked, { ...engine.plain, stopIds: [] });
      const stopped = await engine.sample(engine.base, asked, {
        ...engine.plain,
        stopIds: [free[0].ids[2], free[1].ids[4]],
      });
      expect(stopped.map(({ ids }) => ids)).toEqual([free[0].ids.slice(0, 3), free[1].ids.slice(0, 5)]);
      expect([...free, ...stopped].map(({ stopReason }) => stopReason)).toEqual([
        'length',
        'length',
        'stop',
        'stop',
      ]);
    });

    test('a reply stops at the end of the context, and a prompt past it is refused', async () => {
      const { engine } = await load(backend(), fixture('llama'));
      const ask = (length: number) =>
        engine.sample(engine.base, [{ prompt: new Array(length).fill(3), maxTokens: 9, key: [] }], {
          ...engine.plain,
          stopIds: [],
        });
      expect((await ask(510))[0].ids).toHaveLength(2);
      await expect(ask(512)).rejects.toThrow("512 tokens do not fit the model's context");
      await expect(engine.score(engine.base, [wholeSequence([1, 301])])).rejects.toThrow(
        'id 301 at index 1 is outside',
      );
    });
  },
  EVERY_VARIANT,
  ['wasm', 'webgpu'],
);
