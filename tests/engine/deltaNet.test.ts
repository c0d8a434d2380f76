import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crossEntropy } from '../../src/engine/crossEntropy';
import type { Engine } from '../../src/engine/engine';
import { wholeSequence } from '../../src/engine/scorer';
import { disagreement } from '../../src/engine/trial';
import { loadAdapter } from '../../src/models/adapter';
import { openSafetensors, readTensors } from '../../src/models/safetensors';
import { diskFile, diskFolder } from '../../src/node/files';
import { range } from '../../src/trace/statistics';
import { FOR_HARDWARE, IS_THOROUGH, onBackends, useBackend } from '../support/backends';
import { expectClose, expectedOf, fixture, gradientsOf, load } from '../support/fixtures';

const expected = expectedOf('qwen3_5');
const free = (engine: Engine) => ({ ...engine.plain, stopIds: [] });

async function open(backend) {
  const { engine, model } = await load(backend, fixture('qwen3_5'));
  return {
    engine,
    weights: await engine.withAdapter(
      await loadAdapter(diskFolder(fixture('qwen3_5', 'adapter')), model.config),
    ),
  };
}

onBackends(
  (backend) => {
    test.each([1024, 23])(
      'Qwen3.5 scores as transformers does, in passes of %i tokens',
      async (passTokens) => {
        const { engine, weights } = await open(backend());
        engine.budget = { ...engine.budget, passTokens };
        const found = await engine.score(weights, expected.ids.map(wholeSequence));
        expectClose(found.flat(), expected.logprobs.lora.flat(), 1e-4);
      },
    );

    test.each([false, true])(
      "its LoRA gradient is PyTorch's, through shared prefixes, with recomputation %s",
      async (recompute) => {
        const { engine, weights } = await open(backend());
        engine.budget = { ...engine.budget, recompute };
        const logprobs = [];
        await engine.forwardBackward(weights, expected.ids.map(wholeSequence), (found, index) => {
          logprobs[index] = found;
          return { value: 0, gradient: expected.weights[index] };
        });
        const { tokens, computed } = engine.meter.take().train;
        expect(computed).toBeLessThan(tokens - 200);

        const file = await openSafetensors(await diskFile(fixture('qwen3_5', 'gradients-lora.safetensors')));
        const pytorch = { logprobs: expected.logprobs.lora, gradients: await readTensors(file.tensors) };
        const gradients = await gradientsOf(backend(), weights);
        expect([...gradients.keys()].sort()).toEqual([...pytorch.gradients.keys()].sort());
        const gap = disagreement({ logprobs, gradients }, pytorch);
        expect(Math.max(gap.logprob, gap.gradient), gap.tensor).toBeLessThan(1e-4);
      },
    );

    test.each([2, 3, 9])(
      "with %i states, its sampler's log-probabilities equal its scorer's",
      async (states) => {
        const { engine, weights } = await open(backend());
        engine.budget = { ...engine.budget, states };
        const requests = [9, 9, 4, 9, 1].map((length, index) => ({
          prompt: range(length),
          maxTokens: 6 + index,
          key: [index],
        }));
        const replies = await engine.sample(weights, requests, free(engine));
        const sequences = replies.map(({ ids }, index) => ({
          ids: [...requests[index].prompt, ...ids],
          targets: ids.map((_, at) => requests[index].prompt.length + at),
        }));
        expect(await engine.score(weights, sequences)).toEqual(replies.map(({ logprobs }) => logprobs));
      },
    );
  },
  ['wasm', 'wasm, two threads', 'webgpu', ...(IS_THOROUGH ? FOR_HARDWARE.slice(0, 1) : [])],
  ['wasm'],
);

const wasm = useBackend();

/** Sequences made of a few runs of a few ids, so that they share openings of every length. */
const forest = fc.array(
  fc
    .array(fc.tuple(fc.integer({ min: 0, max: 2 }), fc.constantFrom(1, 2, 5)), { minLength: 1, maxLength: 4 })
    .map((runs) => [...runs.flatMap(([id, count]) => range(count).map((at) => id + 3 * at)), 7]),
  { minLength: 2, maxLength: 9 },
);

test('however few states there are, and whatever came before, no bit of a result changes', async () => {
  const [plain, keeping] = [await open(wasm()), await open(wasm())];
  const call = fc.record({
    all: forest,
    verb: fc.constantFrom('sample', 'sample', 'score', 'train'),
    isBase: fc.boolean(),
  });
  const budget = fc.record({
    passTokens: fc.integer({ min: 1, max: 40 }),
    cacheSlots: fc.integer({ min: 1, max: 200 }),
    states: fc.integer({ min: 2, max: 7 }),
  });
  await fc.assert(
    fc.asyncProperty(budget, fc.array(call, { minLength: 2, maxLength: 5 }), (chosen, calls) => {
      keeping.engine.budget = chosen;
      return keeping.engine.remembering(async () => {
        for (const { all, verb, isBase } of calls) {
          const sequences = all.map(wholeSequence);
          const requests = all.map((prompt, index) => ({ prompt, maxTokens: 1 + index, key: [index % 3] }));
          if (verb === 'train')
            await keeping.engine.forwardBackward(keeping.weights, sequences, crossEntropy(sequences));
          const ask = ({ engine, weights }, from: number, to?: number) =>
            verb === 'sample'
              ? engine.sample(isBase ? engine.base : weights, requests.slice(from, to), free(engine))
              : engine.score(isBase ? engine.base : weights, sequences.slice(from, to));
          const alone = [];
          for (const index of all.keys()) alone.push(...(await ask(plain, index, index + 1)));
          expect(await ask(keeping, 0)).toEqual(alone);
        }
      });
    }),
    { numRuns: 40 },
  );
});

test('the gradient of any forest is the sum of those of its sequences', async () => {
  await fc.assert(
    fc.asyncProperty(forest, async (all) => {
      const sequences = all.map((ids) => wholeSequence([...range(4), ...ids]));
      const outcomes = [];
      for (const calls of [[sequences], sequences.map((each) => [each])]) {
        const { engine, weights } = await open(wasm());
        for (const call of calls) await engine.forwardBackward(weights, call, crossEntropy(sequences));
        outcomes.push({ logprobs: [], gradients: await gradientsOf(wasm(), weights) });
      }
      expect(disagreement(outcomes[0], outcomes[1]).gradient).toBeLessThan(1e-4);
    }),
    { numRuns: 6 },
  );
});

test('a group reads its prompt once, a later turn only what is new, and a second fork starts where the first did', async () => {
  const { engine, weights } = await open(wasm());
  async function sample(prompt: number[], count: number) {
    const replies = await engine.sample(
      weights,
      range(count).map((key) => ({ prompt, maxTokens: 3, key: [key] })),
      free(engine),
    );
    return { ids: [...prompt, ...replies[0].ids], computed: engine.meter.take().sample.computed };
  }
  await engine.remembering(async () => {
    const first = await sample(range(50), 4);
    expect(first.computed).toBe(50 + 4 * 2);
    expect((await sample([...first.ids, 1, 2], 1)).computed).toBe(1 + 2 + 2);
    expect((await sample([...range(30), 99], 1)).computed).toBe(30 + 1 + 2);
    expect((await sample([...range(30), 98], 1)).computed).toBe(1 + 2);
  });
});
