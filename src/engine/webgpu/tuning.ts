/** Chooses among the kernels' variants by timing each on the device, once for each shape of model. */
import type { KernelChoice } from '../accelerator';
import type { Backend } from '../backend';
import { TOLERANCE } from '../budget';
import { deviceShape, type DecoderConfig } from '../config';
import { TRIAL_CONFIGS } from '../trial';
import { problemFor, type Problem } from './tuningProblems';
import { isOffered, KERNEL_KINDS, PLAIN, VARIANTS, type KernelKind, type Offers } from './variants';

/** Where choices are kept from one session to the next. It may forget, or fail. */
export interface ChoiceCache {
  get(key: string): Promise<string | undefined>;
  set(key: string, choice: string): Promise<void>;
}

export interface Tuning {
  config?: DecoderConfig;
  choices?: ChoiceCache;
  isSoftware: boolean;
  offers: Offers;
}

/** Timers are coarse and a read-back can take 15 ms, so a batch has to last this long. */
const SHORTEST_MS = 40;

/** For one warm run, at best. */
async function msOf({ repeat }: Problem): Promise<number> {
  async function time(times: number): Promise<number> {
    const started = performance.now();
    await repeat(times);
    return performance.now() - started;
  }
  await repeat(1);
  let times = 1;
  let elapsed: number;
  while ((elapsed = await time(times)) < SHORTEST_MS) times *= 4;
  return Math.min(elapsed, await time(times)) / times;
}

function agree(found: Float32Array[], expected: Float32Array[]): boolean {
  return expected.every((values, index) => {
    const size = values.reduce((most, value) => Math.max(most, Math.abs(value)), 1);
    return values.every((value, at) => Math.abs(value - found[index][at]) < TOLERANCE * size);
  });
}

function candidatesFor(kind: KernelKind, { isSoftware, offers }: Tuning): string[] {
  const names: readonly string[] = VARIANTS[kind][isSoftware ? 'software' : 'hardware'];
  return names.filter((name) => isOffered(kind, name, offers));
}

/** Returns the variants that were passed over, and why. The plain one stays if no other will do. */
async function tune(
  backend: Backend,
  kind: KernelKind,
  config: DecoderConfig,
  tuning: Tuning,
): Promise<string[]> {
  const gpu = backend.gpu!;
  const use = (name: string): void =>
    gpu.adopt({ ...gpu.choice, variants: { ...gpu.choice.variants, [kind]: name } });
  const candidates = candidatesFor(kind, tuning);
  if (candidates.every((name) => name === PLAIN[kind])) return [];
  const problem = await problemFor(kind, backend, config, tuning.isSoftware);
  const expected = await problem.results();
  const passedOver: string[] = [];
  let best = { name: PLAIN[kind] as string, ms: Infinity };
  for (const name of candidates) {
    use(name);
    const found = await problem.results().catch(() => undefined);
    if (!found || !agree(found, expected)) {
      passedOver.push(`${name} ${kind} ${found ? 'differed' : 'did not run'}`);
      continue;
    }
    const ms = candidates.length > 1 ? await msOf(problem) : 0;
    if (ms < best.ms) best = { name, ms };
  }
  use(best.name);
  problem.release();
  return passedOver;
}

/** Starts from the plain variants. Returns those that were passed over, and why. */
export async function chooseVariants(backend: Backend, tuning: Tuning): Promise<string[]> {
  const { config = TRIAL_CONFIGS.Qwen3, choices } = tuning;
  const gpu = backend.gpu!;
  const candidates = KERNEL_KINDS.map((kind) => candidatesFor(kind, tuning));
  const key = [gpu.choice.device, ...Object.values(deviceShape(config)), ...candidates].join(' ');
  try {
    const cached = (await choices?.get(key)) ?? '';
    gpu.adopt(JSON.parse(cached) as KernelChoice);
    if (JSON.stringify(gpu.choice) === cached) return [];
  } catch {
    // There is none, or it is damaged.
  }
  const passedOver: string[] = [];
  for (const kind of KERNEL_KINDS) passedOver.push(...(await tune(backend, kind, config, tuning)));
  // A variant that failed may work with the next driver, so that choice is not kept.
  if (passedOver.length === 0) await choices?.set(key, JSON.stringify(gpu.choice)).catch(() => undefined);
  return passedOver;
}
