import { Refusal } from '../../trace/refusal';
import type { Accelerator, KernelChoice } from '../accelerator';
import { Usage, type Backend } from '../backend';
import type { DecoderConfig } from '../config';
import { roundUp } from '../matrix';
import { Workspace } from '../workspace';
import { describeAdapter, openDevice, type Wishes } from './features';
import { USAGE } from './flags';
import { feedIds } from './kernels/logits';
import { clear } from './kernels/rows';
import { decodingKernels, webGpuKernels, type Launcher } from './launches';
import type { GpuStorage } from './pipelines';
import { Queue, type Pace } from './queue';
import { chooseVariants, type ChoiceCache } from './tuning';
import { isOffered, KERNEL_KINDS, PLAIN, variantsInWords, type Variants } from './variants';

const MIB = 2 ** 20;

export interface WebGpuOptions extends Wishes, Pace {
  /** Without these, they are chosen by timing at the shapes of `config`. */
  variants?: Variants;
  config?: DecoderConfig;
  choices?: ChoiceCache;
}

export async function createWebGpuBackend(
  adapter: GPUAdapter,
  options: WebGpuOptions = {},
): Promise<Backend> {
  const { name, software } = describeAdapter(adapter.info);
  const { device, offers } = await openDevice(adapter, options);
  const queue = new Queue(device, options);
  const maxStorageBytes = device.limits.maxStorageBufferBindingSize;
  const usage = new Usage();
  let passedOver: string[] = [];
  const variants = { ...(options.variants ?? PLAIN) };
  const { fragment } = offers;
  // Fetched on demand, which keeps the page's first visit small.
  const cores = fragment && (await import('./kernels/matmul/tensorCores'));
  const launcher: Launcher = {
    launch: (launch) => queue.launch(launch),
    scratch: () => scratch,
    variants,
    units: cores && ((operands, extras) => cores.onTensorCores(fragment, scratch, operands, extras)),
  };
  const decoding = decodingKernels(launcher);

  const gpu: Accelerator = {
    get decoding() {
      return variants.decoding === 'unfused' ? undefined : decoding;
    },
    get choice(): KernelChoice {
      return { device: name, variants: { ...variants } };
    },
    adopt(choice) {
      if (choice.device !== name) return;
      if (!KERNEL_KINDS.every((kind) => isOffered(kind, choice.variants[kind], offers))) return;
      for (const kind of KERNEL_KINDS) Object.assign(variants, { [kind]: choice.variants[kind] });
      queue.forgetRecordings();
    },
    feedIds: (tokens, softmax) => queue.launch(feedIds(tokens, softmax)),
    repeating: (owner, key, launch) => queue.repeating(owner, key, launch),
    profile: (work) => queue.profile(work),
  };

  const backend: Backend = {
    ...webGpuKernels(launcher),
    name: 'webgpu',
    get description() {
      return `${name}${software ? ' (software)' : ''}, ${[variantsInWords(variants), ...passedOver].join('; ')}`;
    },
    maxStorageBytes,
    usage,
    gpu,
    get fault() {
      return queue.fault;
    },
    allocate(bytes): GpuStorage {
      if (bytes > maxStorageBytes) {
        throw new Refusal(
          `a matrix of ${Math.ceil(bytes / MIB)} MiB is past WebGPU's limit of ${Math.floor(maxStorageBytes / MIB)} MiB. ` +
            'Use shorter sequences, a smaller model or the Wasm backend.',
        );
      }
      const flags = USAGE.storage | USAGE.copyFrom | USAGE.copyTo;
      usage.add(bytes);
      return {
        id: usage.allocations,
        bytes,
        buffer: device.createBuffer({ size: roundUp(bytes, 16), usage: flags }),
      };
    },
    release(storage) {
      usage.bytes -= storage.bytes;
      queue.release(storage as GpuStorage);
    },
    write: (matrix, data) => queue.write(matrix, data),
    read: (matrix) => queue.read(matrix),
    clear: (matrix) => queue.launch(clear(matrix)),
    dispose: () => device.destroy(),
  };
  const scratch = new Workspace(backend);

  if (options.variants) return backend;
  passedOver = await chooseVariants(backend, { ...options, offers, isSoftware: software });
  // What was only timed does not count towards a run's memory.
  scratch.release();
  usage.peak = usage.bytes;
  return backend;
}
