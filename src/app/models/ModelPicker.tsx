import type { ReactNode } from 'react';
import { trainsWeights } from '../../run/registry';
import { chooseAdapter, chooseModel } from '../state/controller';
import { filesOf, folderOf } from '../state/modelStore';
import { useRun } from '../state/runStore';
import { FileButton } from '../ui/FileButton';
import { useAction } from '../ui/useAction';
import type { FolderFiles } from '../worker/source';
import { CHECKING, ModelSources } from './ModelSources';
import { recipeToStart } from './offers';

const POCKET = { name: 'Pocket', about: 'Learns in seconds. It knows only the built-in tasks’ wording.' };

export function ModelPicker({ onChosen }: { onChosen(): void }): ReactNode {
  const current = useRun(({ model, engine }) => (engine ? `${engine.model}, remote` : model?.name));
  const adapter = useRun((run) => run.startingAdapter?.name);
  const takesAdapter = useRun(trainsWeights);
  const action = useAction();

  const choose = (model?: FolderFiles): Promise<void> =>
    chooseModel(model, recipeToStart(model?.name)).then(onChosen);
  const startFrom = (folder?: FolderFiles): Promise<void> =>
    action.attempt(CHECKING, () => chooseAdapter(folder).then(onChosen));

  return (
    <>
      <ModelSources builtIn={POCKET} current={current} onChoose={choose} action={action} />
      <div className="form-row">
        <FileButton isFolder onPick={(files) => action.attempt(CHECKING, () => choose(folderOf(files)))}>
          Model from a folder…
        </FileButton>
        <FileButton accept=".gguf" onPick={(files) => action.attempt(CHECKING, () => choose(filesOf(files)))}>
          GGUF file…
        </FileButton>
        {adapter ? (
          <button onClick={() => startFrom()}>Drop the adapter {adapter}</button>
        ) : (
          takesAdapter && (
            <FileButton isFolder onPick={(files) => startFrom(folderOf(files))}>
              Start from a PEFT adapter…
            </FileButton>
          )
        )}
      </div>
      <p className="note">
        A choice starts a new run, and the present one stays under Runs. A folder or file is read where it is,
        and never uploaded.
      </p>
    </>
  );
}
