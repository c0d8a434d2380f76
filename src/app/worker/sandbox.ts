/** The sandbox in a worker of its own, which is ended if a job outlasts its time. */
import { wrap, type Remote } from 'comlink';
import pLimit from 'p-limit';
import { Refusal } from '../../trace/refusal';
import { LAST_RESORT_MS, TIMED_OUT, type Outcome, type Sandbox } from '../../worlds/sandbox/sandbox';
import type { Runner } from './sandbox.worker';

let started: Promise<{ worker: Worker; runner: Remote<Runner> }> | undefined;
const inTurn = pLimit(1);

/** A first, empty job keeps the download out of any job's time. */
function start(): NonNullable<typeof started> {
  const worker = new Worker(new URL('./sandbox.worker.ts', import.meta.url), { type: 'module' });
  const runner = wrap<Runner>(worker);
  return new Promise((resolve, reject) => {
    function fail(): void {
      started = undefined;
      reject(new Refusal('the sandbox did not load. Check the connection.'));
    }
    worker.addEventListener('error', fail);
    runner.run({ script: '' }).then(() => resolve({ worker, runner }), fail);
  });
}

export const browserSandbox: Sandbox = (job) =>
  inTurn(async () => {
    const { worker, runner } = await (started ??= start());
    return new Promise<Outcome>((resolve, reject) => {
      const timer = setTimeout(() => {
        worker.terminate();
        started = undefined;
        resolve({ error: TIMED_OUT });
      }, LAST_RESORT_MS);
      runner
        .run(job)
        .then(resolve, reject)
        .finally(() => clearTimeout(timer));
    });
  });
