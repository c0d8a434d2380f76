/** Native PyTorch, in a process that takes its turn with the other sides. */
import { spawn, spawnSync } from 'node:child_process';
import { createInterface } from 'node:readline';
import type { Outcome, Side } from '../../src/benchmark/contest';
import { ADAM, BATCH, firstWeights, IDS, LENGTH, SMALL_DECODER } from '../../src/benchmark/trainStep';
import type { DecoderConfig } from '../../src/engine/config';

const PYTHON = process.env.TESSERA_PYTHON ?? 'python3';

export const pythonHas = (modules: string): boolean =>
  spawnSync(PYTHON, ['-c', `import ${modules}`]).status === 0;

/** The script answers its workload with its description, and each later line with a number. */
async function startScript(
  script: string,
  workload: object,
  outcomeOf: (answer: number) => Outcome,
): Promise<Side> {
  const child = spawn(PYTHON, [script], { stdio: ['pipe', 'pipe', 'inherit'] });
  const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
  async function ask(line: string): Promise<string> {
    child.stdin.write(`${line}\n`);
    const { value, done } = await replies.next();
    if (done) throw new Error(`${script} ended early.`);
    return value;
  }
  return {
    description: await ask(JSON.stringify(workload)),
    step: async () => outcomeOf(Number(await ask('step'))),
    close: () => child.stdin.end(),
  };
}

export function startTrainStep(): Promise<Side> {
  const weights = [...firstWeights()].map(([name, { shape, data }]) => ({ name, shape, values: [...data] }));
  const workload = { config: SMALL_DECODER, adam: ADAM, ids: IDS, weights };
  return startScript('bench/speed/train_step.py', workload, (loss) => ({
    work: BATCH * LENGTH,
    evidence: [loss],
  }));
}

/** `transformers` with PEFT, on random weights of this shape. */
export function startTransformers(config: DecoderConfig, job: object, isOnGpu: boolean): Promise<Side> {
  return startScript('bench/speed/large_jobs.py', { config, job, isOnGpu }, (work) => ({ work }));
}
