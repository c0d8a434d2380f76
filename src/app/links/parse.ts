/** Reads a link. It is taken whole or refused whole, since part of one would pass for a run that it is not. */
import { LESSON_NAMES, RECORDING_NAMES } from '../../methods/lessons';
import { isOnHub } from '../../models/names';
import { checkSpec } from '../../run/checks';
import { MOST_STEPS } from '../../run/coreSettings';
import { recipeName } from '../../run/recipes';
import { nearest, parseSetting, SETTINGS } from '../../run/settings';
import type { SettingKey } from '../../run/spec';
import { teacherSource } from '../../run/teacher';
import { Refusal } from '../../trace/refusal';
import { curveTabs, VIEWS } from '../state/methodViews';
import { PAGES, PANEL_NAMES } from '../state/viewStore';
import {
  lastStepOf,
  settingsAfter,
  slugOf,
  startingSettings,
  type Link,
  type LinkedRun,
  type Selection,
} from './link';

const LONGEST_LINK = 16_000;
/** A refusal quotes the link, and must not become a page of a stranger's words. */
const LONGEST_FIELD = 120;

const RUN_FIELDS = ['model', 'backend'];
const SELECTION_FIELDS = ['trained', 'step', 'group', 'rollout', 'session', 'focus'];
const FIELDS = [
  ...['recipe', 'recording', 'lesson', 'part', 'page', 'curves', 'mode', 'embed'],
  ...RUN_FIELDS,
  ...SELECTION_FIELDS,
];

type Fields = Map<string, string>;

function fieldsOf(fragment: string): Fields {
  if (fragment.length > LONGEST_LINK) throw new Refusal(`it is longer than ${LONGEST_LINK} characters.`);
  const fields: Fields = new Map();
  const known = [...FIELDS, ...Object.keys(SETTINGS)];
  for (const [name, value] of new URLSearchParams(fragment)) {
    if (name.length + value.length > LONGEST_FIELD)
      throw new Refusal(`one of its fields is longer than ${LONGEST_FIELD} characters.`);
    if (!FIELDS.includes(name) && !Object.hasOwn(SETTINGS, name.split('@')[0]))
      throw new Refusal(`there is no field "${name}". Did you mean ${nearest(name, known)}?`);
    if (fields.has(name)) throw new Refusal(`it has ${name} twice.`);
    if (!value) throw new Refusal(`${name} has no value.`);
    fields.set(name, value);
  }
  return fields;
}

function oneOf<T extends string>(name: string, text: string, options: readonly T[]): T {
  if (options.includes(text as T)) return text as T;
  throw new Refusal(`${name} cannot be "${text}". It can be: ${options.join(', ')}.`);
}

function whole(name: string, text: string, least: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= MOST_STEPS) return Number(text);
  throw new Refusal(`${name} must be a whole number from ${least} to ${MOST_STEPS}, not "${text}".`);
}

function optional<T>(fields: Fields, name: string, read: (name: string, text: string) => T): T | undefined {
  return fields.has(name) ? read(name, fields.get(name)!) : undefined;
}

const choice = <T extends string>(fields: Fields, name: string, options: readonly T[]): T | undefined =>
  optional(fields, name, (_, text) => oneOf(name, text, options));

function bySlug<T extends string>(fields: Fields, name: string, options: readonly T[]): T | undefined {
  const slug = choice(fields, name, options.map(slugOf));
  return options.find((option) => slugOf(option) === slug);
}

const stepIn = (name: string, text: string): number => whole(name, text, 0);
const indexIn = (name: string, text: string): number => whole(name, text, 1) - 1;

function hubNameIn(name: string, text: string): string {
  if (isOnHub(text)) return text;
  throw new Refusal(`${name} must be a Hub name such as Qwen/Qwen3-0.6B, not "${text}".`);
}

function focusIn(name: string, text: string): string {
  const kinds = [...VIEWS.values()].flatMap(({ focus }) => focus ?? []);
  if (kinds.some(({ names }) => names.test(text))) return text;
  throw new Refusal(
    `${name} must be like ${kinds.map(({ examples }) => examples).join(', ')}, not "${text}".`,
  );
}

function runIn(fields: Fields): LinkedRun | undefined {
  const settings = [...fields].filter(([name]) => !FIELDS.includes(name));
  if (!fields.has('recipe')) {
    const stray = settings[0]?.[0] ?? RUN_FIELDS.find((name) => fields.has(name));
    if (stray) throw new Refusal(`it has ${stray}, but no recipe.`);
    return undefined;
  }
  const run: LinkedRun = {
    recipe: recipeName(fields.get('recipe')!),
    model: optional(fields, 'model', hubNameIn),
    backend: choice(fields, 'backend', ['webgpu', 'wasm']),
    settings: {},
    changes: [],
  };
  for (const [name, text] of settings) {
    const [key, when] = name.split(/@(.*)/s) as [SettingKey, string?];
    const setting = parseSetting(key, text);
    if (when === undefined) Object.assign(run.settings, setting);
    else if (key === 'steps' || SETTINGS[key].isFixed)
      throw new Refusal(`${key} has one value for a whole run, so it cannot have an @.`);
    else run.changes.push({ step: stepIn(`the step after ${key}@`, when), key, to: setting[key]! });
  }
  run.changes.sort((a, b) => a.step - b.step);
  return run;
}

/** Refuses fields that are each valid and make no run together. */
function checkRun(run: LinkedRun, selection?: Selection): void {
  const first = startingSettings(run);
  for (const settings of [first, ...run.changes.map(({ step }) => settingsAfter(run, step))]) {
    checkSpec({ recipe: run.recipe, settings });
    if (!run.model && (settings['rollout.constrained'] || settings['rollout.thinking']))
      throw new Refusal(
        'rollout.constrained and rollout.thinking need a pretrained model, and it names none.',
      );
  }
  if (teacherSource({ recipe: run.recipe, settings: first }) === 'model')
    throw new Refusal('its teacher cannot be a model, since a link names no teacher.');
  const last = lastStepOf(run, selection);
  if (last > first.steps) throw new Refusal(`it needs step ${last} of a run that ends at ${first.steps}.`);
}

function selectionIn(fields: Fields): Selection | undefined {
  const given = SELECTION_FIELDS.find((name) => fields.has(name));
  if (!given) return undefined;
  if (!fields.has('recipe') && !fields.has('recording'))
    throw new Refusal(`it has ${given}, but no recipe or recording.`);
  const trained = optional(fields, 'trained', stepIn);
  return {
    step: optional(fields, 'step', stepIn) ?? trained ?? 0,
    trained,
    group: optional(fields, 'group', indexIn),
    rollout: optional(fields, 'rollout', indexIn),
    session: fields.get('session'),
    focus: optional(fields, 'focus', focusIn),
  };
}

/** `fragment` is without its `#`. */
export function parseLink(fragment: string): Link {
  const fields = fieldsOf(fragment);
  const [run, selection] = [runIn(fields), selectionIn(fields)];
  if (run) checkRun(run, selection);
  const recording = choice(fields, 'recording', RECORDING_NAMES);
  if (run && recording) throw new Refusal('it has both a recipe and a recording.');
  const lesson = choice(fields, 'lesson', LESSON_NAMES);
  const part = optional(fields, 'part', indexIn);
  if (!lesson && part !== undefined) throw new Refusal('it has a part, but no lesson.');
  return {
    run,
    recording,
    selection,
    lesson: lesson ? { lesson, part: part ?? 0 } : undefined,
    page: bySlug(fields, 'page', PAGES),
    curves: bySlug(fields, 'curves', curveTabs()),
    isPresenting: choice(fields, 'mode', ['presenter']) && true,
    embedded: optional(fields, 'embed', (name, text) =>
      text.split(',').map((panel) => oneOf(`a panel in ${name}`, panel, PANEL_NAMES)),
    ),
  };
}
