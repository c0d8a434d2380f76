import * as tf from '@tensorflow/tfjs';
import type { Outcome, Trial } from '../trial';
import { Twin } from './twin';

/** Puts the twin on WebGPU where TensorFlow.js can use it, and otherwise on plain JavaScript. Returns which. */
export async function startTwin(tryWebGpu: boolean): Promise<string> {
  if (tryWebGpu) await import('@tensorflow/tfjs-backend-webgpu');
  const onWebGpu = tryWebGpu && tf.findBackendFactory('webgpu') && (await tf.setBackend('webgpu'));
  if (!onWebGpu) await tf.setBackend('cpu');
  // Otherwise small tensors are quietly sent to the CPU, and the GPU would hardly be used.
  if (onWebGpu) tf.env().set('WEBGPU_CPU_FORWARD', false);
  return tf.getBackend();
}

/** The twin takes a rectangle, so shorter sequences are padded at the end, where it changes nothing before. */
export async function twinOutcome({ config, tensors, adapter, ids, weights }: Trial): Promise<Outcome> {
  const length = Math.max(...ids.map((row) => row.length));
  const padded = (rows: number[][], width: number): number[][] =>
    rows.map((row) => [...row, ...new Array<number>(width - row.length).fill(0)]);
  const twin = new Twin(config, tensors, adapter);
  const found = tf.tidy(() => twin.logprobs(padded(ids, length)));
  const logprobs = ((await found.array()) as number[][]).map((row, index) =>
    row.slice(0, ids[index].length - 1),
  );
  const gradients = await twin.gradients(padded(ids, length), padded(weights, length - 1));
  found.dispose();
  twin.dispose();
  return { logprobs, gradients };
}
