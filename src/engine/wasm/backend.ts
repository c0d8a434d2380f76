import binaries from 'virtual:wasm-kernels';
import { Refusal } from '../../trace/refusal';
import { range } from '../../trace/statistics';
import { Usage, type Backend } from '../backend';
import { MAX_CONTEXT } from '../config';
import { BYTES, type Matrix } from '../matrix';
import { Heap, MAX_BYTES, MAX_PAGES, type Block } from './heap';
import { wasmKernels } from './launches';
import { addressOf } from './operands';
import { ThreadPool, type Threads } from './threads';
import { TilePicker, type Tile } from './tilePicker';

export interface WasmOptions {
  /** Leave out where there is no shared memory, or where the caller may not block, as on a page's main thread. */
  threads?: Threads;
  /** Fused multiply-adds are used wherever the runtime has them, unless this is false. */
  relaxedSimd?: boolean;
  /** Of the product's inner loop. Without it, one is chosen by timing. It changes the speed and no result. */
  tile?: Tile;
}

/** Attention needs the most: an entry and a vector for each slot of the cache, and a few blocks of queries. */
const SCRATCH_BYTES = 20 * MAX_CONTEXT + 2 ** 20;
/** More than this gain little on small models, and would spin on cores that the page needs. */
const MAX_THREADS = 8;

function binary(relaxed: boolean, threaded: boolean): Promise<ArrayBuffer> {
  const encoded = binaries[`${relaxed ? 'relaxed' : 'plain'}${threaded ? 'Threads' : ''}`];
  const zipped = new Blob([Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0))]);
  return new Response(zipped.stream().pipeThrough(new DecompressionStream('gzip'))).arrayBuffer();
}

export async function createWasmBackend({
  threads,
  relaxedSimd = true,
  tile,
}: WasmOptions = {}): Promise<Backend> {
  const threadCount = Math.min(MAX_THREADS, threads?.count ?? 1);
  const shared = threadCount > 1;
  const relaxed = relaxedSimd && WebAssembly.validate(await binary(true, shared));
  const bytes = await binary(relaxed, shared);
  if (!WebAssembly.validate(bytes))
    throw new Refusal('this browser has no Wasm SIMD. Any from 2023 or later has.');

  const memory = new WebAssembly.Memory({ initial: 1, maximum: MAX_PAGES, shared });
  const { module, instance } = await WebAssembly.instantiate(bytes, { env: { memory } });
  const heap = new Heap(memory);
  const scratches = range(threadCount).map(() => heap.allocate(SCRATCH_BYTES).address);
  const pool = new ThreadPool(instance, module, memory, scratches, threads?.spawn);
  const bytesOf = (matrix: Matrix): Uint8Array =>
    heap.bytes(addressOf(matrix), matrix.rows * matrix.cols * BYTES[matrix.dtype]);
  const usage = new Usage();

  return {
    ...wasmKernels(pool, new TilePicker(tile)),
    name: 'wasm',
    description: `${relaxed ? 'relaxed SIMD' : 'SIMD'}, ${threadCount} ${shared ? 'threads' : 'thread'}`,
    maxStorageBytes: MAX_BYTES,
    usage,
    allocate(size) {
      const block = heap.allocate(size);
      usage.add(size);
      return block;
    },
    release(storage) {
      heap.release(storage as Block);
      usage.bytes -= storage.bytes;
    },
    write: (matrix, data) =>
      bytesOf(matrix).set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength)),
    read: async (matrix) => new Float32Array(new Uint8Array(bytesOf(matrix)).buffer),
    clear: (matrix) => void bytesOf(matrix).fill(0),
    dispose: () => pool.terminate(),
  };
}
