/** The commands `train` and `eval`. */
import { setImmediate } from 'node:timers/promises';
import { adviceFor } from '../run/advice';
import type { Evaluation } from '../run/evaluation';
import type { Run } from '../run/run';
import { encodeRun, openRunFile } from '../run/runFile';
import { Refusal } from '../trace/refusal';
import { checkWritable, diskFile, kindOf, writeAtomically } from './files';
import { deferInterruptions } from './interruption';
import { openRun, type RunOptions } from './openRun';
import { withProgress, type Progress } from './progress';

export interface TrainOptions extends RunOptions {
  out?: string;
}

const COLUMNS = ['step', 'held-out success', 'sessions', 'tasks'];

function evaluationLine({ step, success, sessions, tasks }: Evaluation, json?: boolean): string {
  if (json) return JSON.stringify({ event: 'eval', step, success, sessions, tasks });
  const cells = [String(step), success.toFixed(3), sessions.toFixed(2), String(tasks)];
  return cells.map((cell, index) => cell.padStart(COLUMNS[index].length)).join('   ');
}

async function trainToEnd(
  run: Run,
  json: boolean | undefined,
  progress: Progress,
  stop?: AbortSignal,
): Promise<void> {
  const firstStep = run.step;
  progress.print(evaluationLine(await run.evaluate(), json));
  while (run.step < run.spec.settings.steps && !stop?.aborted) {
    const { stage, metrics } = await run.train();
    if (json) progress.print(JSON.stringify({ event: 'step', ...metrics, stage }));
    else if (metrics.skipped) progress.print(adviceFor([metrics])!);
    if (run.evaluationIsDue) progress.print(evaluationLine(await run.evaluate(), json));
    progress.update(
      run.step - firstStep,
      `· step ${run.step}, signal in ${Math.round(100 * metrics.signal)}% of groups`,
    );
    // Wasm never gives the event loop a turn, and Ctrl-C needs one.
    await setImmediate();
  }
}

/** Refuses before a long run rather than after it, and replaces nothing but an earlier run. */
async function checkOutput(path: string): Promise<void> {
  if (!path) throw new Refusal('--out needs a file name.');
  await checkWritable(path);
  const existing = (await kindOf(path)) && (await diskFile(path));
  if (!existing || existing.size === 0) return;
  await openRunFile(existing).catch(() => {
    throw new Refusal(`${path}: it is not a run file that this version reads, so --out will not replace it.`);
  });
}

export async function train(target: string | undefined, options: TrainOptions): Promise<void> {
  const { out, json } = options;
  if (out !== undefined) await checkOutput(out);
  const { run, modelName } = await openRun(target, options);
  const stop = out === undefined ? undefined : deferInterruptions();

  if (!json) console.log(COLUMNS.join('   '));
  try {
    const total = run.spec.settings.steps - run.step;
    await withProgress('Training', total, (progress) => trainToEnd(run, json, progress, stop));
  } finally {
    // A run that fails late keeps the steps that it took.
    if (out !== undefined && (run.step > 0 || run.curves.evaluations.length > 0)) {
      await writeAtomically(out, await encodeRun(run, modelName));
    }
  }
  if (json) return;
  const advice = adviceFor(run.curves.steps);
  if (advice) console.log(advice);
  if (out !== undefined) console.log(`Saved step ${run.step} to ${out}.`);
}

export async function evaluateRun(target: string, options: RunOptions): Promise<void> {
  const { run } = await openRun(target, options);
  const evaluation = await withProgress('Evaluating', 1, () => run.evaluate());
  if (!options.json) console.log(COLUMNS.join('   '));
  console.log(evaluationLine(evaluation, options.json));
}
