/** The curves of earlier runs and of opened run files. They last as long as the tab, through reloads. */
import '../../methods';
import { z } from 'zod';
import { create } from 'zustand';
import { blobFile } from '../../io/folder';
import { comparedRunSchema, traitsOf, type ComparedRun } from '../../run/comparedRun';
import { isPocketName } from '../../run/registry';
import { openRunFile } from '../../run/runFile';
import { messageOf } from '../../trace/refusal';
import type { ShelvedRun } from '../storage/runShelf';
import { recall, remember } from '../storage/tabMemory';
import { askBeforeLosing } from './leaving';
import { fileOf } from './libraryStore';
import type { RunState } from './runState';

const KEY = 'compared';

export interface CompareState {
  runs: ComparedRun[];
  /** Why each of the files last chosen did not open. */
  refusals: string[];
}

export const useCompare = create<CompareState>(() => ({
  runs: recall(KEY, z.array(comparedRunSchema())) ?? [],
  refusals: [],
}));

let isRemembered = true;
askBeforeLosing(() => !isRemembered && 'the runs in Compare');

function setRuns(runs: ComparedRun[]): void {
  useCompare.setState({ runs });
  isRemembered = remember(KEY, runs) || runs.length === 0;
}

/** The run under way, once it has a curve to show. */
export function comparedRunOf(run: RunState): ComparedRun[] {
  const { recipe, traces, evaluations, model, modelFingerprint, recording } = run;
  const newest = traces.at(-1);
  if (!newest || recording || evaluations.length < 2) return [];
  const { settings, changes } = newest;
  const traits = traitsOf({ ...run, settings }, model && { name: model.name, fingerprint: modelFingerprint });
  return [{ spec: { recipe, settings }, traits, curves: { evaluations, changes } }];
}

export function addRuns(added: ComparedRun[]): void {
  if (added.length) setRuns([...useCompare.getState().runs, ...added]);
}

export function forgetRuns(forgotten: ComparedRun[]): void {
  setRuns(useCompare.getState().runs.filter((run) => !forgotten.includes(run)));
}

export async function addRunFiles(files: File[]): Promise<void> {
  const refusals: string[] = [];
  for (const file of files) {
    try {
      const { spec, model, curves } = await openRunFile(blobFile(file.name, file));
      addRuns([
        {
          spec: { recipe: spec.recipe, settings: spec.settings },
          traits: traitsOf(spec, isPocketName(model.name) ? undefined : model),
          source: file.name,
          curves: { evaluations: curves.evaluations, changes: curves.changes },
        },
      ]);
    } catch (error) {
      refusals.push(messageOf(error));
    }
  }
  useCompare.setState({ refusals });
}

export const addSavedRun = (run: ShelvedRun): Promise<void> =>
  fileOf(run).then(
    (file) => addRunFiles([new File([file], run.name)]),
    (error: unknown) => useCompare.setState({ refusals: [messageOf(error)] }),
  );
