import { availableParallelism } from 'node:os';
import { setFlagsFromString } from 'node:v8';
import { Worker } from 'node:worker_threads';
import type { Threads } from '../engine/wasm/threads';

// Node 20 keeps relaxed SIMD behind a flag. Later versions have it on, and reject the flag.
if (Number.parseInt(process.versions.node) < 21) setFlagsFromString('--experimental-wasm-relaxed-simd');

// V8 can join neighbouring Wasm vectors into AVX2's, which nearly doubles a product's speed. It is experimental, so it
// is on only in the versions that have passed our tests with it: those of Node 24 and 26.
if (process.arch === 'x64' && /^(13\.6|14\.6)\./.test(process.versions.v8))
  setFlagsFromString('--experimental-wasm-revectorize');

export function nodeThreads(count = availableParallelism()): Threads {
  return {
    count,
    spawn(source, workerData) {
      const script = `(${source})(require('node:worker_threads').workerData)`;
      const worker = new Worker(script, { eval: true, workerData, execArgv: [] });
      worker.unref();
      return worker;
    },
  };
}
