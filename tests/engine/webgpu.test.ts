import { expect, test } from 'vitest';
import { detectRaces } from 'wgsl_reflect/wgsl_reflect.module.js';
import { createMatrix } from '../../src/engine/backend';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { matrixOver } from '../../src/engine/matrix';
import { matmul } from '../../src/engine/webgpu/kernels/matmul';
import { shaderSource, writeUniforms } from '../../src/engine/webgpu/shader';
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
