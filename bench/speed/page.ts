/** The app's benchmark, with the peers and the real model that only a checkout can supply. */
import { wrap } from 'comlink';
import { runCase, type CaseOptions } from '../../src/app/speed/peers/runCase';
import type { FolderFiles } from '../../src/app/worker/source';
import type { CaseName } from '../../src/benchmark/cases';
import type { Outcome, Side } from '../../src/benchmark/contest';
import type { Finding } from '../../src/benchmark/finding';
import type { Job, Replies } from '../../src/benchmark/jobs';
import type { BackendName } from '../../src/engine/backend';
import type { Sampler } from './transformers.worker';

export interface Order {
  name: CaseName;
  backend: BackendName;
  /** Its files are served under /served/model/. */
  model?: { name: string; files: string[] };
  /** For the training step, the description of the process behind `pytorchStep`. */
  pytorch?: string;
  /** Whether `transformersStart` can be called. */
  hasTransformers: boolean;
  /** Whether transformers.js and the ONNX export are served. */
  hasOnnx: boolean;
}

declare global {
  var runOrder: (order: Order) => Promise<Finding[]>;
  var reportLeftOut: (message: string) => void;
  var transformersStart: (job: Job) => Promise<string>;
  var pytorchStep: () => Promise<Outcome>;
}

async function fetchModel({ name, files }: NonNullable<Order['model']>): Promise<FolderFiles> {
  const blobs = files.map(async (file) => [file, await (await fetch(`/served/model/${file}`)).blob()]);
  return { name, files: Object.fromEntries(await Promise.all(blobs)) };
}

async function transformersSides(backend: BackendName, batches: Replies[]): Promise<Side[]> {
  const worker = new Worker(new URL('./transformers.worker.ts', import.meta.url), { type: 'module' });
  const sampler = wrap<Sampler>(worker);
  const description = await sampler.start(backend);
  return batches.map((replies) => ({
    description,
    step: () => sampler.step(replies),
    close: () => worker.terminate(),
  }));
}

globalThis.runOrder = async ({ name, backend, model, pytorch, hasTransformers, hasOnnx }) => {
  const options: CaseOptions = {
    backend,
    siteAddress: location.origin,
    leaveOut: (peer, reason) => reportLeftOut(`${peer} is left out on ${backend}: ${reason}`),
    model: model && (await fetchModel(model)),
  };
  if (pytorch)
    options.trainingPeers = { pytorch: async () => ({ description: pytorch, step: () => pytorchStep() }) };
  if (hasTransformers)
    options.transformers = async (job) => ({
      description: await transformersStart(job),
      step: () => pytorchStep(),
    });
  if (hasOnnx)
    options.samplingPeers = { 'transformers.js': (batches) => transformersSides(backend, batches) };
  return runCase(name, options);
};
