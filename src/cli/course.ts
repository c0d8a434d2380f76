/** A run from where it is to its last step, for the command `train` and for the library. */
import { setImmediate } from 'node:timers/promises';
import type { StepReport } from '../methods/report';
import type { Evaluation } from '../run/evaluation';
import type { Run } from '../run/run';
import type { Checkpoints } from './checkpoints';

export async function* courseOf(
  run: Run,
  checkpoints?: Checkpoints,
  stop?: AbortSignal,
): AsyncGenerator<StepReport | Evaluation> {
  // A resumed run does not pay a second time for what it has measured.
  const opening = run.combee && !run.evaluationIsDue ? run.curves.evaluations.at(-1) : await run.evaluate();
  if (opening) yield opening;
  // Wasm never gives the event loop a turn, and Ctrl-C needs one.
  await setImmediate();
  while (run.step < run.spec.settings.steps && !stop?.aborted) {
    yield await (checkpoints ?? run).train();
    // An evaluation can take long, and a step on a server has been paid for.
    if (run.combee && run.spec.server) await checkpoints?.save();
    if (run.evaluationIsDue) yield await run.evaluate();
    await checkpoints?.saveIfDue();
    await setImmediate();
  }
}
