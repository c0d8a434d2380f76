/** The benchmark's command line. The pack has it too, without Chromium. */
import { cpus } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { CASE_NAMES, type CaseName } from '../../src/benchmark/cases';
import type { Finding } from '../../src/benchmark/finding';
import { figure, MARKDOWN_HEAD, markdownRow, sidesOf } from '../../src/benchmark/words';
import type { BackendName } from '../../src/engine/backend';
import { messageOf } from '../../src/trace/refusal';
import { sum } from '../../src/trace/statistics';
import type { openChromium } from './inChromium';
import { GPU_CASES, isForGpus, runInNode, type AnyCase } from './inNode';

const BACKENDS: BackendName[] = ['wasm', 'webgpu'];
const ALL_CASES = [...CASE_NAMES, ...Object.keys(GPU_CASES)] as AnyCase[];

interface Options {
  cases: (AnyCase | 'all')[];
  backend?: BackendName[];
  node?: boolean;
  seeded?: boolean;
  memory: number;
  shrink: number;
  json?: boolean;
}

function atLeastOne(text: string): number {
  if (!(Number(text) >= 1 && Number.isFinite(Number(text))))
    throw new InvalidArgumentError('It must be a number, 1 or more.');
  return Number(text);
}

function kernelTable({ measure, kernels }: Finding): string[] {
  if (!kernels) return [];
  const total = sum(kernels.map(({ ms }) => ms));
  const rows = kernels.map(
    ({ kernel, dispatches, ms }) =>
      `| ${kernel} | ${dispatches} | ${figure(ms)} | ${((100 * ms) / total).toFixed(1)}% |`,
  );
  return [`\n${measure}\n\n| Kernel | Dispatches | ms | Share |\n|---|--:|--:|--:|`, ...rows];
}

function fail(message: string): void {
  console.error(message);
  process.exitCode = 1;
}

export async function benchmark(browser?: typeof openChromium): Promise<void> {
  const options = new Command('npm run bench --')
    .addOption(new Option('--cases <names...>').choices([...ALL_CASES, 'all']).default(['train-step']))
    .addOption(
      new Option(
        '--backend <names...>',
        'default: both, or webgpu for a case that is meant for GPUs',
      ).choices(BACKENDS),
    )
    .option('--node', 'run in Node and not in Chromium, on seeded weights')
    .option('--seeded', 'use seeded weights, and download no model')
    .option('--memory <GB>', "rl-step's memory budget", atLeastOne, 8)
    .option('--shrink <times>', 'divide the sizes of rl-step and large-product', atLeastOne, 1)
    .option('--json', 'print one object a line')
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse()
    .opts<Options>();
  const names = ALL_CASES.filter(
    (name) => options.cases.includes(name) || (options.cases.includes('all') && !isForGpus(name)),
  );
  const inPage = names.filter((name): name is CaseName => !isForGpus(name) && !options.node);
  const chromium = inPage.length > 0 ? await browser?.(inPage, !!options.seeded, fail) : undefined;
  const sizes = { memoryGB: options.memory, shrink: options.shrink };
  const say = (line: string): unknown => options.json || console.log(line);
  const findings: Finding[] = [];

  const runtimes = [
    chromium && `Chromium ${chromium.version}`,
    (!chromium || inPage.length < names.length) && `Node ${process.versions.node}`,
  ];
  say(
    `${runtimes.filter(Boolean).join(' and ')} on ${cpus().length} × ${cpus()[0].model}\n\n${MARKDOWN_HEAD}`,
  );
  for (const backend of options.backend ?? BACKENDS) {
    for (const name of names.filter((each) => options.backend || backend === 'webgpu' || !isForGpus(each))) {
      try {
        const leaveOut = (peer: string, reason: string): void =>
          fail(`${peer} is left out on ${backend}: ${reason}`);
        const results =
          chromium && !isForGpus(name)
            ? await chromium.run(name, backend)
            : runInNode(name, backend, sizes, leaveOut);
        for await (const result of results) {
          findings.push({ ...result, backend });
          console.log((options.json ? JSON.stringify : markdownRow)(findings.at(-1)!));
        }
      } catch (error) {
        fail(`${name} did not run on ${backend}: ${messageOf(error)}`);
      }
    }
  }
  await chromium?.close();
  say(['', ...sidesOf(findings).map((side) => `- ${side}`), ...findings.flatMap(kernelTable)].join('\n'));
}
