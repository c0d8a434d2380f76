/** Runs cases in this process, as the command line runs a training: on Node's Wasm, or on WebGPU through Dawn. */
import '../../src/methods';
import { CASES, type Arena, type CaseName } from '../../src/benchmark/cases';
import { contest, type Side } from '../../src/benchmark/contest';
import type { Found } from '../../src/benchmark/finding';
import { jobsOn } from '../../src/benchmark/jobs';
import { SMOLLM2_135M } from '../../src/models/shapes';
import type { Backend, BackendName } from '../../src/engine/backend';
import type { DecoderConfig } from '../../src/engine/config';
import { seededWeights } from '../../src/engine/seededWeights';
import { nodePlatform } from '../../src/node/device';
import { locateModel } from '../../src/node/locate';
import { nodeThreads } from '../../src/node/threads';
import { chooseBackend } from '../../src/run/backends';
import { pythonHas, startTrainStep, startTransformers } from './pytorch';
import { largeProduct, rlStep, type Venue } from './rlStep';

export const GPU_CASES = { 'rl-step': rlStep, 'large-product': largeProduct };
export type AnyCase = CaseName | keyof typeof GPU_CASES;
export const isForGpus = (name: AnyCase): name is keyof typeof GPU_CASES => name in GPU_CASES;

export async function* runInNode(
  name: AnyCase,
  backendName: BackendName,
  sizes: Pick<Venue, 'memoryGB' | 'shrink'>,
  leaveOut: Arena['leaveOut'],
): AsyncGenerator<Found> {
  const isOnGpu = backendName === 'webgpu' && !(await nodePlatform.findGpu(true))?.software;
  const open = async (config: DecoderConfig, threads?: number): Promise<Backend> =>
    (await chooseBackend({ ...nodePlatform, threads: nodeThreads(threads) }, backendName, config)).backend;
  const hasPeer = (isForGpus(name) || CASES[name].isLarge) && pythonHas('torch, transformers, peft');
  const peer: Venue['peer'] = hasPeer ? (config, job) => startTransformers(config, job, isOnGpu) : undefined;
  if (isForGpus(name)) return yield* GPU_CASES[name]({ ...sizes, open, peer });

  const [backends, entered] = [[] as Backend[], [] as Side[]];
  try {
    yield* await CASES[name].run({
      backend: backendName,
      async ours(jobs, threads) {
        const backend = await open(SMOLLM2_135M, threads);
        backends.push(backend);
        const prepare = jobsOn(backend, {
          pocket: async () => (await locateModel()).model,
          large: async () => ({ config: SMOLLM2_135M, weights: seededWeights() }),
        });
        const sides: Side[] = [];
        for (const job of jobs)
          sides.push({ description: `Tessera: ${backend.description}`, step: await prepare(job) });
        return sides;
      },
      trainingPeers: backendName === 'wasm' && pythonHas('torch') ? { pytorch: startTrainStep } : {},
      transformers: peer && ((job) => peer(SMOLLM2_135M, job)),
      samplingPeers: {},
      leaveOut,
      time(sides, rounds) {
        entered.push(...sides);
        return contest(sides, rounds);
      },
    });
  } finally {
    for (const side of entered) side.close?.();
    for (const backend of backends) backend.dispose();
  }
}
