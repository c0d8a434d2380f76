/** A run as one safetensors file: its record as JSON in the metadata, then its tensors. docs/reference/run-file.md has the format. */
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { download } from '../engine/transfer';
import { conform, parseJson, type ModelFile } from '../io/folder';
import { MAX_RANK } from '../models/adapter';
import { identityOf, namedModelSchema } from '../models/identity';
import {
  bytesIn,
  encodeSafetensors,
  openSafetensors,
  readTensors,
  withPrefix,
  type StoredTensor,
  type WrittenTensors,
} from '../models/safetensors';
import { onDevice } from '../rollout/agent';
import { naming, Refusal } from '../trace/refusal';
import { mcpToolSchema } from '../worlds/mcp/tool';
import { rewardSchema } from '../worlds/own/rewards';
import { TOOL_NAMES } from '../worlds/own/toolkit';
import { questionSchema } from '../worlds/questions';
import type { Curves } from './curves';
import { curvesSchema } from './curveSchemas';
import { settingsOfSaved, settingsToSave } from './migration';
import { recipeName } from './recipes';
import { inputKinds, methodOf, METHODS, specOf } from './registry';
import { isRemote } from './remote';
import type { Run } from './run';
import type { PastStep, SavedRun } from './savedRun';
import type { Settings } from './spec';
import { demonstrationSchema } from './warmUp/demonstrationFile';

const FORMAT = 1;
const DOCUMENTS = 'documents';

const count = z.int().nonnegative();
const checkpoint = z.string().startsWith('tinker://').nullable();
const settingsSchema = z.record(z.string(), z.unknown());
const pluginSchema = z.object({
  name: z.string(),
  parts: z.array(z.string()),
  fingerprint: z.string().optional(),
});
const documentsSchema = z.object({ name: z.string(), passages: count, fingerprint: z.string() });
const coreRecord = z.looseObject({
  recipe: z.string(),
  settings: settingsSchema,
  questions: z.array(questionSchema).optional(),
  reward: rewardSchema.optional(),
  tools: z.array(z.enum(TOOL_NAMES)).optional(),
  mcpTools: z.array(mcpToolSchema).min(1).optional(),
  documents: documentsSchema.optional(),
  demonstrations: z.array(demonstrationSchema).optional(),
  plugin: pluginSchema.optional(),
  adapter: z
    .record(z.string(), z.object({ rank: z.int().min(1).max(MAX_RANK), scale: z.number() }))
    .optional(),
  server: z.object({ model: z.string(), roles: z.array(z.string()).min(1) }).optional(),
  engine: z.object({ model: z.string() }).optional(),
  checkpoints: z.record(z.string(), checkpoint).optional(),
  model: namedModelSchema,
  teacher: namedModelSchema.extend({ roles: z.array(z.string()).min(1).optional() }).optional(),

  device: z.string(),
  kernels: z.object({ device: z.string(), variants: z.record(z.string(), z.string()) }).optional(),

  optimiserSteps: count,

  kept: z.array(
    z.object({
      step: count,
      pinned: z.boolean(),
      settings: settingsSchema,
      checkpoint: checkpoint.optional(),
    }),
  ),
});

function recordSchema(): z.ZodType<z.infer<typeof coreRecord> & { curves: Curves }> {
  const inputs = inputKinds().map(([key, { schema }]) => [key, schema.optional()]);
  const states = METHODS.flatMap(({ name, saved }) =>
    saved?.state ? [[name, saved.state.schema.optional()]] : [],
  );
  return coreRecord.extend({
    curves: curvesSchema(),
    ...(Object.fromEntries([...inputs, ...states]) as object),
  });
}

async function sha256(bytes: Uint8Array): Promise<string> {
  return bytesToHex(new Uint8Array(await crypto.subtle.digest('SHA-256', bytes as Uint8Array<ArrayBuffer>)));
}

/** Each tensor is hashed alone, so that the file is never held whole. */
async function checksumOf(
  record: string,
  names: string[],
  read: (name: string) => Promise<Uint8Array>,
): Promise<string> {
  let listing = `${record}\n`;
  for (const name of names.toSorted()) listing += `${name} ${await sha256(await read(name))}\n`;
  return sha256(utf8ToBytes(listing));
}

/** Where the run's weights are, as fields of its record. Those on this device are added to `tensors`. */
async function storeWeights(run: Run, kept: PastStep[], tensors: WrittenTensors): Promise<object> {
  const { engine } = run.agent;
  if (isRemote(engine)) {
    const checkpoints: SavedRun['checkpoints'] = {};
    for (const [prefix, adapter] of run.weightSets.remote) checkpoints[prefix] = await adapter.checkpoint();
    for (const path of [...Object.values(checkpoints), ...kept.map((past) => past.checkpoint ?? null)])
      engine.checkpoints.keep(path);
    return { device: 'remote', checkpoints };
  }
  const { backend } = onDevice(run.agent).engine;
  for (const [prefix, matrices] of run.weightSets.matrices) {
    for (const [name, tensor] of await download(backend, matrices)) tensors.set(prefix + name, tensor);
  }
  return { device: `${backend.name}: ${backend.description}`, kernels: backend.gpu?.choice };
}

export async function encodeRun(run: Run, modelName: string, kept: PastStep[] = []): Promise<Uint8Array[]> {
  if (!run.isWhole)
    throw new Refusal(`step ${run.step + 1} failed halfway, so the run cannot be saved as it is.`);
  const tensors: WrittenTensors = new Map();
  const whereabouts = await storeWeights(run, kept, tensors);
  for (const past of kept)
    past.tensors?.forEach((tensor, name) => tensors.set(`kept/${past.step}/${name}`, tensor));
  run.trainer.tensors?.forEach((tensor, name) => tensors.set(name, tensor));
  for (const { step, trace } of kept) tensors.set(`trace/${step}`, { shape: [trace.length], data: trace });
  const { documents, plugin } = run.spec;
  if (documents)
    tensors.set(DOCUMENTS, {
      shape: [documents.text.size],
      data: new Uint8Array(await documents.text.arrayBuffer()),
    });
  const record = {
    ...run.spec,
    settings: settingsToSave(run.spec),
    documents: documents && documentsSchema.parse(documents),
    plugin: plugin && pluginSchema.parse(plugin),
    model: { name: modelName, ...(await identityOf(run.agent.model)) },
    ...whereabouts,
    curves: run.curves,
    ...Object.fromEntries(run.weightSets.optimisers.map(([field, { steps }]) => [field, steps])),
    [methodOf(run.spec).name]: run.trainer.state,
    kept: kept.map(({ step, pinned, settings, checkpoint }) => ({
      step,
      pinned,
      checkpoint,
      settings: settingsToSave({ ...run.spec, settings }),
    })),
  };
  const tessera = JSON.stringify({ format: FORMAT, ...record });
  const checksum = await checksumOf(tessera, [...tensors.keys()], async (name) =>
    bytesIn(tensors.get(name)!.data),
  );
  return encodeSafetensors(tensors, { tessera, checksum });
}

const bytesOf = ({ file, offset, bytes }: StoredTensor): Promise<Uint8Array> => file.read(offset, bytes);

class NewerFormat extends Refusal {}

/** For a name that this version does not know. */
function asNewer<T>(path: string, read: () => T): T {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    throw new NewerFormat(`${path}: ${error.message} If a newer version wrote this file, update Tessera.`);
  }
}

async function readRunFile(file: ModelFile): Promise<SavedRun> {
  const { path } = file;
  const { metadata, tensors } = await openSafetensors(file);
  if (!metadata.tessera) throw new Refusal(`${path}: it is not a Tessera run file.`);
  const json = parseJson(path, metadata.tessera, z.looseObject({ format: z.int().min(1) }));
  if (json.format > FORMAT)
    throw new NewerFormat(
      `${path}: it has format ${json.format}, and this version reads up to ${FORMAT}. Update Tessera.`,
    );
  if (!metadata.checksum) throw new Refusal(`${path}: its checksum is missing.`);
  const found = await checksumOf(metadata.tessera, [...tensors.keys()], (name) =>
    bytesOf(tensors.get(name)!),
  );
  if (found !== metadata.checksum)
    throw new Refusal(`${path}: it is damaged: its contents do not match their checksum.`);

  const record = conform(path, json, recordSchema());
  const { kept, model, curves } = record;
  const counts = Object.entries(record).filter(([field]) => /optimiserSteps$/i.test(field));
  const optimiserSteps = conform(path, Object.fromEntries(counts), z.record(z.string(), count));
  if (record.documents && !tensors.has(DOCUMENTS)) throw new Refusal(`${path}: its documents are missing.`);
  const documents = record.documents && {
    ...record.documents,
    text: new Blob([(await bytesOf(tensors.get(DOCUMENTS)!)) as BlobPart]),
  };
  const lost = kept.find(({ step }) => !tensors.has(`trace/${step}`));
  if (lost) throw new Refusal(`${path}: the trace of step ${lost.step} is missing.`);
  const [spec, past] = asNewer(path, () => {
    const recipe = recipeName(record.recipe);
    const settingsOf = (saved: object): Settings => settingsOfSaved(recipe, saved);
    return [
      specOf({ ...record, recipe, settings: settingsOf(record.settings), documents }),
      kept.map((each) => ({ ...each, settings: settingsOf(each.settings) })),
    ] as const;
  });
  const { name, saved } = methodOf(spec);
  if (saved?.state && !record[name]) throw new Refusal(`${path}: ${saved.state.phrase} is missing.`);
  return {
    path,
    source: file,
    spec,
    model,
    kernels: record.kernels,
    checkpoints: record.checkpoints,
    curves,
    optimiserSteps,
    state: record[name],
    tensors,
    kept: past,
  };
}

/** Checks the whole file, and holds only its header. */
export function openRunFile(file: ModelFile): Promise<SavedRun> {
  return readRunFile(file).catch((error: unknown) => {
    if (!(error instanceof Refusal) || error instanceof NewerFormat) throw error;
    throw new Refusal(
      `${error.message} Nothing was changed. Choose another file, or an earlier copy of this one.`,
    );
  });
}

export const savedTrace = ({ tensors }: SavedRun, step: number): Promise<Uint8Array> =>
  bytesOf(tensors.get(`trace/${step}`)!);

export async function pastStepsOf(saved: SavedRun): Promise<PastStep[]> {
  const steps: PastStep[] = [];
  for (const past of saved.kept) {
    const stored = withPrefix(saved.tensors, `kept/${past.step}/`);
    const tensors = stored.size ? await naming(saved.path, () => readTensors(stored)) : undefined;
    steps.push({ ...past, trace: await savedTrace(saved, past.step), tensors });
  }
  return steps;
}
