import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { POCKET_CONFIG } from '../methods/pocket/blueprint';
import { pretrainPocket } from '../methods/pocket/pretrain';
import { parseSetting } from '../run/settings';
import { openBackend, type DeviceOptions } from './device';
import { checkWritable, onFile, writeAtomically } from './files';
import { withProgress } from './progress';

export interface PocketOptions extends DeviceOptions {
  to: string;
  seed: string;
  steps: string;
}

export async function buildPocket(options: PocketOptions): Promise<void> {
  const seed = parseSetting('seed', options.seed).seed!;
  const steps = parseSetting('steps', options.steps).steps!;
  await onFile(options.to, () => mkdir(options.to, { recursive: true }));
  await checkWritable(join(options.to, 'model.safetensors'));

  const backend = await openBackend(options, POCKET_CONFIG);
  const { files, skills } = await withProgress('Teaching Pocket', steps, ({ update }) =>
    pretrainPocket(backend, {
      seed,
      steps,
      onStep: (step, loss) => update(step, `· loss ${loss.toFixed(3)}`),
    }),
  );
  for (const [name, parts] of files) await writeAtomically(join(options.to, name), parts);

  if (options.json) return console.log(JSON.stringify({ event: 'pocket', skills }));
  console.log(`Wrote ${options.to}. The chance of a right reply, by role:`);
  for (const [role, skill] of Object.entries(skills)) console.log(`  ${role.padEnd(10)} ${skill.toFixed(3)}`);
}
