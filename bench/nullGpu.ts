/** Dawn's null backend checks every command and computes nothing. What is left is the host's own work, and the counts. */
import { create } from 'webgpu';
import { SOFTMAX, SOFTMAX_WIDTH } from '../src/engine/backend';
import type { TensorSource } from '../src/engine/tensors';

/** It holds 512 MB in all, and a model's weights are never read, so they get no more room than this. */
const MOST_BYTES = 2 ** 20;

/** Dawn crashes if this is collected while a device lives. */
let gpu: GPU | undefined;

export const ZERO_WEIGHTS: TensorSource = {
  check: () => 'bf16',
  read: async (_name, _first, count) => new Uint8Array(2 * count),
};

function replace<Owner, Name extends keyof Owner>(owner: Owner, name: Name, value: Owner[Name]): void {
  Object.defineProperty(owner, name, { value, configurable: true });
}

/** Whatever is read back looks like a softmax, so that the engine finds nothing wrong. `alter` may watch the device. */
export async function nullAdapter(
  alter?: (device: GPUDevice) => void,
  mostBytes = MOST_BYTES,
): Promise<GPUAdapter> {
  gpu ??= create(['backend=null']);
  const adapter = (await gpu.requestAdapter())!;
  const requestDevice = adapter.requestDevice.bind(adapter);
  replace(adapter, 'requestDevice', async (wanted) => {
    const device = await requestDevice(wanted);
    const { queue } = device;
    const [createBuffer, writeBuffer] = [device.createBuffer.bind(device), queue.writeBuffer.bind(queue)];
    replace(device, 'createBuffer', ({ size, usage }) => {
      const buffer = createBuffer({ size: Math.min(size, mostBytes), usage });
      replace(buffer, 'getMappedRange', (_offset, bytes) => {
        const values = new Float32Array(bytes! / 4);
        for (let at = SOFTMAX.sum; at < values.length; at += SOFTMAX_WIDTH) values[at] = 1;
        return values.buffer;
      });
      return buffer;
    });
    replace(queue, 'writeBuffer', (buffer, offset, data, from, bytes) =>
      offset + bytes! > mostBytes ? undefined : writeBuffer(buffer, offset, data, from, bytes),
    );
    replace(device, 'queue', queue);
    alter?.(device);
    return device;
  });
  return adapter;
}
