/** What a method adds to the command line. It is the default export of `cli/index.ts` in its folder. */
import type { Command, Option } from 'commander';
import type { StepReport } from '../learning/report';
import type { DeviceOptions } from '../node/device';
import type { Evaluation } from '../run/evaluation';
import type { Run } from '../run/run';
import type { Inputs, RecipeName, RunSpec, Settings } from '../run/spec';

/** What its flags ask of a run that is being opened. */
export interface Asked {
  inputs?: Inputs;
  /** They give way to those that the user sets, and to a saved run's. */
  settings?: Partial<Settings>;
  check?(spec: RunSpec): void;
  /** Once the run is open. */
  apply?(run: Run): void | Promise<void>;
}

export interface Column {
  head: string;
  cell(evaluation: Evaluation): string;
}

export interface MethodCommands<Flags = object> {
  /** For every command that opens a run. */
  flags?: Option[];
  /** It is called for any recipe, so that it can refuse a flag that does not suit it. */
  read?(flags: Flags, recipe: RecipeName): Asked | Promise<Asked>;
  commands?(program: Command): void;
  /** More columns for the table of evaluations. */
  columns?(spec: RunSpec): Column[];
  /** A few words on a step, for the progress bar. */
  status?(report: StepReport): string;
  /** What `train` prints last, in words or as a line of JSON. */
  summary?(run: Run, json?: boolean): string;
  /** Builds its ready teacher. */
  buildTeacher?(options: DeviceOptions & { to: string }, given: Partial<Settings>): Promise<void>;
}
