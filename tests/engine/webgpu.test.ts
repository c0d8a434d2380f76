import { expect, test } from 'vitest';
import { createMatrix } from '../../src/engine/backend';
import { matrixOver } from '../../src/engine/matrix';
import { createWebGpuBackend } from '../../src/engine/webgpu/backend';
import { matmul } from '../../src/engine/webgpu/kernels/matmul/launch';
import { split } from '../../src/engine/webgpu/shader';
import { PLAIN } from '../../src/engine/webgpu/variants';
import { alteredAdapter, BACKENDS, requestAdapter } from '../support/backends';

test('a matrix past the binding limit is refused before it is allocated', async () => {
  const backend = await BACKENDS.webgpu();
  expect(() => createMatrix(backend, 8200, 4096)).toThrow("129 MiB is past WebGPU's limit of 128 MiB");
  backend.dispose();
});

test('a lost device is an error, and never a result of zeros', async () => {
  const backend = await BACKENDS.webgpu();
  const matrix = createMatrix(backend, 8, 8);
  backend.dispose();
  await expect(backend.read(matrix)).rejects.toThrow('the GPU device was lost');
});

test('so is a command that WebGPU refuses', async () => {
  const backend = await BACKENDS.webgpu();
  const matrix = createMatrix(backend, 8, 8);
  backend.combine(matrix, matrix, 1, 1);
  await expect(backend.read(matrix)).rejects.toThrow('WebGPU refused a command');
  backend.dispose();
});

test('a launch too long for one submit is cut into parts that cover each item once', () => {
  const square = matrixOver({ bytes: 0 }, 1000, 1000);
  const [launch] = matmul({ out: square, a: square, b: square, form: 'NN' }, PLAIN);
  expect(split(launch, 2e9)).toEqual([launch]);
  expect(split(launch, 4e8).map(({ firstItem, items }) => [firstItem, items])).toEqual([
    [0, 5208],
    [5208, 5208],
    [10_416, 5209],
  ]);
});

test('and its result is whole', async () => {
  const backend = await BACKENDS.webgpu();
  // 1.3 billion multiply-adds, which is past the budget of a device's first submit.
  const [out, ones] = [createMatrix(backend, 1104, 1104), createMatrix(backend, 1104, 1104)];
  backend.write(ones, new Float32Array(1104 * 1104).fill(1));
  backend.matmul({ out, a: ones, b: ones, form: 'NN', accumulate: true });
  expect(new Set(await backend.read(out))).toEqual(new Set([1104]));
  backend.dispose();
});

test('raised limits are used where they are offered', async () => {
  const adapter = await requestAdapter();
  const backend = await createWebGpuBackend(adapter, { variants: PLAIN });
  expect(backend.maxStorageBytes).toBe(Math.min(2 ** 30, adapter.limits.maxStorageBufferBindingSize));
  backend.dispose();
});

test('repeated work sees what has been written since, and is recorded anew once a buffer has gone', async () => {
  const backend = await BACKENDS.webgpu();
  const [total, x] = [createMatrix(backend, 1, 4), createMatrix(backend, 1, 4)];
  let launches = 0;
  for (const value of [1, 10, 100, 1000]) {
    if (value === 1000) backend.release(backend.allocate(16));
    backend.write(x, new Float32Array(4).fill(value));
    backend.gpu.repeating(total, 'add', () => (launches++, backend.combine(total, x, 1, 1)));
  }
  expect([(await backend.read(total))[0], launches]).toEqual([1111, 2]);
  backend.dispose();
});

test('a profile counts the dispatches of each kernel, and times them', async () => {
  const backend = await BACKENDS.webgpu();
  const [out, x] = [createMatrix(backend, 256, 256), createMatrix(backend, 256, 256)];
  const times = await backend.gpu.profile(() => {
    for (let count = 0; count < 3; count++) backend.combine(out, x, 1, 1);
    backend.clear(out);
    return backend.read(out);
  });
  expect(Object.fromEntries(times.map(({ kernel, dispatches }) => [kernel, dispatches]))).toEqual({
    combine: 3,
    clear: 1,
  });
  expect(times[0].ms).toBeGreaterThan(0);
  backend.dispose();
});

test('with nudges, a device that finishes a read-back only at a later submit is not waited for', async () => {
  let wake;
  const adapter = await alteredAdapter((device, wrap) => {
    const { queue } = device;
    Object.defineProperty(device, 'queue', {
      value: wrap(queue, 'submit', (submit, work) => (wake?.(), submit(work))),
    });
    wrap(device, 'createBuffer', (create, wanted) =>
      wrap(create(wanted), 'mapAsync', (map, ...operands) =>
        map(...operands).then(() => new Promise((resolve) => (wake = resolve))),
      ),
    );
  });
  const backend = await createWebGpuBackend(adapter, { variants: PLAIN, nudges: true });
  expect([...(await backend.read(createMatrix(backend, 1, 4)))]).toEqual([0, 0, 0, 0]);
  backend.dispose();
});
