/** The twin on TensorFlow.js, with SIMD and threads where it has them. */
import * as tf from '@tensorflow/tfjs';
import { getThreadsCount, setThreadsCount, setWasmPaths } from '@tensorflow/tfjs-backend-wasm';
import simd from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url';
import threaded from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-threaded-simd.wasm?url';
import plain from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm.wasm?url';
import '@tensorflow/tfjs-backend-webgpu';
import type { BackendName } from '../../src/engine/backend';
import { Twin } from '../../src/engine/reference/twin';
import { CONFIG, firstWeights, IDS, LEARNING_RATE, type Side } from './workload';

tf.enableProdMode();
setThreadsCount(navigator.hardwareConcurrency);
setWasmPaths({
  'tfjs-backend-wasm.wasm': plain,
  'tfjs-backend-wasm-simd.wasm': simd,
  'tfjs-backend-wasm-threaded-simd.wasm': threaded,
});

export async function tfjsSide(backend: BackendName): Promise<Side> {
  if (!(await tf.setBackend(backend)))
    throw new Error(`TensorFlow.js could not start its ${backend} backend.`);
  const twin = new Twin(CONFIG, firstWeights());
  const variables = twin.trainable.map(([, variable]) => variable);
  const optimiser = tf.train.adam(LEARNING_RATE, 0.9, 0.999, 1e-8);
  return {
    description: `TensorFlow.js ${tf.version_core}${backend === 'wasm' ? `, ${getThreadsCount()} threads` : ''}`,
    async step() {
      await tf.setBackend(backend);
      const loss = optimiser.minimize(() => twin.logprobs(IDS).mean().neg().asScalar(), true, variables)!;
      const [[value]] = await Promise.all([loss.data(), variables.at(-1)!.data()]);
      loss.dispose();
      return value;
    },
  };
}
