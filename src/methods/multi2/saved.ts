/** The parts of a Multi2 run that live on the host, to and from a run file. */
import { z } from 'zod';
import { sourceOf } from '../../engine/tensors';
import { parseJson } from '../../io/folder';
import { readTensors, withPrefix, type StoredTensor, type WrittenTensors } from '../../models/safetensors';
import { Refusal } from '../../trace/refusal';
import type { Critic } from './critic';
import { shownDataSchema } from './dataFile';
import type { DataSet } from './dataSet';
import { FRESH_CAPACITY, type FreshBuffer } from './experience';

const [count, number] = [z.int().nonnegative(), z.number()];
export const countsSchema = z.object({ plannerSteps: count, criticSteps: count, freshAdded: count });
export type Multi2Counts = z.infer<typeof countsSchema>;

export const multi2MetricsSchema = z.object({
  loops: number,
  drift: number,
  mix: z.object({ expert: number, medium: number, fresh: number }),
  critic: z.object({ q: number, v: number, qLoss: number, vLoss: number, weight: number }).optional(),
});

export const craftingScoresSchema = z.object({
  deeper: number.nullable(),
  byLength: z.record(z.string(), z.object({ success: number, tasks: number })),
  tokensPerSolved: number.nullable(),
});

const ids = z.array(count).min(1);

const bufferSchema = z
  .array(z.object({ prompt: ids, reply: ids, reward: z.number(), next: ids.optional() }))
  .max(FRESH_CAPACITY);

/** The expert's patience is the one setting of the data that can change within a run. */
export interface Recorded {
  patience: number;
  data: DataSet;
}

const recordedSchema = z.object({ patience: count, data: shownDataSchema });

function jsonTensor(value: unknown): { shape: number[]; data: Uint8Array } {
  const data = new TextEncoder().encode(JSON.stringify(value));
  return { shape: [data.length], data };
}

const textOf = async ({ file, offset, bytes }: StoredTensor): Promise<string> =>
  new TextDecoder().decode(await file.read(offset, bytes));

/** Floats, and then bytes. `shown` is what an environment demonstrated, which it might not do alike a second time. */
export function hostTensorsOf(critic: Critic, fresh: FreshBuffer, shown?: Recorded): WrittenTensors {
  const tensors: WrittenTensors = new Map();
  for (const [name, { shape, data }] of critic.tensors)
    tensors.set(`critic/${name}`, { shape, data: data.slice() });
  tensors.set('buffer', jsonTensor(fresh.entries));
  return shown ? tensors.set('shown', jsonTensor(shown)) : tensors;
}

export async function shownIn(tensors: Map<string, StoredTensor>): Promise<Recorded | undefined> {
  const shown = tensors.get('shown');
  return shown && parseJson('its demonstrations', await textOf(shown), recordedSchema);
}

export async function restoreHostState(
  critic: Critic,
  fresh: FreshBuffer,
  counts: Multi2Counts,
  tensors: Map<string, StoredTensor>,
): Promise<void> {
  const buffer = tensors.get('buffer');
  if (!buffer) throw new Refusal("the state of Multi2's stages is missing.");
  const heads = await readTensors(withPrefix(tensors, 'critic/'));
  for (const [name, { shape, data }] of critic.tensors) {
    sourceOf(heads).check(name, shape);
    data.set(heads.get(name)!.data);
  }
  fresh.entries = parseJson('its buffer', await textOf(buffer), bufferSchema);
  fresh.added = counts.freshAdded;
  critic.steps = counts.criticSteps;
}
