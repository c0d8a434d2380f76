import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMatrix } from '../../src/engine/backend';
import { crossEntropy } from '../../src/engine/crossEntropy';
import { Engine } from '../../src/engine/engine';
import { FORMATS, packBlocks, unpackBlocks } from '../../src/engine/formats';
import { floatToHalf, halfToFloat } from '../../src/engine/formats/half';
import { wholeSequence } from '../../src/engine/scorer';
import { toFloat32 } from '../../src/engine/tensors';
import { createTrial, disagreement, samplingGap } from '../../src/engine/trial';
import { storedBytes } from '../../src/engine/weights';
import { openSafetensors } from '../../src/models/safetensors';
import { diskFile } from '../../src/node/files';
import { range } from '../../src/trace/statistics';
import { FOR_HARDWARE, IS_THOROUGH, onBackends } from '../support/backends';
import { expectClose, expectedOf, fixture, gradientsOf, load } from '../support/fixtures';

const { tensors } = await openSafetensors(await diskFile(fixture('quantised', 'blocks.safetensors')));
const bytesOf = (name: string) =>
  tensors.get(name).file.read(tensors.get(name).offset, tensors.get(name).bytes);
/** Adding 0 makes −0 and 0 alike. */
const plain = (values) => [...values].map((value) => value + 0);
const floatsOf = async (name: string) => plain(toFloat32(await bytesOf(name), 'f32'));
const TYPES = Object.keys(FORMATS);

test.each(TYPES)('%s unpacks exactly as the gguf package does', async (type) => {
  expect(plain(unpackBlocks(type, await bytesOf(`${type} blocks`)))).toEqual(
    await floatsOf(`${type} values`),
  );
});

test.each(['Q8_0', 'Q4_0'])('and %s packs exactly as it does', async (type) => {
  expect([...packBlocks(type, toFloat32(await bytesOf('floats'), 'f32'))]).toEqual([
    ...(await bytesOf(`${type} of floats`)),
  ]);
});

test('a number becomes the nearest f16', () => {
  for (const bits of range(0x7c00))
    if (floatToHalf(halfToFloat(bits)) !== bits) expect.unreachable(String(bits));
  fc.assert(
    fc.property(fc.float({ min: 0, max: 65_000, noNaN: true }), (value) => {
      const gapAt = (bits: number) => Math.abs(halfToFloat(Math.max(0, bits)) - value);
      const bits = floatToHalf(value);
      expect(gapAt(bits)).toBeLessThanOrEqual(Math.min(gapAt(bits - 1), gapAt(bits + 1)));
    }),
  );
});

onBackends(
  (backend) => {
    test.each(TYPES)('%s widens exactly in a lookup, and in products forward and backward', async (type) => {
      const filled = (rows: number, cols: number, data, dtype = undefined) => {
        const matrix = createMatrix(backend(), rows, cols, dtype);
        backend().write(matrix, data);
        return matrix;
      };
      const identity = (side: number) =>
        filled(
          side,
          side,
          new Float32Array(side * side).map((_, at) => Number(at % (side + 1) === 0)),
        );
      const [b, values] = [
        filled(8, 512, await bytesOf(`${type} blocks`), type),
        await floatsOf(`${type} values`),
      ];
      const [rows, turned] = [createMatrix(backend(), 8, 512), createMatrix(backend(), 512, 8)];
      backend().gatherRows(rows, b, filled(8, 1, Uint32Array.from(range(8)), 'u32'), 0);
      expect(plain(await backend().read(rows))).toEqual(values);
      backend().clear(rows);
      backend().matmul({ out: rows, a: identity(8), b, form: 'NN' });
      expect(plain(await backend().read(rows))).toEqual(values);
      backend().matmul({ out: turned, a: identity(512), b, form: 'NT' });
      expect(plain(await backend().read(turned))).toEqual(
        range(4096).map((at) => values[(at % 8) * 512 + (at >> 3)]),
      );
    });

    test.each(['llama', 'qwen3_5'])(
      'a Q4_K_M %s stays packed, and scores as transformers does on that file',
      async (name) => {
        const { ids, logprobs } = expectedOf('quantised')[name];
        const before = backend().usage.bytes;
        const { engine, model } = await load(backend(), fixture('quantised', `${name}.gguf`));
        expect(backend().usage.bytes - before).toBe(storedBytes(model.config, model.weights));
        expect(backend().usage.bytes - before).toBeLessThan(
          1.05 * (await diskFile(fixture('quantised', `${name}.gguf`))).size,
        );
        expectClose((await engine.score(engine.base, [wholeSequence(ids)]))[0], logprobs, 1e-4);
      },
    );

    test.each(IS_THOROUGH ? ['llama', 'qwen3_5'] : ['qwen3_5'])(
      "an adapter's gradient on that %s is the one on its unpacked weights",
      async (name) => {
        const { engine: packed, model } = await load(backend(), fixture('quantised', `${name}.gguf`));
        const unpacked = await Engine.load(backend(), model.config, { ...model.weights, packed: undefined });
        const { adapter, ids } = createTrial(model.config, 'lora', 1, [9, 6]);
        const [batch, outcomes] = [ids.map(wholeSequence), []];
        for (const engine of [packed, unpacked]) {
          const weights = await engine.withAdapter(adapter);
          await engine.forwardBackward(weights, batch, crossEntropy(batch));
          outcomes.push({
            logprobs: await engine.score(weights, batch),
            gradients: await gradientsOf(backend(), weights),
          });
          if (engine === packed) expect(await samplingGap(engine, weights, 2, 3)).toBeLessThan(1e-4);
        }
        const gap = disagreement(outcomes[0], outcomes[1]);
        expect(Math.max(gap.logprob, gap.gradient), gap.tensor).toBeLessThan(1e-4);
      },
    );
  },
  [
    'wasm',
    'wasm, plain SIMD, one thread',
    'wasm, two threads',
    'webgpu',
    ...(IS_THOROUGH ? FOR_HARDWARE.slice(0, 1) : []),
  ],
  ['wasm'],
);
