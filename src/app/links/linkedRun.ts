/** How much of a run a link can hold. */
import { isOnHub } from '../../models/names';
import { settingsFor } from '../../run/recipes';
import { inputKinds } from '../../run/registry';
import { isAllOnServer } from '../../run/roles';
import { fixedKeys, pickSettings, settingKeys } from '../../run/settings';
import { isOwn, type SettingKey, type Settings } from '../../run/spec';
import { settingsWithoutTeacher, teacherSource } from '../../run/teacher';
import { viewOf } from '../state/methodViews';
import { editedIn, type RunState } from '../state/runState';
import { changesKey, startingSettings, type LinkedChange, type LinkedRun } from './link';

const isFromFolder = ({ model }: RunState): boolean => !!model && !isOnHub(model.name);

/** What this run depends on and no link holds, in words. With any of it, a link gives another run. */
export function leftOutOf(run: RunState): string[] {
  const { server, adapter, startingAdapter } = run;
  const edited = editedIn(run);
  return [
    isOwn(run) && 'your tasks, with their reward, tools and documents',
    isFromFolder(run) && 'the model from your folder',
    (adapter || startingAdapter) && 'the adapter that it started from',
    teacherSource(run) === 'model' && 'the teacher’s model',
    server && 'the server',
    run.engine && 'the remote engine',
    ...inputKinds().map(([key, { phrase }]) => run[key] && phrase),
    edited && `your edits of the ${edited}`,
    viewOf(run).leftOut?.(run),
  ].filter((each) => typeof each === 'string');
}

/** The settings that the run started with, and each later change. One that no step has used yet comes last. */
function historyOf({ settings, traces, steps }: RunState): { first: Settings; changes: LinkedChange[] } {
  const { changes: recorded = [], settings: sampledWith = settings } = traces.at(-1) ?? {};
  const first: Record<string, unknown> = { steps: Math.max(settings.steps, steps.length) };
  const changes: LinkedChange[] = [];
  for (const key of settingKeys().filter((each) => each !== 'steps')) {
    const own = recorded.filter((change) => change.key === key);
    let value = (first[key] = own[0]?.from ?? sampledWith[key]);
    // Of several changes between two steps, only the last counts.
    const byStep = new Map(own.map(({ step, to }) => [step, to])).set(steps.length, settings[key]);
    for (const [step, to] of byStep) {
      if (to !== value) changes.push({ step, key, to: to as LinkedChange['to'] });
      value = to;
    }
  }
  return { first: first as unknown as Settings, changes: changes.sort((a, b) => a.step - b.step) };
}

/** The seed, and what differs from the recipe. Some defaults follow from the settings that are fixed in a run. */
function overridesIn({ recipe, model }: RunState, settings: Settings): Partial<Settings> {
  const pick = (keys: SettingKey[]): Partial<Settings> => pickSettings(settings, keys);
  const plain = settingsFor(recipe, !model);
  const fixed = fixedKeys().filter((key) => settings[key] !== plain[key]);
  const usual = settingsFor(recipe, !model, pick(fixed));
  return pick(
    settingKeys().filter((key) => key === 'seed' || fixed.includes(key) || settings[key] !== usual[key]),
  );
}

export function linkedRunOf(run: RunState): LinkedRun {
  const { recipe, model, backendChoice, settings } = run;
  // Its settings suit a model that the link cannot name.
  if (isFromFolder(run) || isAllOnServer(run) || run.engine)
    return { recipe, settings: { seed: settings.seed }, changes: [] };
  const { first, changes } = leftOutOf(run).length ? { first: { ...settings }, changes: [] } : historyOf(run);
  if (teacherSource(run) === 'model') Object.assign(first, settingsWithoutTeacher(run));
  return {
    recipe,
    model: model?.name,
    backend: backendChoice === 'auto' ? undefined : backendChoice,
    settings: overridesIn(run, first),
    changes,
  };
}

/** Whether every step that `run` has taken is a step of the linked run, which then need not start again. */
export function isOnTheWay(run: RunState, linked: LinkedRun): boolean {
  if (run.recording || run.status === 'failed' || !run.traces.length || leftOutOf(run).length) return false;
  const own = linkedRunOf(run);
  function pastOf(each: LinkedRun): string {
    const first = startingSettings(each);
    const made = each.changes.filter(({ step }) => step < run.steps.length);
    return JSON.stringify([
      each.recipe,
      each.model,
      each.backend ?? own.backend,
      settingKeys().map((key) => key !== 'steps' && first[key]),
      changesKey(made),
    ]);
  }
  return pastOf(own) === pastOf(linked);
}
