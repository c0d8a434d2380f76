/** Runs one case in this browser, with each side in a worker of its own. */
import { wrap, type Remote } from 'comlink';
import { CASES, type Arena, type CaseName } from '../../../benchmark/cases';
import { contest, type Side } from '../../../benchmark/contest';
import type { Finding } from '../../../benchmark/finding';
import type { Ours, Venue } from './ours.worker';
import type { Peer } from './peer';

export interface CaseOptions
  extends
    Venue,
    Pick<Arena, 'leaveOut'>,
    Partial<Pick<Arena, 'trainingPeers' | 'samplingPeers' | 'transformers'>> {
  signal?: AbortSignal;
  onRound?(round: number): void;
}

export async function runCase(name: CaseName, options: CaseOptions): Promise<Finding[]> {
  const { backend, siteAddress, model, signal, onRound } = options;
  const workers: Worker[] = [];
  const entered: Side[] = [];
  let fail: (reason: unknown) => void;
  // A call to a worker that has died or been closed never returns.
  const failed = new Promise<never>((_, reject) => (fail = reject));
  signal?.throwIfAborted();
  signal?.addEventListener('abort', () => fail(signal.reason));

  function open<T>(worker: Worker): Remote<T> {
    workers.push(worker);
    worker.onerror = ({ message }) => fail(new Error(message || 'a side did not load. Reload the page.'));
    return wrap<T>(worker);
  }

  async function peerIn(worker: Worker): Promise<Side> {
    const peer = open<Peer>(worker);
    return { description: await peer.start(backend), step: () => peer.step() };
  }

  const arena: Arena = {
    backend,
    async ours(jobs, threads) {
      const ours = open<Ours>(new Worker(new URL('./ours.worker.ts', import.meta.url), { type: 'module' }));
      const descriptions = await ours.start({ backend, siteAddress, model }, jobs, threads);
      return descriptions.map((description, job) => ({ description, step: () => ours.step(job) }));
    },
    trainingPeers: {
      tfjs: () => peerIn(new Worker(new URL('./tfjs.worker.ts', import.meta.url), { type: 'module' })),
      'jax-js': () => peerIn(new Worker(new URL('./jax.worker.ts', import.meta.url), { type: 'module' })),
      ...options.trainingPeers,
    },
    leaveOut: options.leaveOut,
    transformers: options.transformers,
    samplingPeers: options.samplingPeers ?? {},
    time(sides, rounds) {
      entered.push(...sides);
      return contest(sides, rounds, (round) => onRound?.(round + 1));
    },
  };
  try {
    const findings = await Promise.race([CASES[name].run(arena), failed]);
    return findings.map(({ case: found, ...rest }) => ({ case: found, backend, ...rest }));
  } finally {
    for (const side of entered) side.close?.();
    for (const worker of workers) worker.terminate();
  }
}
