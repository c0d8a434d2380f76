import type { ReactNode } from 'react';
import { isCombee } from '../../run/combee/course';
import { FileButton } from '../panels/FileButton';
import { chooseAdapter, chooseModel } from '../state/controller';
import { folderOf } from '../state/modelStore';
import { useRun } from '../state/runStore';
import type { FolderFiles } from '../worker/source';
import { ModelSources } from './ModelSources';

const POCKET = { name: 'Pocket', about: 'Learns in seconds. It knows only the built-in tasks’ wording.' };

export function ModelPicker({ onChosen }: { onChosen(): void }): ReactNode {
  const current = useRun((run) => run.model?.name);
  const adapter = useRun((run) => run.startingAdapter?.name);
  const trainsWeights = !useRun(isCombee);

  function choose(model?: FolderFiles): void {
    chooseModel(model);
    onChosen();
  }
  function startFrom(folder?: FolderFiles): void {
    chooseAdapter(folder);
    onChosen();
  }

  return (
    <>
      <ModelSources builtIn={POCKET} current={current} onChoose={choose} />
      <div className="form-row">
        <FileButton isFolder onPick={(files) => choose(folderOf(files))}>
          Model from a folder…
        </FileButton>
        {adapter ? (
          <button onClick={() => startFrom()}>Drop the adapter {adapter}</button>
        ) : (
          trainsWeights && (
            <FileButton isFolder onPick={(files) => startFrom(folderOf(files))}>
              Start from a PEFT adapter…
            </FileButton>
          )
        )}
      </div>
      <p className="note">
        A choice starts a new run, and the present one stays under Runs. A folder is read where it is, and
        never uploaded.
      </p>
    </>
  );
}
