/** From the words on a command line to a run. Everything is checked before a device is opened. */
import { splitReport } from '../data/tasks/split';
import { shapeOf } from '../engine/lora';
import { METHOD_COMMANDS } from '../methods/commands';
import { readInput } from '../node/files';
import { withProgress } from '../node/progress';
import { nodeSandbox } from '../node/sandbox';
import { worldFor } from '../run/checks';
import { defaultsFor } from '../run/own/defaults';
import { checkTasksFit } from '../run/own/fit';

import { lineupFor, servedSettingsFor, settingsFor } from '../run/recipes';
import { methodOf } from '../run/registry';
import { remoteSettingsFor } from '../run/remote';
import { checkBaseModel, restoreRun } from '../run/restore';
import { isAllOnServer } from '../run/roles';
import { Run } from '../run/run';
import type { SavedRun } from '../run/savedRun';
import { pluginHas, type Inputs, type RunSpec, type Settings } from '../run/spec';
import { hasOutsideTeacher, taughtBy } from '../run/teacher';
import { evidenceNotes } from '../run/warmUp/checks';
import { readDemonstrations } from '../run/warmUp/demonstrationFile';
import { naming, Refusal } from '../trace/refusal';
import { searchOver } from '../worlds/own/corpus';
import { checkEngineFlags } from './engineOptions';
import { holdMcpServer, mcpFrom, type McpOptions } from './mcpOptions';
import type { Asked } from './methodCommands';
import { oneLine } from './output';
import { onRemoteEngine, onThisMachine, type PlacementOptions } from './placement';
import { problemFrom, type ProblemOptions } from './problemOptions';
import { checkResumable, pluginChange } from './resumable';
import { serverFrom, type ServerOptions } from './serverOptions';
import { settingsFromFlags, targetOf } from './target';
import { askedOfTeacher, taughtRolesFrom, type TeacherOptions } from './teacherOptions';
import { askedInWriting, type WrittenOptions } from './writtenOptions';

/** Each method's own flags are there too. */
export interface RunOptions
  extends PlacementOptions, ServerOptions, ProblemOptions, WrittenOptions, McpOptions, TeacherOptions {
  seed?: string;
  steps?: string;
  demonstrations?: string;
  set?: string[];
  resume?: string;
}

export interface OpenedRun {
  run: Run;
  modelName: string;
  saved?: SavedRun;
}

const LORA = { 'train.mode': 'lora' } as const;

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
  checkEngineFlags(options, saved);
  const isRemote = options.engine !== undefined;
  const { problem, reading, notes } = await problemFrom(options, saved?.spec, recipe);
  const mcp = await mcpFrom(options, saved?.spec);
  problem.mcpTools = mcp.tools;
  notes.push(...mcp.notes);
  if (options.demonstrations !== undefined)
    problem.demonstrations = readDemonstrations(
      options.demonstrations,
      await readInput(options.demonstrations),
    );
  const asked: Asked[] = [askedOfTeacher(options, recipe)];
  for (const { read } of METHOD_COMMANDS.values()) if (read) asked.push(await read(options, recipe));
  const given = { ...target.settings, ...flags };
  asked.push(await askedInWriting(options, given));
  if (given['credit.estimator'] && pluginHas(problem, 'estimator'))
    throw new Refusal("give either credit.estimator or a plug-in's estimator, and not both.");
  const overrides = {
    ...defaultsFor(problem, recipe, given),
    ...(options.adapter !== undefined && LORA),
    ...asked.reduce<Partial<Settings>>((all, { settings }) => ({ ...all, ...settings }), {}),
    ...(isRemote && remoteSettingsFor(recipe)),
    ...saved?.spec.settings,
    // One who says how many tasks to evaluate means that for the last evaluation too.
    ...(given['eval.tasks'] && { 'eval.finalTasks': 0 }),
    ...given,
  };
  const placing = { ...options, model: options.model ?? target.model };
  const placement = await (isRemote
    ? onRemoteEngine(placing, saved)
    : onThisMachine(placing, saved, {
        pocket: lineupFor(recipe, overrides).pocket,
        budgetGB: given['train.memoryGB'],
      }));
  const { model, name: modelName, adapter } = placement;
  notes.push(...placement.notes);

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
    engine: placement.engine,
    ...(adapter && { adapter: shapeOf(adapter) }),
  };
  if (saved) {
    checkResumable(saved, spec, options.acceptChangedPlugin);
    await checkBaseModel(saved, model);
  }
  const world = await naming(options.tasks ?? recipe, () => worldFor(spec, model));
  if (!saved) await checkTasksFit(model, spec, reading?.placeOf);
  for (const { check } of asked) check?.(spec);
  if (willTrain && hasOutsideTeacher(spec)) {
    const found = await placement.findTeacher(
      options.teacher ?? spec.teacher?.name ?? methodOf(spec).teaching!.ready,
    );
    spec = await taughtBy(spec, model, found.model, found.name, taughtRolesFrom(options));
  }
  spec = await placement.fit(spec);
  await server?.check();
  const { documents } = problem;
  if (documents)
    await withProgress('Indexing documents', 1, (progress) => searchOver(documents, progress.update));
  if (!saved) notes.push(...(await naming(options.tasks ?? recipe, () => evidenceNotes(spec, world))));
  if (reading)
    notes.push(...splitReport(settings.seed, reading.questions, settings['tasks.heldOutShare']).warnings);
  for (const note of notes) console.error(oneLine(note, Infinity));

  const { engine, teacher } = await placement.load();
  const provisions = { server, sandbox: nodeSandbox, mcp: mcp.server?.call, teacher };
  const run = await (saved
    ? restoreRun(engine, model, saved, spec, provisions)
    : Run.start(engine, model, spec, { ...provisions, adapter }));
  holdMcpServer(run, mcp.server);
  const change = saved && pluginChange(saved, spec);
  if (change) run.curves.changes.push(change);
  for (const { apply } of asked) await apply?.(run);
  return { run, modelName, saved };
}
