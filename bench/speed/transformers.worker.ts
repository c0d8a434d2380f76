/** Sampling on transformers.js, with a thread for each core. Its weights are ours widened to f32, since it has no bf16. */
import { expose } from 'comlink';
import type { Outcome } from '../../src/benchmark/contest';
import type { Replies } from '../../src/benchmark/jobs';
import { SMOLLM2_135M } from '../../src/models/shapes';
import type { BackendName } from '../../src/engine/backend';

interface Tensor {
  tolist(): bigint[][];
}

interface Generator {
  generate(options: Record<string, unknown>): Promise<Tensor>;
}

/** What is used of the library. It is installed on demand, so its own types are not here. */
interface Library {
  env: { version: string; backends: { onnx: { wasm: object } } };
  Tensor: new (type: 'int64', data: BigInt64Array, shape: number[]) => Tensor;
  AutoModelForCausalLM: { from_pretrained(name: string, options: object): Promise<Generator> };
}

const PACKAGES = `${location.origin}/served/packages`;

let library: Library;
let model: Generator;

const sampler = {
  async start(device: BackendName): Promise<string> {
    library = await import(/* @vite-ignore */ `${PACKAGES}/@huggingface/transformers/dist/transformers.js`);
    const { env } = library;
    const numThreads = navigator.hardwareConcurrency;
    const runtime = `${PACKAGES}/onnxruntime-web/dist/ort-wasm-simd-threaded.asyncify`;
    const local = { allowRemoteModels: false, allowLocalModels: true, localModelPath: '/served/' };
    Object.assign(env, local, { useBrowserCache: false, useWasmCache: false });
    Object.assign(env.backends.onnx.wasm, {
      numThreads,
      wasmPaths: { mjs: `${runtime}.mjs`, wasm: `${runtime}.wasm` },
    });
    model = await library.AutoModelForCausalLM.from_pretrained('export', {
      device,
      dtype: 'fp32',
      session_options: {
        // The builder leaves the head size open, and the library would take it to be 0.
        freeDimensionOverrides: { kv_cache_dim: SMOLLM2_135M.headSize },
        externalData: [{ path: 'model.onnx.data', data: 'onnx/model.onnx.data' }],
      },
    });
    return `transformers.js ${env.version}: ${device}, fp32${device === 'wasm' ? `, threads: ${numThreads}` : ''}`;
  },

  async step({ prompts, tokens, greedy }: Replies): Promise<Outcome> {
    const tensorOf = (values: number[]): Tensor =>
      new library.Tensor('int64', BigInt64Array.from(values, BigInt), [prompts.length, prompts[0].length]);
    const output = await model.generate({
      input_ids: tensorOf(prompts.flat()),
      attention_mask: tensorOf(prompts.flat().fill(1)),
      max_new_tokens: tokens,
      eos_token_id: null,
      // It keeps its default of the top 50, which is less work for it than the whole distribution.
      do_sample: !greedy,
    });
    const ids = output.tolist().flatMap((row) => row.slice(prompts[0].length).map(Number));
    return { work: ids.length, evidence: greedy ? ids : undefined };
  },
};

export type Sampler = typeof sampler;

expose(sampler);
