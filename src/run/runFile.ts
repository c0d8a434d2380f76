/** A run as one safetensors file: its record as JSON in the metadata, then its tensors. docs/run-file.md has the format. */
import { z } from 'zod';
import type { Engine } from '../engine/engine';
import type { Tensors, TensorSource } from '../engine/tensors';
import { download, upload, type Placed } from '../engine/transfer';
import { conform, parseJson, type ModelFile } from '../models/folder';
import { fingerprint, type Model } from '../models/model';
import { encodeSafetensors, openSafetensors, storedSource } from '../models/safetensors';
import { naming, Refusal } from '../trace/refusal';
import type { Learner } from './method';
import { recipeName, settingsFor } from './recipes';
import { Run, type Curves, type RunSpec } from './run';
import { checkSettings } from './settings';

const FORMAT = 1;

const number = z.number();
const stepSchema = z.object({
  step: number,
  success: number,
  sessions: number,
  toolErrors: number,
  entropy: number,
  unscored: number,
  tokens: number,
  signal: number,
  kl: number,
  loss: number.nullable(),
  gradientNorm: number.nullable(),
  skipped: z.boolean(),
  allocation: z
    .object({
      normal: number,
      compaction: number,
      subagent: number,
      succeeded: number.nullable(),
      failed: number.nullable(),
    })
    .optional(),
  positiveGainShare: number.optional(),
  positiveGain: number.optional(),
});
const settingValue = z.union([z.string(), number, z.boolean()]);
const changeSchema = z.object({ step: number, key: z.string(), from: settingValue, to: settingValue });
const evaluationSchema = z.object({
  step: number,
  success: number,
  sessions: number,
  tasks: number,
  choices: z.array(z.array(number)),
});
const recordSchema = z.object({
  recipe: z.string(),
  settings: z.record(z.string(), z.unknown()),
  questions: z.array(z.object({ question: z.string(), answers: z.array(z.string()).min(1) })).optional(),
  model: z.object({ name: z.string(), fingerprint: z.string() }),
  device: z.string(),
  curves: z.object({
    steps: z.array(stepSchema),
    evaluations: z.array(evaluationSchema),
    changes: z.array(changeSchema).default([]),
  }),
  optimiserSteps: z.int().nonnegative(),
  teacherOptimiserSteps: z.int().nonnegative().optional(),
});

export interface SavedRun {
  path: string;
  spec: RunSpec;
  /** The base model is not in the file. This names it, and the fingerprint tells it from another of that name. */
  model: { name: string; fingerprint: string };
  curves: Curves;
  optimiserSteps: number;
  teacherOptimiserSteps?: number;
  tensors: TensorSource;
}

/** The matrices that change in a run, by the prefix of their names in the file. */
function stateOf(run: Run): [string, Placed[]][] {
  const of = ({ agent, optimiser }: Learner, owner: string): [string, Placed[]][] => [
    [`${owner}policy/`, agent.policy.own],
    [`${owner}mean/`, optimiser.means],
    [`${owner}variance/`, optimiser.variances],
  ];
  return [...of(run, ''), ...(run.teacher ? of(run.teacher, 'teacher/') : [])];
}

export async function encodeRun(run: Run, modelName: string): Promise<Uint8Array[]> {
  const { backend } = run.agent.engine;
  const tensors: Tensors = new Map();
  for (const [prefix, matrices] of stateOf(run)) {
    for (const [name, tensor] of await download(backend, matrices)) tensors.set(prefix + name, tensor);
  }
  const record: z.infer<typeof recordSchema> = {
    ...run.spec,
    model: { name: modelName, fingerprint: await fingerprint(run.agent.model) },
    device: `${backend.name}: ${backend.description}`,
    curves: run.curves,
    optimiserSteps: run.optimiser.steps,
    teacherOptimiserSteps: run.teacher?.optimiser.steps,
  };
  return encodeSafetensors(tensors, { tessera: JSON.stringify({ format: FORMAT, ...record }) });
}

export async function openRunFile(file: ModelFile): Promise<SavedRun> {
  const { path } = file;
  const { metadata, tensors } = await openSafetensors(file);
  if (!metadata.tessera) throw new Refusal(`${path}: it is not a Tessera run file.`);
  const json = parseJson(path, metadata.tessera, z.looseObject({ format: z.int().min(1) }));
  if (json.format > FORMAT) {
    throw new Refusal(
      `${path}: it has format ${json.format}, and this version reads up to ${FORMAT}. Update Tessera.`,
    );
  }
  const { recipe, settings, questions, ...state } = conform(path, json, recordSchema);
  const spec = await naming(path, (): RunSpec => {
    const name = recipeName(recipe);
    // A setting added since the file was written takes its default.
    return { recipe: name, settings: settingsFor(name, true, checkSettings(settings)), questions };
  });
  return { ...state, path, spec, tensors: storedSource(tensors) };
}

export async function checkBaseModel(saved: SavedRun, model: Model): Promise<void> {
  if ((await fingerprint(model)) === saved.model.fingerprint) return;
  throw new Refusal(
    `${saved.path}: it was trained from ${saved.model.name}, and ${model.path} has other weights.`,
  );
}

export async function restoreRun(
  engine: Engine,
  model: Model,
  saved: SavedRun,
  spec = saved.spec,
): Promise<Run> {
  const run = await Run.start(engine, model, saved.spec);
  for (const [prefix, matrices] of stateOf(run)) {
    const source: TensorSource = {
      check: (name, shape) => saved.tensors.check(prefix + name, shape),
      read: (name, first, count) => saved.tensors.read(prefix + name, first, count),
    };
    for (const placed of matrices) await naming(saved.path, () => upload(engine.backend, placed, source));
  }
  run.curves = structuredClone(saved.curves);
  run.optimiser.steps = saved.optimiserSteps;
  if (run.teacher) run.teacher.optimiser.steps = saved.teacherOptimiserSteps ?? 0;
  await naming(saved.path, () => run.change(spec.settings));
  return run;
}
