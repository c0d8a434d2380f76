/** How a setting is declared. The page, the command line, links and run files all read the declaration. */
import { z } from 'zod';
import type { Estimator } from '../credit/estimator';
import type { Limits, Workflow } from '../rollout/workflow';
import type { Levels } from './recipe';
import type { RunSpec } from './spec';

/** What decides whether a run reads a setting. */
export interface Situation extends RunSpec {
  isPocket: boolean;
  levels?: Levels;
  isSingleTurn: boolean;
  isAllOnServer: boolean;
  workflow: Workflow;
  estimator: Estimator;
}

type Condition = (run: Situation) => boolean;

export type Control =
  | { kind: 'number'; whole: boolean; min: number; max: number }
  | { kind: 'choice'; options: readonly string[] }
  | { kind: 'flag' };

interface Traits<T> {
  default: T;
  /** It shapes the saved tensors, the roles, the stages or the world, so a run cannot go on with another value. */
  isFixed?: boolean;
  /** The page shows it before "More settings". */
  isMain?: boolean;
  /** Other methods than its owner can read it. */
  isShared?: boolean;
}

export interface Setting<T = unknown> extends Traits<T> {
  label: string;
  help: string;
  control: Control;
  /** Without one, every run of its owner reads it. */
  applies?: Condition;
}

export type ValuesOf<Table> = { [Key in keyof Table]: Table[Key] extends Setting<infer T> ? T : never };

const numeric =
  (whole: boolean) =>
  (
    label: string,
    { min, max, ...traits }: Traits<number> & { min: number; max: number },
    help: string,
    applies?: Condition,
  ): Setting<number> => ({ label, help, applies, ...traits, control: { kind: 'number', whole, min, max } });

export const whole = numeric(true);
export const real = numeric(false);

export function choice<const T extends string>(
  label: string,
  { options, ...traits }: Traits<NoInfer<T>> & { options: readonly T[] },
  help: string,
  applies?: Condition,
): Setting<T> {
  return { label, help, applies, ...traits, control: { kind: 'choice', options } };
}

export function flag(
  label: string,
  traits: Traits<boolean>,
  help: string,
  applies?: Condition,
): Setting<boolean> {
  return { label, help, applies, ...traits, control: { kind: 'flag' } };
}

export const readsLimit =
  (limit: keyof Limits): Condition =>
  ({ workflow }) =>
    !!workflow.limits?.includes(limit);

export const readsParameter =
  (name: string): Condition =>
  ({ estimator }) =>
    name in (estimator.parameters ?? {});

export function accepts(control: Control, value: unknown): boolean {
  if (control.kind === 'flag') return typeof value === 'boolean';
  if (control.kind === 'choice') return control.options.includes(value as string);
  return (control.whole ? z.int() : z.number()).min(control.min).max(control.max).safeParse(value).success;
}

/** What it takes, in words. */
export function expectedBy(control: Control): string {
  if (control.kind === 'flag') return 'true or false';
  if (control.kind === 'choice') return `one of: ${control.options.join(', ')}`;
  return `${control.whole ? 'a whole number' : 'a number'} from ${control.min} to ${control.max}`;
}
