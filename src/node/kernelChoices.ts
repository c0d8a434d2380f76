/** The kernels that were found fastest on this machine, a file for each GPU and shape of model. */
import { createHash } from 'node:crypto';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ChoiceCache } from '../engine/webgpu/tuning';
import { userCache } from './hubEnvironment';

const folder = (): string => join(userCache(), 'tessera', 'kernels');
const pathOf = (key: string): string =>
  join(folder(), `${createHash('sha256').update(key).digest('hex').slice(0, 16)}.json`);

export const kernelChoices: ChoiceCache = {
  get: (key) => readFile(pathOf(key), 'utf8'),
  async set(key, choice) {
    await mkdir(folder(), { recursive: true });
    await writeFile(pathOf(key), choice);
  },
};
