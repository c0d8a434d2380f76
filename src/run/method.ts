/** All that the core knows of a paper. Only a name and a recipe are required. CONTRIBUTING.md walks through one. */
import type { z } from 'zod';
import type { Estimator } from '../credit/estimator';
import type { StepMetrics, StepReport } from '../learning/report';
import type { TextModel } from '../models/model';
import type { Limits, Workflow } from '../rollout/workflow';
import type { Group, Task } from '../trace/records';
import type { World } from '../worlds/world';
import type { ExportPart } from './exportPart';
import type { Recipe } from './recipe';
import type { Setting, Situation } from './setting';
import type { Course, Inputs, RecipeName, RunSpec, SettingKey, Settings } from './spec';
import type { Stage } from './stage';
import type { RunContext, Trainer } from './trainer';

/** What a run needs memory for, where that is not one learner that plays the recipe's workflow. */
export interface Needs {
  /** Sets of trained weights that play in one rollout, and frozen copies that the method keeps. */
  policies?: number;
  copies?: number;
  /** Tasks that may make longer sessions than the training tasks do. */
  tasks?(world: World): Task[];
  /** The longest sequence, from the longest session. */
  longest?(session: number): number;
  /** Its own changes that take less memory, the mildest first. */
  economies?: Partial<Settings>[];
}

export interface Teaching {
  /** Undefined for a run that has none. */
  sourceOf(course: Course): TeacherSource | undefined;
  settingsFor(source: TeacherSource): Partial<Settings>;
  /** The last step that trains the teacher, or 0, and what it plays until then. */
  lastStep(course: Course): number;
  workflow: Workflow;
  /** The folder beside the Pockets that holds one. */
  ready: string;
}

export type TeacherSource = 'trained' | 'ready' | 'untrained' | 'model';

export interface Input<T = unknown> {
  schema: z.ZodType<T>;
  /** The flag that gives it, and what it holds, such as "rows". */
  flag: string;
  holds: string;
  /** Such as "your data set". */
  phrase: string;
  /** The column of Compare that it fills, and its words there. */
  label: string;
  describe(value: T): string;
  /** What must be the same when a run goes on, if not all of it. */
  essence?(value: T): unknown;
}

export interface Method {
  /** That of its folder. A run file keeps its trainer's state under this name. */
  name: string;
  recipes: Record<RecipeName, Recipe>;
  settings?: Record<string, Setting>;
  /** The paths of its figures in a step's metrics and in an evaluation. Each is a column of metrics.csv. */
  metrics?: { step?: string[]; evaluation?: string[] };
  /** By default the trainer is `usualTrainer`. */
  start?(run: RunContext): Trainer | Promise<Trainer>;

  /** By default it learns from the contrast within groups. From `words`, it trains no weights. */
  learnsFrom?: 'critic' | 'words';
  /** Those after any warm-up. By default there is one. */
  stages?(course: Course): Stage[];
  needs?(spec: RunSpec): Needs;
  teaching?: Teaching;
  /** For a method whose every role a server can play: the one name for all of the workflow's roles, and the others. */
  serverRoles?: { workflow: string; others: readonly string[] };
  limits?(settings: Settings): Partial<Limits>;

  /** Why it cannot run on a remote engine, if it cannot. */
  notRemote?: string;
  /** Each refuses what cannot run: in one of its own runs, with a model, and in a run of another method. */
  check?(spec: RunSpec): void;
  checkModel?(spec: RunSpec, model: TextModel): void;
  checkOthers?(spec: RunSpec): void;
  /** Whether it reads one of the core's settings. Undefined leaves that to the setting. */
  reads?(key: SettingKey, run: Situation): boolean | undefined;

  /** What a person should know about one step, in place of the usual advice. */
  advice?(metrics: StepMetrics): string | undefined;
  /** What to tell a person who takes up the weights of this step. */
  caveat?(course: Course, step: number): string | undefined;
  /** More figures about a step, which only the page shows. */
  figures?(world: World, groups: Group[]): Partial<StepMetrics>;

  estimators?: Record<string, Estimator>;
  /** The embedded models that it brings. */
  pockets?: string[];
  inputs?: { [Key in keyof Inputs]?: Input<NonNullable<Inputs[Key]>> };
  /** How a run file's contents are checked: its fields in a step's metrics, an evaluation and a trace, and its trainer's state. */
  saved?: {
    step?: z.ZodRawShape;
    evaluation?: z.ZodRawShape;
    trace?: z.ZodRawShape;
    state?: { schema: z.ZodType; phrase: string };
  };
  exports?: {
    parts?: Record<string, ExportPart>;
    /** Where it trains several sets of weights: the folder of each, and the prefix of its tensors. */
    policies?: Record<string, string>;
    /** More fields for each line of trajectories.jsonl. */
    fields?(trace: StepReport, group: number): object;
  };
}
