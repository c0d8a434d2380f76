/** WebGPU in Node, through Dawn. */
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { describeAdapter } from '../engine/webgpu/features';
import type { FoundGpu } from '../run/backends';
import { Refusal } from '../trace/refusal';
import { isSet } from './hubEnvironment';

/** Chrome and Chromium ship a software Vulkan driver, which Dawn can use on Linux when there is no other. */
const BROWSER_DRIVERS = ['/usr/lib/chromium', '/usr/lib64/chromium-browser', '/opt/google/chrome'].map(
  (folder) => `${folder}/vk_swiftshader_icd.json`,
);
const PROBE_TIMEOUT_MS = 30_000;

const PROBE = `
const { create } = await import(process.argv[1]);
const gpu = create([]);
const { description, vendor, architecture, isFallbackAdapter } = (await gpu.requestAdapter({ powerPreference: 'high-performance' })).info;
process.stdout.write(JSON.stringify({ description, vendor, architecture, isFallbackAdapter }), () => process.exit(gpu ? 0 : 1));`;

export const wantsSubgroupMatrices = (): boolean => isSet('TESSERA_SUBGROUP_MATRICES');

/** Dawn crashes if this is collected while a device lives. */
let gpu: GPU | undefined;

async function requestAdapter(): Promise<GPUAdapter> {
  // Dawn rounds timestamps to 100 µs, for the web's sake, and keeps subgroup matrices among its experiments.
  // They need f16, which it hides on NVIDIA's Vulkan driver.
  gpu ??= (await import('webgpu')).create([
    'disable-dawn-features=timestamp_quantization',
    ...(wantsSubgroupMatrices()
      ? ['enable-dawn-features=allow_unsafe_apis,vulkan_enable_f16_on_nvidia']
      : []),
  ]);
  const adapter = await gpu.requestAdapter({ powerPreference: 'high-performance' });
  if (!adapter) throw new Refusal('the WebGPU adapter has gone.');
  return adapter;
}

/** Looks from another process, because Dawn writes its complaints to standard error and a bad driver can crash. */
async function probe(environment: Record<string, string>): Promise<FoundGpu | undefined> {
  const dawn = pathToFileURL(createRequire(import.meta.url).resolve('webgpu')).href;
  const options = { env: { ...process.env, ...environment }, timeout: PROBE_TIMEOUT_MS };
  try {
    const { stdout } = await promisify(execFile)(
      process.execPath,
      ['--input-type=module', '-e', PROBE, dawn],
      options,
    );
    Object.assign(process.env, environment);
    return { ...describeAdapter(JSON.parse(stdout)), requestAdapter };
  } catch {
    return undefined;
  }
}

export async function findDawnGpu(insist: boolean): Promise<FoundGpu | undefined> {
  const found = await probe({});
  const driver = BROWSER_DRIVERS.find((path) => existsSync(path));
  const mayFallBack = insist && driver && !process.env.VK_ICD_FILENAMES;
  return found ?? (mayFallBack ? probe({ VK_ICD_FILENAMES: driver }) : undefined);
}
