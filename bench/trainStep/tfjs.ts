/** The twin on TensorFlow.js, with SIMD and threads where it has them. */
import * as tf from '@tensorflow/tfjs';
import type * as WasmBackend from '@tensorflow/tfjs-backend-wasm';
import script from '@tensorflow/tfjs-backend-wasm/dist/tf-backend-wasm.es2017.js?url';
import simd from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-simd.wasm?url';
import threaded from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm-threaded-simd.wasm?url';
import plain from '@tensorflow/tfjs-backend-wasm/dist/tfjs-backend-wasm.wasm?url';
import '@tensorflow/tfjs-backend-webgpu';
import type { BackendName } from '../../src/engine/backend';
import { Twin } from '../../src/engine/reference/twin';
import { CONFIG, firstWeights, IDS, LEARNING_RATE, type Side } from './workload';

/** Its threads start from the text of one of its own functions, which a bundler breaks. So its script is loaded as it is. */
async function loadWasmBackend(): Promise<typeof WasmBackend> {
  const global = Object.assign(globalThis, { tf: { ...tf, wasm: {} as typeof WasmBackend } });
  await new Promise((onload, onerror) => {
    document.head.append(Object.assign(document.createElement('script'), { src: script, onload, onerror }));
  });
  global.tf.wasm.setThreadsCount(navigator.hardwareConcurrency);
  global.tf.wasm.setWasmPaths({
    'tfjs-backend-wasm.wasm': plain,
    'tfjs-backend-wasm-simd.wasm': simd,
    'tfjs-backend-wasm-threaded-simd.wasm': threaded,
  });
  return global.tf.wasm;
}

tf.enableProdMode();

export async function tfjsSide(backend: BackendName): Promise<Side> {
  const wasm = backend === 'wasm' ? await loadWasmBackend() : undefined;
  if (!(await tf.setBackend(backend)))
    throw new Error(`TensorFlow.js could not start its ${backend} backend.`);
  const twin = new Twin(CONFIG, firstWeights());
  const variables = twin.trainable.map(([, variable]) => variable);
  const optimiser = tf.train.adam(LEARNING_RATE, 0.9, 0.999, 1e-8);
  return {
    description: `TensorFlow.js ${tf.version_core}${wasm ? `, threads: ${wasm.getThreadsCount()}` : ''}`,
    async step() {
      await tf.setBackend(backend);
      const loss = optimiser.minimize(() => twin.logprobs(IDS).mean().neg().asScalar(), true, variables)!;
      const [[value]] = await Promise.all([loss.data(), variables.at(-1)!.data()]);
      loss.dispose();
      return value;
    },
  };
}
