/** The curves of earlier runs and of opened run files. They last as long as the tab. */
import { create } from 'zustand';
import { POCKETS } from '../../methods/pocket/family';
import { blobFile } from '../../models/folder';
import type { ComparedRun } from '../../run/comparison';
import { openRunFile } from '../../run/runFile';
import { specOf, type RunSpec } from '../../run/spec';
import { messageOf } from '../../trace/refusal';
import type { RunState } from './runStore';

export interface CompareState {
  runs: ComparedRun[];
  /** Why each of the files last chosen did not open. */
  refusals: string[];
}

export const useCompare = create<CompareState>(() => ({ runs: [], refusals: [] }));

/** The run under way, once it has a curve to show. */
export function comparedRunOf({
  traces,
  evaluations,
  model,
  recording,
  ...spec
}: Pick<RunState, keyof RunSpec | 'traces' | 'evaluations' | 'model' | 'recording'>): ComparedRun[] {
  const newest = traces.at(-1);
  if (!newest || recording || evaluations.length < 2) return [];
  const curves = { evaluations, changes: newest.changes };
  return [{ spec: { ...specOf(spec), settings: newest.settings }, model: model?.name, curves }];
}

export function addRuns(added: ComparedRun[]): void {
  useCompare.setState(({ runs }) => ({ runs: [...runs, ...added] }));
}

export function forgetRuns(isForgotten: (run: ComparedRun) => boolean): void {
  useCompare.setState(({ runs }) => ({ runs: runs.filter((run) => !isForgotten(run)) }));
}

export async function addRunFiles(files: File[]): Promise<void> {
  const refusals: string[] = [];
  for (const file of files) {
    try {
      const { spec, model, curves } = await openRunFile(blobFile(file.name, file));
      addRuns([{ spec, curves, model: Object.hasOwn(POCKETS, model.name) ? undefined : model.name }]);
    } catch (error) {
      refusals.push(messageOf(error));
    }
  }
  useCompare.setState({ refusals });
}
