/** The command `plan`, and the line about memory that `train` prints. */
import type { MemoryPlan } from '../engine/memoryPlan';
import { withProgress } from '../node/progress';
import { batchingInWords, MEMORY_PARTS } from '../run/planWords';
import { timeTrial } from '../run/timeTrial';
import { Refusal } from '../trace/refusal';
import { sizeInWords, timeInWords } from '../trace/units';
import { openRun, type RunOptions } from './openRun';

export function memoryLine(plan: MemoryPlan, budgetGB: number): string {
  return `Memory: ${sizeInWords(plan.bytes)} of a budget of ${budgetGB} GB. ${batchingInWords(plan)}`;
}

export async function plan(target: string, options: RunOptions): Promise<void> {
  if (options.engine !== undefined)
    throw new Refusal("plan is for this device. A remote engine's memory and speed are the server's.");
  const { run } = await openRun(target, options);
  const memory = (await run.plan())!;
  const { bytes, parts, budget } = memory;
  const { steps, 'train.memoryGB': budgetGB } = run.spec.settings;
  if (!options.json) {
    console.log(memoryLine(memory, budgetGB));
    for (const { part, label } of MEMORY_PARTS)
      console.log(`${sizeInWords(parts[part]).padStart(10)}  ${label}`);
  }
  const { stepSeconds } = await withProgress('Timing one group', 1, () => timeTrial(run));
  if (options.json)
    return console.log(JSON.stringify({ event: 'plan', bytes, parts, budgetGB, ...budget, stepSeconds }));
  const left = Math.max(0, steps - run.step);
  console.log(
    `Time: about ${timeInWords(stepSeconds)} a step, or ${timeInWords(left * stepSeconds)} for ${left} steps, besides evaluations.`,
  );
}
