/** What Compare keeps of a run: its curves, and enough to tell it from others, without its tasks or documents. */
import { sha256 } from '@noble/hashes/sha2.js';
import { bytesToHex, utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { isRecord } from '../data/tables/table';
import type { Curves } from './curves';
import { changesSchema, evaluationsSchema } from './curveSchemas';
import { settingsOfSaved } from './migration';
import type { Plugin } from './plugins/api';
import { recipeName } from './recipes';
import { inputKinds } from './registry';
import { SETTINGS } from './settings';
import { pluginHas, type RunSpec } from './spec';
import { teacherSource } from './teacher';

/** One thing in which runs may differ. */
export interface Trait {
  words: string;
  /** Tells apart two that have the same words, such as two plug-ins in files of one name. */
  digest?: string;
}

export interface ComparedRun {
  /** It has the settings at the run's end. */
  spec: Pick<RunSpec, 'recipe' | 'settings'>;
  /** By label. One that has a setting's label stands in its place. */
  traits?: Record<string, Trait>;
  /** The file that it came from, if it was not played here. */
  source?: string;
  curves: Pick<Curves, 'evaluations' | 'changes'>;
}

export const comparedRunSchema = (): z.ZodType<ComparedRun> =>
  z.object({
    spec: z
      .object({ recipe: z.string().transform(recipeName), settings: z.looseObject({}) })
      .transform(({ recipe, settings }) => ({ recipe, settings: settingsOfSaved(recipe, settings) })),
    traits: z.record(z.string(), z.object({ words: z.string(), digest: z.string().optional() })).optional(),
    source: z.string().optional(),
    curves: z.object({ evaluations: evaluationsSchema(), changes: changesSchema }),
  });

const digests = new WeakMap<object, string>();

/** The order of keys does not count, since reading a run file changes it. */
function digestOf(value: object | undefined): string | undefined {
  if (!value) return undefined;
  if (!digests.has(value)) {
    const text = JSON.stringify(value, (_, part: unknown) =>
      isRecord(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
    );
    digests.set(value, bytesToHex(sha256(utf8ToBytes(text))).slice(0, 16));
  }
  return digests.get(value);
}

/** `model` is absent for the recipe's own Pocket. */
export function traitsOf(
  spec: RunSpec,
  model?: { name: string; fingerprint?: string },
): Record<string, Trait> {
  const { questions, server, adapter, teacher, reward, tools = [], documents, plugin } = spec;
  const isPlugins = (part: keyof Plugin): Trait | false =>
    pluginHas(spec, part) && { words: 'the plug-in’s' };
  const toolNames = [
    ...(documents ? [`search in ${documents.name}`] : []),
    ...tools,
    ...(spec.mcpTools ?? []).map(({ name }) => `${name} by MCP`),
    ...(isPlugins('tools') || pluginHas(spec, 'world.tools') ? ['the plug-in’s'] : []),
  ];
  const traits: Record<string, Trait | false | undefined> = {
    Recipe: isPlugins('workflow') || { words: spec.recipe },
    Model: { words: model?.name ?? 'Pocket', digest: model?.fingerprint },
    Tasks: isPlugins('world') ||
      isPlugins('environment') || {
        words: questions ? `${questions.length} from a file, opening "${questions[0].question}"` : 'built in',
        digest: digestOf(questions),
      },
    Reward: isPlugins('reward') || { words: reward ? Object.values(reward).join(' ') : 'the default' },
    Tools: { words: toolNames.join(', ') || 'the default', digest: documents?.fingerprint },
    'Plug-in': {
      words: plugin?.name ?? 'none',
      digest: digestOf(plugin && { ...plugin, loaded: undefined }),
    },
    Server: { words: server ? `${server.model} as ${server.roles.join(', ')}` : 'none' },
    Engine: spec.engine && { words: 'remote' },
    Start: { words: adapter ? 'an imported adapter' : 'the model', digest: digestOf(adapter) },

    [SETTINGS['credit.estimator'].label]: isPlugins('estimator'),
    Teacher: teacherSource(spec) === 'model' &&
      teacher && {
        words: teacher.name + (teacher.roles ? `, of the ${teacher.roles.join(', ')}` : ''),
        digest: [teacher.fingerprint, ...(teacher.roles?.toSorted() ?? [])].join(),
      },
  };
  for (const [key, { label, describe }] of inputKinds())
    if (spec[key]) traits[label] = { words: describe(spec[key]), digest: digestOf(spec[key]) };
  return Object.fromEntries(Object.entries(traits).filter((entry): entry is [string, Trait] => !!entry[1]));
}
