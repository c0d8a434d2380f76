/** From the words on a command line to a run. Everything is checked before a device is opened. */
import { totalmem } from 'node:os';
import { splitReport } from '../data/tasks/split';
import { shapeOf } from '../engine/lora';
import { METHOD_COMMANDS } from '../methods/commands';
import { loadAdapter } from '../models/adapter';
import type { Model, Vet } from '../models/model';
import { withBits, type Bits } from '../models/names';
import { loadEngine, openEngine, type DeviceOptions } from '../node/device';
import { diskFolder, readInput } from '../node/files';
import { locateModel, movedTo, POCKET } from '../node/locate';
import { withProgress } from '../node/progress';
import { nodeSandbox } from '../node/sandbox';
import { worldFor } from '../run/checks';
import { defaultsFor } from '../run/own/defaults';
import { checkTasksFit } from '../run/own/fit';
import { bestPlan, budgetFor, checkRoomFor, planRun } from '../run/plan';
import { lineupFor, servedSettingsFor, settingsFor } from '../run/recipes';
import { methodOf } from '../run/registry';
import { checkBaseModel, restoreRun } from '../run/restore';
import { isAllOnServer } from '../run/roles';
import { Run } from '../run/run';
import type { SavedRun } from '../run/savedRun';
import { pluginHas, type Inputs, type RunSpec, type Settings } from '../run/spec';
import { hasOutsideTeacher, taughtBy } from '../run/teacher';
import { evidenceNotes } from '../run/warmUp/checks';
import { readDemonstrations } from '../run/warmUp/demonstrationFile';
import { naming, Refusal } from '../trace/refusal';
import { GB } from '../trace/units';
import { searchOver } from '../worlds/own/corpus';
import type { Asked } from './methodCommands';
import { oneLine } from './output';
import { problemFrom, type ProblemOptions } from './problemOptions';
import { checkResumable, pluginChange } from './resumable';
import { serverFrom, type ServerOptions } from './serverOptions';
import { settingsFromFlags, targetOf } from './target';

/** Each method's own flags are there too. */
export interface RunOptions extends DeviceOptions, ServerOptions, ProblemOptions {
  seed?: string;
  steps?: string;
  model?: string;
  quantize?: string;
  adapter?: string;

  demonstrations?: string;
  set?: string[];
  resume?: string;
}

export interface OpenedRun {
  run: Run;
  modelName: string;
  saved?: SavedRun;
}

const MACHINE_GB = Math.min(1000, Math.floor(totalmem() / GB));
/** The smallest plan is also the slowest. */
const HEADROOM_GB = 1;
const LORA = { 'train.mode': 'lora' } as const;

/** With no budget given, the default grows to what the run needs, so long as this machine has that much memory. */
async function withRoom(model: Model, spec: RunSpec, teacher?: Model): Promise<RunSpec> {
  const needed = budgetFor(await bestPlan(model, spec, 0, teacher));
  if (needed <= spec.settings['train.memoryGB']) return spec;
  return {
    ...spec,
    settings: { ...spec.settings, 'train.memoryGB': Math.min(Math.ceil(needed + HEADROOM_GB), MACHINE_GB) },
  };
}

/** A run that will not train loads no teacher. */
export async function openRun(
  name: string | undefined,
  options: RunOptions,
  willTrain = true,
): Promise<OpenedRun> {
  const flags = settingsFromFlags(options);
  const { recipe, saved, ...target } = await targetOf(name, options.resume);
  if (saved && options.adapter !== undefined)
    throw new Refusal(`${saved.path}: it has weights of its own. --adapter is for starting a new run.`);
  const { problem, reading, notes } = await problemFrom(options, saved?.spec, recipe);
  if (options.demonstrations !== undefined)
    problem.demonstrations = readDemonstrations(
      options.demonstrations,
      await readInput(options.demonstrations),
    );
  const asked: Asked[] = [];
  for (const { read } of METHOD_COMMANDS.values()) if (read) asked.push(await read(options, recipe));
  const given = { ...target.settings, ...flags };
  if (given['credit.estimator'] && pluginHas(problem, 'estimator'))
    throw new Refusal("give either credit.estimator or a plug-in's estimator, and not both.");
  const overrides = {
    ...defaultsFor(problem, recipe, given),
    ...(options.adapter !== undefined && LORA),
    ...asked.reduce<Partial<Settings>>((all, { settings }) => ({ ...all, ...settings }), {}),
    ...saved?.spec.settings,
    // One who says how many tasks to evaluate means that for the last evaluation too.
    ...(given['eval.tasks'] && { 'eval.finalTasks': 0 }),
    ...given,
  };
  const named = saved
    ? movedTo(options.model ?? target.model, saved.model.name)
    : (options.model ?? target.model ?? POCKET);
  const wanted = options.quantize ? withBits(named, Number(options.quantize) as Bits) : named;
  const vet: Vet = (config, bytes) => checkRoomFor(config, bytes, given['train.memoryGB'] ?? MACHINE_GB);
  const { model, name: modelName } = await locateModel(
    wanted === POCKET ? lineupFor(recipe, overrides).pocket : wanted,
    vet,
  );
  const adapter =
    options.adapter === undefined ? undefined : await loadAdapter(diskFolder(options.adapter), model.config);
  const local = settingsFor(recipe, model.isPocket, overrides);
  const { server, served } = serverFrom(options, {
    ...problem,
    recipe,
    settings: local,
    server: saved?.spec.server,
  });
  const settings = isAllOnServer({ recipe, server: served }) ? servedSettingsFor(recipe, overrides) : local;
  let spec: RunSpec = {
    ...saved?.spec,
    recipe,
    settings,
    ...problem,
    ...asked.reduce<Inputs>((all, { inputs }) => ({ ...all, ...inputs }), {}),
    server: served,
    ...(adapter && { adapter: shapeOf(adapter) }),
  };
  if (saved) {
    checkResumable(saved, spec, options.acceptChangedPlugin);
    await checkBaseModel(saved, model);
  }
  const world = await naming(options.tasks ?? recipe, () => worldFor(spec, model));
  if (!saved) await checkTasksFit(model, spec, reading?.placeOf);
  for (const { check } of asked) check?.(spec);
  let teacher: Model | undefined;
  if (willTrain && hasOutsideTeacher(spec)) {
    const chosen = asked.find((each) => each.teacher !== undefined)?.teacher;
    const found = await locateModel(chosen ?? spec.teacher?.name ?? methodOf(spec).teaching!.ready, vet);
    [spec, teacher] = [await taughtBy(spec, model, found.model, found.name), found.model];
  }
  if (given['train.memoryGB'] === undefined) spec = await withRoom(model, spec, teacher);
  await naming(modelName, () => planRun(model, spec, 0, teacher));
  await server?.check();
  const { documents } = problem;
  if (documents)
    await withProgress('Indexing documents', 1, (progress) => searchOver(documents, progress.update));
  if (!saved) notes.push(...(await naming(options.tasks ?? recipe, () => evidenceNotes(spec, world))));
  if (reading)
    notes.push(...splitReport(settings.seed, reading.questions, settings['tasks.heldOutShare']).warnings);
  for (const note of notes) console.error(oneLine(note, Infinity));

  const engine = await openEngine(options, model);
  const provisions = {
    server,
    sandbox: nodeSandbox,
    teacher: teacher && { model: teacher, engine: await loadEngine(engine.backend, teacher) },
  };
  const run = await (saved
    ? restoreRun(engine, model, saved, spec, provisions)
    : Run.start(engine, model, spec, { ...provisions, adapter }));
  const change = saved && pluginChange(saved, spec);
  if (change) run.curves.changes.push(change);
  for (const { apply } of asked) await apply?.(run);
  return { run, modelName, saved };
}
