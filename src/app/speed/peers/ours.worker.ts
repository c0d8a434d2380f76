/** Our side runs in a worker, as it does in the app. */
import { expose } from 'comlink';
import type { Outcome } from '../../../benchmark/contest';
import { jobsOn, type Job, type Step } from '../../../benchmark/jobs';
import { SMOLLM2_135M } from '../../../models/shapes';
import { seededWeights } from '../../../engine/seededWeights';
import type { BackendName } from '../../../engine/backend';
import { chooseBackend } from '../../../run/backends';
import { browserPlatform } from '../../worker/platform';
import { fetchPocket, openChosen, type FolderFiles } from '../../worker/source';

export interface Venue {
  backend: BackendName;
  siteAddress: string;
  /** The 135M model. Without it, seeded weights of its shape stand in. */
  model?: FolderFiles;
}

const steps: Step[] = [];

const ours = {
  /** Returns a description for each job. */
  async start({ backend: name, siteAddress, model }: Venue, jobs: Job[], count?: number): Promise<string[]> {
    const threads = browserPlatform.threads && { ...browserPlatform.threads, ...(count && { count }) };
    const { backend } = await chooseBackend({ ...browserPlatform, threads }, name, SMOLLM2_135M);
    const prepare = jobsOn(backend, {
      pocket: () => fetchPocket(siteAddress, 'pocket'),
      large: async () => (model ? openChosen(model) : { config: SMOLLM2_135M, weights: seededWeights() }),
    });
    for (const job of jobs) steps.push(await prepare(job));
    const large = `, on ${model?.name ?? "seeded weights of SmolLM2-135M's shape"}, with bf16 weights and f32 arithmetic`;
    return jobs.map(
      ({ kind }) =>
        `Tessera: ${backend.description}${kind === 'sample' || kind === 'lora-step' ? large : ''}`,
    );
  },
  step: (job: number): Promise<Outcome> => steps[job](),
};

export type Ours = typeof ours;

expose(ours);
