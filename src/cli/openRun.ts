/** From the words on a command line to a run. Everything is checked before a device is opened. */
import { z } from 'zod';
import { parseJson } from '../models/folder';
import { castFor, RECIPES, recipeName, settingsFor, type RecipeName } from '../run/recipes';
import { Run, worldFor, type RunSpec } from '../run/run';
import { checkBaseModel, openRunFile, restoreRun, type SavedRun } from '../run/runFile';
import { checkSettings, FIXED_IN_A_RUN, parseSetting, type Settings } from '../run/settings';
import { naming, Refusal } from '../trace/refusal';
import { openEngine, type DeviceOptions } from './device';
import { diskFile, kindOf, readInput } from './files';
import { locateModel, POCKET } from './locate';
import { readQuestions } from './questionFile';

export interface RunOptions extends DeviceOptions {
  seed?: string;
  steps?: string;
  model?: string;
  tasks?: string;
  set?: string[];
  resume?: string;
}

export interface OpenedRun {
  run: Run;
  modelName: string;
}

/** What a recipe's name, a settings file or a run file asks for. */
interface Target {
  recipe: RecipeName;
  settings: Partial<Settings>;
  model?: string;
  saved?: SavedRun;
}

const settingsFileSchema = z.looseObject({ recipe: z.string(), model: z.string().optional() });

/** `{"train": {"kl": 0}}` means the same as `{"train.kl": 0}`. */
function flattened(record: object, prefix = ''): [string, unknown][] {
  return Object.entries(record).flatMap(([key, value]): [string, unknown][] =>
    value?.constructor === Object ? flattened(value, `${prefix}${key}.`) : [[prefix + key, value]],
  );
}

export function settingsFromFlags({
  seed,
  steps,
  set = [],
}: Pick<RunOptions, 'seed' | 'steps' | 'set'>): Partial<Settings> {
  const pairs = set.map((pair) => {
    const [, key, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (!key) throw new Refusal(`--set takes key=value, not "${pair}".`);
    return [key.trim(), value];
  });
  const all = [...pairs, ...Object.entries({ seed, steps })];
  return Object.assign(
    {},
    ...all.map(([key, value]) => (value === undefined ? {} : parseSetting(key, value))),
  );
}

async function savedTarget(path: string): Promise<Target> {
  const saved = await openRunFile(await diskFile(path));
  return { recipe: saved.spec.recipe, settings: {}, model: saved.model.name, saved };
}

/** A run file opens with the length of its header, whose top four bytes are zero. No text file does. */
async function isRunFile(path: string): Promise<boolean> {
  const file = await diskFile(path);
  return file.size >= 8 && (await file.read(4, 4)).every((byte) => byte === 0);
}

async function readTarget(name: string): Promise<Target> {
  const looksLikePath = /[./\\]/.test(name) || (await kindOf(name)) === 'file';
  if (Object.hasOwn(RECIPES, name) || !looksLikePath) return { recipe: recipeName(name), settings: {} };
  if (await isRunFile(name)) return savedTarget(name);
  const { recipe, model, ...settings } = parseJson(name, await readInput(name), settingsFileSchema);
  return naming(name, () => {
    return {
      recipe: recipeName(recipe),
      model,
      settings: checkSettings(Object.fromEntries(flattened(settings))),
    };
  });
}

async function targetOf(name: string | undefined, resume: string | undefined): Promise<Target> {
  const named = name === undefined ? undefined : await readTarget(name);
  if (resume === undefined) {
    if (!named) throw new Refusal(`name a recipe (${Object.keys(RECIPES).join(', ')}) or a file.`);
    return named;
  }
  if (named?.saved)
    throw new Refusal(`${name} and ${resume} are both run files. Give only the one to go on from.`);
  const resumed = await savedTarget(resume);
  if (named && named.recipe !== resumed.recipe) {
    throw new Refusal(`${resume}: it is a run of ${resumed.recipe}, not of ${named.recipe}.`);
  }
  return { ...resumed, model: named?.model ?? resumed.model, settings: named?.settings ?? {} };
}

function checkResumable(saved: SavedRun, { settings, questions }: RunSpec): void {
  const changed = FIXED_IN_A_RUN.find((key) => settings[key] !== saved.spec.settings[key]);
  if (changed)
    throw new Refusal(
      `${saved.path}: it has ${changed} ${saved.spec.settings[changed]}, which cannot change.`,
    );
  if (JSON.stringify(questions) !== JSON.stringify(saved.spec.questions)) {
    throw new Refusal(
      `${saved.path}: it was trained on other tasks than --tasks gives, so none would be safely held out.`,
    );
  }
}

export async function openRun(name: string | undefined, options: RunOptions): Promise<OpenedRun> {
  const flags = settingsFromFlags(options);
  const { recipe, saved, ...target } = await targetOf(name, options.resume);
  const questions = options.tasks === undefined ? saved?.spec.questions : await readQuestions(options.tasks);
  const overrides = { ...saved?.spec.settings, ...target.settings, ...flags };
  const wanted = options.model ?? target.model ?? POCKET;
  const { model, name: modelName } = await locateModel(
    wanted === POCKET ? castFor(recipe, overrides).pocket : wanted,
  );
  const settings = settingsFor(recipe, model.isPocket, overrides);
  const spec: RunSpec = { recipe, settings, questions };
  if (saved) {
    checkResumable(saved, spec);
    await checkBaseModel(saved, model);
  }
  await naming(options.tasks ?? recipe, () => worldFor(spec, model));

  const engine = await openEngine(options, model);
  return {
    modelName,
    run: await (saved ? restoreRun(engine, model, saved, spec) : Run.start(engine, model, spec)),
  };
}
