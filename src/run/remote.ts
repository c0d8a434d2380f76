/** What changes when a run's model is on a remote engine. */
import type { Verbs } from '../engine/verbs';
import type { StepMetrics } from '../learning/report';
import type { RemoteEngine } from '../remote/engine';
import { Refusal } from '../trace/refusal';
import { mean } from '../trace/statistics';
import { methodOf, RECIPES } from './registry';
import type { RecipeName, RunSpec, SettingKey, Settings } from './spec';

export const isRemote = (engine: Verbs): engine is RemoteEngine => engine.place === 'server';

const NO_MASKS = 'the Tinker API has no token masks';

/** The one value that each of these can have there, and why. */
const FORCED: { [Key in SettingKey]?: [Settings[Key], string] } = {
  'rollout.constrained': [false, NO_MASKS],
  'rollout.spans': [false, NO_MASKS],
  'rollout.thinking': [false, `${NO_MASKS} to end a thought with`],
  'rollout.temperature': [1, 'its trainer scores at no other temperature'],
  'train.mode': ['lora', 'it trains only adapters'],
  'train.loraAlpha': [32, 'the server sets it'],
};

/** They go on top of a pretrained model's, and under the user's. */
export const remoteSettingsFor = (recipe: RecipeName): Partial<Settings> => ({
  ...RECIPES[recipe].remote,
  ...Object.fromEntries(Object.entries(FORCED).map(([key, [value]]) => [key, value])),
});

export const isIdleRemotely = (key: SettingKey): boolean => key in FORCED || key === 'train.memoryGB';

export const REMOTE_NOTE =
  'On a remote engine, constrained decoding is off and the temperature is 1, since its trainer can score nothing else. ' +
  'SkyRL ignores the gradient limit.';

export function checkRemote(spec: RunSpec): void {
  const { recipe, settings, engine, adapter } = spec;
  if (!engine) return;
  const { notRemote } = methodOf(spec);
  if (notRemote) throw new Refusal(`${recipe} cannot run on a remote engine: ${notRemote}.`);
  if (adapter)
    throw new Refusal('a remote engine cannot start from an adapter: the Tinker API takes no uploads.');
  for (const [key, [value, reason]] of Object.entries(FORCED))
    if (settings[key as SettingKey] !== value)
      throw new Refusal(`${key} must be ${value} on a remote engine: ${reason}.`);
}

/** Undefined until a remote engine has made an update. */
export function samplerGapInWords(steps: StepMetrics[]): string | undefined {
  const gaps = steps.flatMap(({ samplerGap }) => samplerGap ?? []);
  if (gaps.length === 0) return undefined;
  const [usual, largest] = [mean(gaps.map((gap) => gap.mean)), Math.max(...gaps.map((gap) => gap.largest))];
  return `The engine's sampler and trainer differed by ${usual.toFixed(3)} in a token's log-probability, and by ${largest.toFixed(3)} at most.`;
}
