/** The run, as the page knows it. Only `controller.ts` writes here. */
import { create } from 'zustand';
import type { StepMetrics } from '../../methods/report';
import type { BackendChoice } from '../../run/backends';
import type { Evaluation } from '../../run/evaluation';
import { settingsFor, type RecipeName } from '../../run/recipes';
import type { Settings } from '../../run/settings';
import type { ChoiceGrid } from '../../worlds/world';
import type { Device, ShownStep } from '../worker/trainer.worker';

export interface RunState {
  /** `working` is a single step, or the step that a pause is waiting for. */
  status: 'loading' | 'paused' | 'working' | 'playing' | 'failed';
  error?: string;
  recipe: RecipeName;
  backendChoice: BackendChoice;
  device?: Device;
  /** Those of the run under way. */
  settings: Settings;
  /** Edits that wait for a restart. */
  pending: Partial<Settings>;
  grid?: ChoiceGrid;
  steps: StepMetrics[];
  evaluations: Evaluation[];
  /** The latest steps, oldest first, with their whole traces. Step 0 is sampled but not trained on. */
  traces: ShownStep[];
}

export const useRun = create<RunState>(() => ({
  status: 'loading',
  recipe: 'flow-grpo',
  backendChoice: 'auto',
  settings: settingsFor('flow-grpo', true),
  pending: {},
  steps: [],
  evaluations: [],
  traces: [],
}));

export const isFinished = ({ steps, settings }: RunState): boolean => steps.length >= settings.steps;
