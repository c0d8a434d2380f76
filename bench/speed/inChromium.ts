/** Runs cases in a page, each side in a worker of its own. */
import { readdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { launchChrome } from '../../scripts/chrome';
import { serveSite } from '../../scripts/site';
import { CASES, type CaseName } from '../../src/benchmark/cases';
import type { Side } from '../../src/benchmark/contest';
import type { Finding } from '../../src/benchmark/finding';
import { SMOLLM2_135M } from '../../src/models/shapes';
import type { BackendName } from '../../src/engine/backend';
import { locateModel } from '../../src/node/locate';
import { messageOf } from '../../src/trace/refusal';
import { exportOnnx, installTransformers } from './onnx';
import type { Order } from './page';
import { pythonHas, startTrainStep, startTransformers } from './pytorch';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';

export interface Chromium {
  version: string;
  run(name: CaseName, backend: BackendName): Promise<Finding[]>;
  close(): Promise<void>;
}

/** The folders that the page is served, besides its own. */
async function provisions(names: CaseName[]): Promise<Record<string, string>> {
  if (!names.some((name) => CASES[name].isLarge)) return {};
  const { folder } = (await locateModel(MODEL)).model;
  const model = dirname((await folder.open('config.json'))!.path);
  if (!names.includes('sampling')) return { model };
  try {
    return { model, packages: installTransformers(), export: exportOnnx(model) };
  } catch (error) {
    console.error(`transformers.js is left out: ${messageOf(error)}`);
    return { model };
  }
}

export async function openChromium(
  names: CaseName[],
  isSeeded: boolean,
  fail: (message: string) => void,
): Promise<Chromium> {
  const served = isSeeded ? {} : await provisions(names);
  const site = await serveSite('bench/speed/index.html', true, served);
  const browser = await launchChrome();

  async function run(name: CaseName, backend: BackendName): Promise<Finding[]> {
    const page = await browser.newPage();
    const [isLarge, onCpu] = [!!CASES[name].isLarge, backend === 'wasm'];
    let pytorch: Side | undefined =
      name === 'train-step' && onCpu && pythonHas('torch') ? await startTrainStep() : undefined;
    try {
      const crashed = new Promise<never>((_, reject) => page.on('pageerror', reject));
      await page.exposeFunction('pytorchStep', () => pytorch!.step());
      await page.exposeFunction('transformersStart', async (job: object) => {
        pytorch = await startTransformers(SMOLLM2_135M, job, false);
        return pytorch.description;
      });
      await page.exposeFunction('reportLeftOut', fail);
      await page.goto(site.address);
      const order: Order = {
        name,
        backend,
        model: served.model && isLarge ? { name: MODEL, files: readdirSync(served.model) } : undefined,
        pytorch: pytorch?.description,
        hasTransformers: isLarge && onCpu && pythonHas('torch, transformers, peft'),
        hasOnnx: 'export' in served,
      };
      return await Promise.race([page.evaluate((each) => runOrder(each), order), crashed]);
    } finally {
      pytorch?.close?.();
      await page.close();
    }
  }

  return {
    version: browser.version(),
    run,
    async close() {
      await browser.close();
      await site.close();
    },
  };
}
