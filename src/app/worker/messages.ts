/** What the worker that holds a run sends to the page. */
import type { MemoryPlan } from '../../engine/memoryPlan';
import type { RunListing } from '../../export/listing';
import type { StepMetrics } from '../../learning/report';
import type { Evaluation } from '../../run/evaluation';
import type { RunSpec, Settings } from '../../run/spec';
import type { ChoiceGrid } from '../../worlds/world';
import type { Learnt, ShownStep } from './shownStep';

/** A run as the page first sees it. */
export interface OpenedRun extends Learnt {
  /** What the worker adds to the spec. The page has the rest, whose tasks are slow to send back. */
  adapter: RunSpec['adapter'];
  teacher: RunSpec['teacher'];
  modelFingerprint?: string;
  grid?: ChoiceGrid;
  steps: StepMetrics[];
  evaluations: Evaluation[];
  traces: ShownStep[];
  pins: number[];
  memory?: MemoryPlan;
  /** From a trial, which only a new run on a pretrained model has. */
  stepSeconds?: number;

  /** What its user should know before the first step. */
  notes: string[];
}

export type Advanced = { learnt: Learnt; isEvaluationDue: boolean } & (
  { evaluation: Evaluation } | { taken: { trace: ShownStep; memory?: MemoryPlan } }
);

export interface Save {
  file: Blob;
  listing: RunListing;
  /** Those in the file. */
  settings: Settings;
  /** Why they are not the ones that were asked for. */
  refusal?: string;
  /** It leaves out the wait for a step under way, which the page could not. */
  ms: number;
}

/** With nothing, the activity is over. */
export type OnActivity = (activity?: string) => void;
