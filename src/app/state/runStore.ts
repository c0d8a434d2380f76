/** The run, as the page knows it. Only `controller.ts` writes here. */
import { create } from 'zustand';
import type { BackendChoice } from '../../run/backends';
import type { Evaluation } from '../../run/evaluation';
import { settingsFor, type RecipeName } from '../../run/recipes';
import type { Settings } from '../../run/settings';
import type { ChoiceGrid } from '../../worlds/world';
import type { ShownMetrics, ShownStep } from '../worker/shownStep';
import type { Device } from '../worker/trainer.worker';

export interface RunState {
  /** `working` is a single step, or the step that a pause is waiting for. */
  status: 'loading' | 'paused' | 'working' | 'playing' | 'failed';
  error?: string;
  recipe: RecipeName;
  backendChoice: BackendChoice;
  device?: Device;
  /** Those of the run's next step. */
  settings: Settings;
  /** Edits that wait for a restart. */
  pending: Partial<Settings>;
  grid?: ChoiceGrid;
  steps: ShownMetrics[];
  evaluations: Evaluation[];
  /** The kept steps, oldest first, with their whole traces. Step 0 is sampled but not trained on. */
  traces: ShownStep[];
  pins: number[];
  /** While several seeds are played in a row, and afterwards until the next restart. */
  sweep?: { firstSeed: number; seedsLeft: number };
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
  pins: [],
}));

export const isFinished = ({ steps, settings }: RunState): boolean => steps.length >= settings.steps;
