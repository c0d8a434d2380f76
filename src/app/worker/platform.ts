/** What a web worker has to compute with. */
import type { Threads } from '../../engine/wasm/threads';
import { describeAdapter } from '../../engine/webgpu/features';
import type { ChoiceCache } from '../../engine/webgpu/tuning';
import type { FoundGpu, Platform } from '../../run/backends';
import { Refusal } from '../../trace/refusal';

function browserThreads(): Threads | undefined {
  // WebKitGTK has none even on an isolated page.
  if (typeof SharedArrayBuffer === 'undefined') return undefined;
  return {
    count: navigator.hardwareConcurrency,
    spawn(source, message) {
      const script = new Blob([`onmessage = ({ data }) => (${source})(data);`], { type: 'text/javascript' });
      const address = URL.createObjectURL(script);
      const worker = new Worker(address);
      worker.postMessage(message);
      return {
        terminate() {
          worker.terminate();
          URL.revokeObjectURL(address);
        },
      };
    },
  };
}

async function findGpu(): Promise<FoundGpu | undefined> {
  // A laptop hands out its integrated GPU unless asked.
  const request = async (): Promise<GPUAdapter | null | undefined> =>
    navigator.gpu?.requestAdapter({ powerPreference: 'high-performance' });
  const found = await request();
  if (!found) return undefined;
  return {
    ...describeAdapter(found.info),
    async requestAdapter() {
      const adapter = await request();
      if (!adapter)
        throw new Refusal('the WebGPU adapter has gone. Reload the page, or use the Wasm backend.');
      return adapter;
    },
  };
}

const openChoices = (): Promise<Cache> => caches.open('tessera-kernels');
const addressOf = (key: string): string => `/kernels?${encodeURIComponent(key)}`;

/** A worker has no `localStorage`. */
const choices: ChoiceCache = {
  get: async (key) => (await (await openChoices()).match(addressOf(key)))?.text(),
  set: async (key, choice) => (await openChoices()).put(addressOf(key), new Response(choice)),
};

export const browserPlatform: Platform = {
  threads: browserThreads(),
  findGpu,
  gpuOptions: { choices, nudges: navigator.userAgent.includes('Firefox/') },
  gpuHint: 'Choose Auto or Wasm, or open the page in a browser with WebGPU.',
};
