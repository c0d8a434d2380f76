/** @module-tag full */
import { expect, test } from 'vitest';
import { crossEntropy } from '../../src/engine/crossEntropy';
import { Engine } from '../../src/engine/engine';
import { wholeSequence } from '../../src/engine/scorer';
import { sourceOf } from '../../src/engine/tensors';
import { createTrial, disagreement, TRIAL_CONFIGS } from '../../src/engine/trial';
import { randomTensors } from '../../src/engine/weights';
import { range, sum } from '../../src/trace/statistics';
import { FOR_HARDWARE, IS_THOROUGH, onBackends } from '../support/backends';
import { expectClose, gradientsOf } from '../support/fixtures';

// Qwen's vocabulary, at a width that makes the embedding 139 MiB: more than WebGPU's default binding.
const [VOCABULARY, WIDTH] = [151_936, 240];
const LAST = VOCABULARY - 1;
const config = { ...TRIAL_CONFIGS.Qwen3, vocabulary: VOCABULARY, width: WIDTH, layers: 1 };
const ids = [LAST, 0, 65_536, 8191, 147_456, LAST];

// With these two at zero the layer adds nothing, so the right answer takes a few lines of arithmetic.
const tensors = randomTensors(config, ['large'], 0.02);
for (const name of ['self_attn.o_proj', 'mlp.down_proj'])
  tensors.get(`model.layers.0.${name}.weight`)!.data.fill(0);
const embedding = tensors.get('model.embed_tokens.weight')!.data;
const rowOf = (id: number) => embedding.subarray(id * WIDTH, (id + 1) * WIDTH);

const predictions = ids.slice(0, -1).map((id) => {
  const rms = Math.sqrt(rowOf(id).reduce((total, x) => total + x * x, 0) / WIDTH + 1e-6);
  const hidden = Array.from(rowOf(id), (x) => x / rms);
  const logits = range(VOCABULARY).map((other) =>
    rowOf(other).reduce((total, x, at) => total + x * hidden[at], 0),
  );
  const logSum = Math.log(sum(logits.map(Math.exp)));
  return { hidden, logprobs: logits.map((logit) => logit - logSum) };
});

onBackends(
  (backend) => {
    test('a 152k vocabulary scores, samples and trains at the default limits, to its last token', async () => {
      if (backend().name === 'webgpu') expect(backend().maxStorageBytes).toBeLessThan(embedding.byteLength);
      const engine = await Engine.load(backend(), config, sourceOf(tensors));
      const batch = [wholeSequence(ids)];
      const [logprobs] = await engine.score(engine.base, batch);
      expectClose(
        logprobs,
        predictions.map((each, at) => each.logprobs[ids[at + 1]]),
        1e-4,
      );

      // A token's own row gives it by far the largest logit.
      const request = { prompt: [LAST], maxTokens: 1, key: [] };
      for (const temperature of [0, 0.1]) {
        const [reply] = await engine.sample(engine.base, [request], {
          temperature,
          support: VOCABULARY,
          stopIds: [],
        });
        expect(reply.ids).toEqual([LAST]);
      }

      const weights = engine.fullCopy();
      await engine.forwardBackward(weights, batch, crossEntropy(batch));
      const gradient = (await gradientsOf(backend(), weights)).get('model.embed_tokens.weight')!.data;
      const unseen = LAST - 1;
      const expected = range(WIDTH).map(
        (at) => sum(predictions.map((each) => Math.exp(each.logprobs[unseen]) * each.hidden[at])) / 5,
      );
      expectClose(gradient.subarray(unseen * WIDTH, LAST * WIDTH), expected, 1e-3 * Math.max(...expected));
    });

    test('a frozen head of several chunks passes back what one that trains does, under masks and a temperature', async () => {
      const trial = createTrial({ ...TRIAL_CONFIGS.Llama, vocabulary: 17_000, layers: 1 }, 'full');
      const engine = await Engine.load(backend(), trial.config, sourceOf(trial.tensors));
      const batch = [
        {
          ids: [5, 16_999, 8192, 3, 9000],
          targets: [1, 2, 3, 4],
          allowed: [null, [8192, 16_500], null, null],
        },
      ];
      const gradients = [];
      for (const isFrozen of [false, true]) {
        const copy = engine.fullCopy();
        const weights = isFrozen ? { ...copy, head: engine.base.head } : copy;
        const loss = () => ({ value: 0, gradient: [1, -2, 0.5, 3] });
        await engine.forwardBackward(weights, batch, loss, { temperature: 0.7, support: 17_000 });
        const found = await gradientsOf(backend(), weights);
        found.delete('lm_head.weight');
        gradients.push({ logprobs: [], gradients: found });
      }
      const gap = disagreement(gradients[1], gradients[0]);
      expect(gap.gradient, gap.tensor).toBeLessThan(2e-5);
      expect(gradients[1].gradients.get('model.norm.weight').data.some(Boolean)).toBe(true);
    });
  },
  ['wasm', 'webgpu', ...(IS_THOROUGH ? FOR_HARDWARE.slice(0, 1) : [])],
);
