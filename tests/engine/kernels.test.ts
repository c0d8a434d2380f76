import { expect, test } from 'vitest';
import { createMatrix, TOKEN, TOKEN_WIDTH, type Backend } from '../../src/engine/backend';
import { sliceColumns, sliceRows } from '../../src/engine/matrix';
import { ropeTable } from '../../src/engine/rope';
import { toFloat32 } from '../../src/engine/tensors';
import { TRIAL_CONFIGS } from '../../src/engine/trial';
import { Random } from '../../src/trace/random';
import { range, sum } from '../../src/trace/statistics';
import { EVERY_VARIANT, FOR_HARDWARE, onBackends } from '../support/backends';
import { expectClose } from '../support/fixtures';

const CANARY = 12_345;

function filled(backend: Backend, rows: number, cols: number, value: (at: number) => number) {
  const matrix = createMatrix(backend, rows, cols);
  const data = new Float32Array(rows * cols).map((_, at) => value(at));
  backend.write(matrix, data);
  return { matrix, at: (row: number, column: number) => data[row * cols + column] };
}

onBackends(
  (backend) => {
    test.each(['NT', 'NN', 'TN'] as const)(
      '%s products are right at ragged sizes, and write nowhere else',
      async (form) => {
        const random = new Random([form]);
        for (const tokens of [1, 3, 5, 33, 67, 259]) {
          const [cols, inner] = [8 * random.integer(1, 10), 8 * random.integer(1, 36)];
          const [rows, depth] = form === 'TN' ? [inner, tokens] : [tokens, inner];
          const a = filled(backend(), tokens, inner, () => random.normal());
          const b = filled(backend(), form === 'NT' ? cols : depth, form === 'NT' ? depth : cols, () =>
            random.normal(),
          );
          const frame = filled(backend(), rows + 2, cols + 16, () => CANARY).matrix;
          const out = sliceColumns(sliceRows(frame, 1, rows), 8, cols);
          backend().matmul({ out, a: a.matrix, b: b.matrix, form });
          backend().matmul({ out, a: a.matrix, b: b.matrix, form, scale: 0.5, accumulate: true });

          const term = (i: number, j: number, k: number) =>
            (form === 'TN' ? a.at(k, i) : a.at(i, k)) * (form === 'NT' ? b.at(j, k) : b.at(k, j));
          const expected = range(frame.rows * frame.cols).map((at) => {
            const [i, j] = [Math.floor(at / frame.cols) - 1, (at % frame.cols) - 8];
            return i < 0 || i >= rows || j < 0 || j >= cols
              ? CANARY
              : 1.5 * sum(range(depth).map((k) => term(i, j, k)));
          });
          expectClose(await backend().read(frame), expected, 2e-4);
        }
      },
    );

    test.each([1, 6, 35])(
      'a projection of %i rows adds its bias, updates and residual, and then gates',
      async (rows) => {
        const random = new Random([rows]);
        const any = (height: number, cols: number) =>
          filled(backend(), height, cols, () => 0.3 * random.normal());
        const [depth, cols] = [136, 80];
        const [x, weight, bias, residual, low] = [
          any(rows, depth),
          any(cols, depth),
          any(1, cols),
          any(rows, cols),
          any(rows, 24),
        ];
        // The middle columns have no update, and the other two differ in rank.
        const bank = any(1, 24 * 8 + 32 * 16);
        const updates = [
          { b: { ...bank.matrix, rows: 24, cols: 8, stride: 8 }, scale: 2, firstRank: 0, firstColumn: 0 },
          {
            b: { ...bank.matrix, offset: 192, rows: 32, cols: 16, stride: 16 },
            scale: 0.3,
            firstRank: 8,
            firstColumn: 48,
          },
        ];
        const [out, gated] = [cols, cols / 2].map(
          (width) => filled(backend(), rows + 1, width, () => CANARY).matrix,
        );
        backend().project({
          ...{
            out: sliceRows(out, 0, rows),
            gated: sliceRows(gated, 0, rows),
            x: x.matrix,
            weight: weight.matrix,
          },
          ...{ bias: bias.matrix, residual: residual.matrix, lora: { low: low.matrix, updates } },
        });

        function value(i: number, j: number) {
          const updated = updates.flatMap(({ b, scale, firstRank, firstColumn }) =>
            j < firstColumn || j >= firstColumn + b.rows
              ? []
              : range(b.cols).map(
                  (r) =>
                    scale * low.at(i, firstRank + r) * bank.at(0, b.offset + (j - firstColumn) * b.cols + r),
                ),
          );
          return sum([
            ...range(depth).map((k) => x.at(i, k) * weight.at(j, k)),
            ...updated,
            bias.at(0, j),
            residual.at(i, j),
          ]);
        }
        const table = (width: number, cell: typeof value) =>
          range(rows + 1).flatMap((i) => range(width).map((j) => (i === rows ? CANARY : cell(i, j))));
        expectClose(await backend().read(out), table(cols, value), 2e-5);
        const swiglu = (i: number, j: number) =>
          (value(i, j) / (1 + Math.exp(-value(i, j)))) * value(i, 40 + j);
        expectClose(await backend().read(gated), table(40, swiglu), 5e-5);
      },
    );

    test.each(['f16', 'bf16'] as const)('every normal %s value widens exactly', async (dtype) => {
      const all = Uint16Array.from(range(2 ** 16));
      const exact = toFloat32(new Uint8Array(all.buffer), dtype);
      const bits = all.map((value) =>
        Number.isFinite(exact[value]) && Math.abs(exact[value]) > 2 ** -15 ? value : 0,
      );
      const [packed, out] = [createMatrix(backend(), 256, 256, dtype), createMatrix(backend(), 256, 256)];
      backend().write(packed, bits);
      backend().combine(out, packed, 0, 1);
      const found = await backend().read(out);
      expect(range(2 ** 16).filter((at) => found[at] !== exact[bits[at]])).toEqual([]);
      expect(exact[dtype === 'f16' ? 0xc248 : 0xc049]).toBe(-3.140625);
    });

    test('RoPE is right at a position past 30,000', async () => {
      const position = 31_007;
      const shape = { queryHeads: 1, kvHeads: 1, headSize: 8, headWidth: 8 };
      const [rope, tokens] = [
        createMatrix(backend(), position + 1, 8),
        createMatrix(backend(), 1, TOKEN_WIDTH, 'u32'),
      ];
      backend().write(rope, ropeTable({ ...TRIAL_CONFIGS.Qwen3, ...shape }, position + 1, 8));
      backend().write(tokens, new Uint32Array(TOKEN_WIDTH).with(TOKEN.position, position));
      const qkv = filled(backend(), 1, 24, (at) => (at < 4 ? 1 : 0)).matrix;
      const [queries, cache] = [createMatrix(backend(), 1, 8), createMatrix(backend(), 2, 8)];
      backend().prepareHeads(queries, cache, { ...shape, qkv, tokens, rope, epsilon: 0 });
      const angles = [1, 0.1, 0.01, 0.001].map((frequency) => position * frequency);
      expectClose(await backend().read(queries), [...angles.map(Math.cos), ...angles.map(Math.sin)], 3e-4);
    });

    test('SwiGLU and its gradient stay finite on huge inputs', async () => {
      const gates = [-1e4, -90, -1, 0, 1, 20, 90, 1e4];
      const x = filled(backend(), 1, 16, (at) => gates[at] ?? 1).matrix;
      const weight = filled(backend(), 16, 16, (at) => Number(at % 17 === 0)).matrix;
      const [gateUp, out] = [createMatrix(backend(), 1, 16), createMatrix(backend(), 1, 8)];
      backend().project({ out: gateUp, x, weight, gated: out });
      const silu = gates.map((gate) => gate / (1 + Math.exp(-gate)));
      expectClose(await backend().read(out), silu, 1e-5);
      backend().swigluBackward(gateUp, filled(backend(), 1, 8, () => 1).matrix);
      expectClose(await backend().read(gateUp), [0, 0, 0.072329, 0.5, 0.927671, 1, 1, 1, ...silu], 1e-5);
    });

    test('a launch of more than 65,535 workgroups reaches its last item', async () => {
      const [rows, cols] = [4100, 4096];
      const out = createMatrix(backend(), rows, cols);
      backend().combine(out, { ...filled(backend(), 1, cols, () => 1).matrix, rows, stride: 0 }, 1, 1);
      expect((await backend().read(out)).every((value) => value === 1)).toBe(true);
      backend().release(out.storage);
    });
  },
  [...new Set([...EVERY_VARIANT, ...FOR_HARDWARE])],
  ['wasm', 'wasm, two threads', 'wasm, wide tiles', 'webgpu'],
);
