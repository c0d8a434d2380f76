/** `npm run bench:quantised -- MODEL…`: forms of one model side by side on Wasm, in tokens a second. */
import { jobsOn, type Job, type Step } from '../src/benchmark/jobs';
import { createWasmBackend } from '../src/engine/wasm/backend';
import type { Model } from '../src/models/model';
import { locateModel } from '../src/node/locate';
import { nodeThreads } from '../src/node/threads';
import { median, range } from '../src/trace/statistics';

const ROUNDS = 7;
const decoding = (batch: number): Job => ({
  kind: 'sample',
  prompts: range(batch).map((id) => [id + 1]),
  tokens: 32,
});
const JOBS: Record<string, Job> = {
  'decoding, batch 1': decoding(1),
  'decoding, batch 8': decoding(8),
  'LoRA step': { kind: 'lora-step', count: 2, length: 128 },
};

const backend = await createWasmBackend({ threads: nodeThreads() });
const forms = process.argv.slice(2).map((name) => {
  const open = async (): Promise<Model> => (await locateModel(name)).model;
  return { name, prepare: jobsOn(backend, { large: open, pocket: open }) };
});

for (const [label, job] of Object.entries(JOBS)) {
  const steps: Step[] = [];
  for (const { prepare } of forms) steps.push(await prepare(job));
  const rates = forms.map((): number[] => []);
  // They take turns, so that a busy moment slows all alike. The first round warms up.
  for (const round of range(ROUNDS + 1))
    for (const [index, step] of steps.entries()) {
      const started = performance.now();
      const { work } = await step();
      if (round > 0) rates[index].push((1000 * work) / (performance.now() - started));
    }
  forms.forEach(({ name }, index) => console.log(`${label}: ${median(rates[index]).toFixed(1)}  ${name}`));
}
process.exit(0);
