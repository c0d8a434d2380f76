import { wrap } from 'comlink';
import type { BackendName } from '../../src/engine/backend';
import type { Ours } from './ours.worker';
import { tfjsSide } from './tfjs';
import { TOKENS, type Side } from './workload';

export interface Timing {
  description: string;
  /** One for each timed round. */
  tokensPerSecond: number[];
  /** One for each step, warm-up included. */
  losses: number[];
}

async function ourSide(backend: BackendName): Promise<Side> {
  const ours = wrap<Ours>(new Worker(new URL('./ours.worker.ts', import.meta.url), { type: 'module' }));
  return { description: await ours.start(backend), step: () => ours.step() };
}

/** The sides take turns, so that a slow spell of the machine falls on both. */
async function compare(backend: BackendName, warmUp: number, rounds: number): Promise<Timing[]> {
  const sides = [await ourSide(backend), await tfjsSide(backend)];
  const timings = sides.map(({ description }): Timing => ({ description, tokensPerSecond: [], losses: [] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const [index, side] of sides.entries()) {
      // Idle threads spin for a moment, and would be charged to the other side.
      await new Promise((resolve) => setTimeout(resolve, 200));
      const started = performance.now();
      timings[index].losses.push(await side.step());
      if (round >= warmUp)
        timings[index].tokensPerSecond.push((1000 * TOKENS) / (performance.now() - started));
    }
  }
  return timings;
}

declare global {
  var compareTrainStep: typeof compare;
}
globalThis.compareTrainStep = compare;
