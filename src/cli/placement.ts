/** Where a command's run has its model: on this machine, or on a remote engine. */
import { totalmem } from 'node:os';
import type { Adapter } from '../engine/lora';
import { loadAdapter } from '../models/adapter';
import type { Model, TextModel, Vet } from '../models/model';
import { withBits, type Bits } from '../models/names';
import { loadEngine, openEngine, type DeviceOptions } from '../node/device';
import { diskFolder } from '../node/files';
import { locateModel, movedTo, POCKET, type LocatedModel } from '../node/locate';
import { bestPlan, budgetFor, checkRoomFor, planRun } from '../run/plan';
import { REMOTE_NOTE } from '../run/remote';
import type { LoadedModel } from '../run/run';
import type { SavedRun } from '../run/savedRun';
import type { RunSpec } from '../run/spec';
import { naming, Refusal } from '../trace/refusal';
import { GB } from '../trace/units';
import { clientFrom, connectTo, type EngineOptions } from './engineOptions';

export interface PlacementOptions extends DeviceOptions, EngineOptions {
  model?: string;
  quantize?: string;
  adapter?: string;
}

export interface Placement extends LocatedModel<TextModel> {
  /** For the spec. */
  engine?: RunSpec['engine'];
  adapter?: Adapter;
  notes: string[];
  findTeacher(name: string): Promise<LocatedModel<TextModel>>;
  /** Refuses a run that would not fit. It may raise a budget that the user did not give. */
  fit(spec: RunSpec): Promise<RunSpec>;
  load(): Promise<{ engine: LoadedModel['engine']; teacher?: LoadedModel }>;
}

const MACHINE_GB = Math.min(1000, Math.floor(totalmem() / GB));
/** The smallest plan is also the slowest. */
const HEADROOM_GB = 1;

/** With no budget given, the default grows to what the run needs, so long as this machine has that much memory. */
async function withRoom(model: Model, spec: RunSpec, teacher?: Model): Promise<RunSpec> {
  const needed = budgetFor(await bestPlan(model, spec, 0, teacher));
  if (needed <= spec.settings['train.memoryGB']) return spec;
  return {
    ...spec,
    settings: { ...spec.settings, 'train.memoryGB': Math.min(Math.ceil(needed + HEADROOM_GB), MACHINE_GB) },
  };
}

export async function onThisMachine(
  options: PlacementOptions,
  saved: SavedRun | undefined,
  { pocket, budgetGB }: { pocket: string; budgetGB?: number },
): Promise<Placement> {
  const named = saved ? movedTo(options.model, saved.model.name) : (options.model ?? POCKET);
  const wanted = options.quantize ? withBits(named, Number(options.quantize) as Bits) : named;
  const vet: Vet = (config, bytes) => checkRoomFor(config, bytes, budgetGB ?? MACHINE_GB);
  const { model, name } = await locateModel(wanted === POCKET ? pocket : wanted, vet);
  let teacher: Model | undefined;
  return {
    model,
    name,
    adapter:
      options.adapter === undefined
        ? undefined
        : await loadAdapter(diskFolder(options.adapter), model.config),
    notes: [],
    async findTeacher(teacherName) {
      const found = await locateModel(teacherName, vet);
      teacher = found.model;
      return found;
    },
    async fit(asked) {
      const spec = budgetGB === undefined ? await withRoom(model, asked, teacher) : asked;
      await naming(name, () => planRun(model, spec, 0, teacher));
      return spec;
    },
    async load() {
      const engine = await openEngine(options, model);
      return {
        engine,
        teacher: teacher && { model: teacher, engine: await loadEngine(engine.backend, teacher) },
      };
    },
  };
}

export async function onRemoteEngine(options: PlacementOptions, saved?: SavedRun): Promise<Placement> {
  const was = saved?.spec.engine?.model;
  if (was && (options.model ?? was) !== was)
    throw new Refusal(`${saved.path}: it has ${was} on a remote engine, which cannot change.`);
  const client = clientFrom(options);
  const { model, name, engine } = await connectTo(
    client,
    was ?? options.model,
    options.tokenizer ?? saved?.model.name,
  );
  let teacher: LoadedModel | undefined;
  return {
    model,
    name,
    engine: { model: engine.name },
    notes: saved ? [] : [REMOTE_NOTE],
    async findTeacher(teacherName) {
      teacher = await naming('the teacher must be on the same engine', () => connectTo(client, teacherName));
      return { model: teacher.model, name: teacherName };
    },
    fit: async (spec) => spec,
    load: async () => ({ engine, teacher }),
  };
}
