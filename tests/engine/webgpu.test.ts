import { expect, test } from 'vitest';
import { detectRaces } from 'wgsl_reflect/wgsl_reflect.module.js';
import { createMatrix } from '../../src/engine/backend';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { matrixOver } from '../../src/engine/matrix';
import { matmul } from '../../src/engine/webgpu/kernels/matmul';
import { shaderSource, split, writeUniforms } from '../../src/engine/webgpu/shader';
import { requestAdapter } from '../support/backends';

test('a matrix past the binding limit is refused before it is allocated', async () => {
  const backend = await createWebGpuBackend(await requestAdapter());
  expect(() => createMatrix(backend, 8200, 4096)).toThrow("129 MiB is past WebGPU's limit of 128 MiB");
  backend.dispose();
});

test('a lost device is an error, and never a result of zeros', async () => {
  const backend = await createWebGpuBackend(await requestAdapter());
  const matrix = createMatrix(backend, 8, 8);
  backend.dispose();
  await expect(backend.read(matrix)).rejects.toThrow('the GPU device was lost');
});

test('so is a command that WebGPU refuses', async () => {
  const backend = await createWebGpuBackend(await requestAdapter());
  const matrix = createMatrix(backend, 8, 8);
  backend.combine(matrix, matrix, 1, 1);
  await expect(backend.read(matrix)).rejects.toThrow('WebGPU refused a command');
  backend.dispose();
});

test('the workgroup product has no race, and would have one without either barrier', () => {
  const [out, a, b] = [
    [32, 8],
    [32, 20],
    [8, 20],
  ].map(([rows, cols]) => matrixOver({ bytes: 0 }, rows, cols));
  const launch = matmul({ out, a, b, form: 'NT' }, 'workgroup');
  const uniform = new Uint32Array(64);
  writeUniforms(launch, uniform, new Float32Array(uniform.buffer), 0);
  const racesIn = (source: string) => {
    const [bufferOut, bufferA, bufferB] = [out, a, b].map(({ rows, cols }) => new Float32Array(rows * cols));
    const { races, errors } = detectRaces(source, 'main', [1, 1, 1], {
      0: { 0: { uniform }, 1: bufferOut, 2: bufferA, 3: bufferB },
    });
    expect(errors).toEqual([]);
    return races.length;
  };
  const BARRIER = 'workgroupBarrier();';
  const [before, between, after] = shaderSource(launch).split(BARRIER);
  expect(racesIn(shaderSource(launch))).toBe(0);
  expect(racesIn(before + between + BARRIER + after)).toBeGreaterThan(0);
  expect(racesIn(before + BARRIER + between + after)).toBeGreaterThan(0);
});

test('a launch too long for one submit is cut into parts that cover each item once', () => {
  const square = matrixOver({ bytes: 0 }, 1000, 1000);
  const launch = matmul({ out: square, a: square, b: square, form: 'NN' }, 'registers');
  expect(split(launch, 2e9)).toMatchObject([{ firstItem: 0, items: 15_625 }]);
  expect(split(launch, 4e8).map(({ firstItem, items }) => [firstItem, items])).toEqual([
    [0, 6250],
    [6250, 6250],
    [12_500, 3125],
  ]);
});

test('and its result is whole', async () => {
  const backend = await createWebGpuBackend(await requestAdapter());
  // 1.3 billion multiply-adds, which is past the budget of a device's first submit.
  const [out, ones] = [createMatrix(backend, 1104, 1104), createMatrix(backend, 1104, 1104)];
  backend.write(ones, new Float32Array(1104 * 1104).fill(1));
  backend.matmul({ out, a: ones, b: ones, form: 'NN', accumulate: true });
  expect(new Set(await backend.read(out))).toEqual(new Set([1104]));
  backend.dispose();
});
