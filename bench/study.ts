/** What the multi-seed studies share, where `tessera compare` will not do: a job on each core, and tables. */
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { plusMinus, tableOf } from '../src/cli/table';
import { Engine } from '../src/engine/engine';
import { createWasmBackend } from '../src/engine/wasm/backend';
import '../src/methods';
import { READY_TEACHER } from '../src/methods/teamOpd/course';
import { locateModel } from '../src/node/locate';
import { nodeThreads } from '../src/node/threads';
import { lineupFor, recipeName, settingsFor } from '../src/run/recipes';
import { Run } from '../src/run/run';
import { parseSetting } from '../src/run/settings';
import type { RecipeName, Settings } from '../src/run/spec';
import { taughtBy } from '../src/run/teacher';
import { meanOf } from '../src/trace/intervals';

const { values: options } = parseArgs({
  options: {
    seeds: { type: 'string', default: '1,2,3,4,5' },
    steps: { type: 'string' },
    recipe: { type: 'string' },
    level: { type: 'string', default: 'easy' },
  },
});

export const SEEDS = options.seeds.split(',').map((seed) => parseSetting('seed', seed).seed!);

/** In place of each recipe's own number. */
export const STEPS = options.steps;

export const LEVEL = parseSetting('world.level', options.level);

/** Narrows a study of several recipes to one. */
export const ONLY_RECIPE = options.recipe === undefined ? undefined : recipeName(options.recipe);

/** Starts a run on its own Pocket, and frees everything afterwards. */
export async function withRun<T>(
  recipe: RecipeName,
  overrides: Partial<Settings>,
  use: (run: Run) => Promise<T>,
): Promise<T> {
  const steps = STEPS === undefined ? {} : parseSetting('steps', STEPS);
  const settings = settingsFor(recipe, true, { ...overrides, ...steps });
  const { model } = await locateModel(lineupFor(recipe, settings).pocket);
  const backend = await createWasmBackend({ threads: nodeThreads(1) });
  try {
    const engine = await Engine.load(backend, model.config, model.weights);
    if (settings['team.teacher'] !== 'ready')
      return await use(await Run.start(engine, model, { recipe, settings }));
    const { model: ready } = await locateModel(READY_TEACHER);
    const spec = await taughtBy({ recipe, settings }, model, ready, READY_TEACHER);
    const teacher = { model: ready, engine: await Engine.load(backend, ready.config, ready.weights) };
    return await use(await Run.start(engine, model, spec, { teacher }));
  } finally {
    backend.dispose();
  }
}

/** One result for each seed, once the study has run. */
export type Trial<T> = T[];

/**
 * Every thread loads the study's file and plans the same trials. The main one then hands out their numbers, and the
 * others work. No result depends on which thread took it.
 */
export class Study {
  private readonly jobs: { label: string; work(): Promise<unknown>; keep(result: unknown): void }[] = [];

  plan<T>(label: string, work: (seed: number) => Promise<T>): Trial<T> {
    const results: T[] = [];
    SEEDS.forEach((seed, index) =>
      this.jobs.push({
        label: `${label}, seed ${seed}`,
        work: () => work(seed),
        keep: (result) => (results[index] = result as T),
      }),
    );
    return results;
  }

  async run(report: () => void | Promise<void>): Promise<void> {
    if (!isMainThread) {
      parentPort!.on('message', async (job: number) => parentPort!.postMessage(await this.jobs[job].work()));
      return;
    }
    let next = 0;
    const thread = async (): Promise<void> => {
      const worker = new Worker(new URL(import.meta.url), { argv: process.argv.slice(2) });
      while (next < this.jobs.length) {
        const job = next++;
        worker.postMessage(job);
        const [result] = await once(worker, 'message');
        this.jobs[job].keep(result);
        console.error(`${job + 1}/${this.jobs.length} ${this.jobs[job].label}: ${JSON.stringify(result)}`);
      }
      await worker.terminate();
    };
    await Promise.all(Array.from({ length: Math.min(availableParallelism(), this.jobs.length) }, thread));
    await report();
  }
}

/** The mean over seeds and half of its 95% interval. */
export function cell(values: number[], digits = 3): string {
  return plusMinus(values.length ? meanOf(values) : undefined, digits);
}

export const percents = (shares: number[]): string =>
  cell(
    shares.map((share) => 100 * share),
    1,
  );

export function printTable(title: string, heads: string[], rows: string[][]): void {
  console.log(`\n${title}\n\n${tableOf(heads, rows)}`);
}
