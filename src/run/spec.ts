/** What a run is asked to do, as plain data. Each method adds its own settings and inputs to these types. */
import type { AdapterShape } from '../engine/lora';
import type { NamedModel } from '../models/identity';
import type { McpTool } from '../worlds/mcp/tool';
import type { Documents } from '../worlds/own/corpus';
import type { RewardRule } from '../worlds/own/rewards';
import type { ToolName } from '../worlds/own/toolkit';
import type { Question } from '../worlds/questions';
import type { Plugin } from './plugins/api';
import type { LoadedPlugin } from './plugins/loaded';
import type { RecordedDemonstration } from './warmUp/demonstrationFile';

export interface Settings {}
export type SettingKey = keyof Settings;

/** Files that a method's runs can be given, such as a data set. */
export interface Inputs {}

export type RecipeName = string;

export interface Problem {
  /** In place of the recipe's world. */
  questions?: Question[];
  /** A saved run may name none. A reply must then be an answer but for case, spacing and a closing full stop. */
  reward?: RewardRule;
  tools?: ToolName[];
  /** Those that the user picked. Their server is no part of a run, so opening a run file never starts or calls one. */
  mcpTools?: McpTool[];
  documents?: Documents;
  /** For a warm-up. */
  demonstrations?: RecordedDemonstration[];
  /** A run file has its name, parts and fingerprint, and never its code. */
  plugin?: { name: string; parts: string[]; fingerprint?: string; loaded?: LoadedPlugin };
}

/** Every field is there, so spreading the result also clears what the problem lacks. */
export const problemOf = ({
  questions,
  reward,
  tools,
  mcpTools,
  documents,
  demonstrations,
  plugin,
}: Problem): Problem => ({
  questions,
  reward,
  tools,
  mcpTools,
  documents,
  demonstrations,
  plugin,
});

export const pluginHas = (
  { plugin }: Problem,
  part: keyof Plugin | 'world.tools' | 'environment.demonstrate',
): boolean => plugin?.parts.includes(part) ?? false;

export const isOwn = (problem: Problem): boolean => !!problem.questions || pluginHas(problem, 'world');

export const hasEnvironment = (problem: Problem): boolean => pluginHas(problem, 'environment');

export const hasTools = (problem: Problem): boolean =>
  !!(problem.tools?.length || problem.mcpTools?.length || problem.documents) ||
  pluginHas(problem, 'tools') ||
  pluginHas(problem, 'world.tools');

/** With a model and a device, this decides everything that a run does. */
export interface RunSpec extends Problem, Inputs {
  recipe: RecipeName;
  settings: Settings;
  /** That of the imported adapter which the run started from. It takes the place of the LoRA settings. */
  adapter?: AdapterShape;
  /** Its address and key are no part of a run, so opening a run file never calls anyone. */
  server?: { model: string; roles: string[] };
  /** The remote engine's name for the model, in a run that has one. It has no address either. */
  engine?: { model: string };
  /** A teacher that is a model of its own. It is named as the base is, and is not in the run file. */
  teacher?: NamedModel & {
    /** Those that it teaches, if they were chosen. */
    roles?: string[];
  };
}

/** The part of a spec that says what its stages and roles are. */
export type Course = Pick<RunSpec, 'recipe' | 'settings'>;
