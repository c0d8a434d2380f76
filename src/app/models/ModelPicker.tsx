import { useState, type ReactNode } from 'react';
import { Failure } from '../panels/Failure';
import { FileButton } from '../panels/FileButton';
import { chooseAdapter, chooseModel } from '../state/controller';
import { fetchModel, folderOf, useModels } from '../state/modelStore';
import { useRun } from '../state/runStore';
import { useAction } from '../useAction';
import type { FolderFiles } from '../worker/source';
import { DownloadStatus } from './DownloadStatus';
import { ModelList } from './ModelList';

function HubFields(): ReactNode {
  const { endpoint, token } = useModels();
  return (
    <div className="form-row">
      <label>
        Hub address
        <input
          spellCheck={false}
          value={endpoint}
          onChange={({ target }) => useModels.setState({ endpoint: target.value })}
        />
      </label>
      <label>
        Token, for a gated model
        <input
          type="password"
          autoComplete="off"
          placeholder="never stored"
          value={token}
          onChange={({ target }) => useModels.setState({ token: target.value })}
        />
      </label>
    </div>
  );
}

export function ModelPicker({ onChosen }: { onChosen(): void }): ReactNode {
  const action = useAction();
  const [typed, setTyped] = useState('');
  const adapter = useRun((run) => run.startingAdapter?.name);

  function choose(model?: FolderFiles): void {
    chooseModel(model);
    onChosen();
  }
  function pick(name?: string): void {
    if (name === undefined) return choose();
    void action.attempt(name, () => fetchModel(name).then((model) => model && choose(model)));
  }
  function startFrom(folder?: FolderFiles): void {
    chooseAdapter(folder);
    onChosen();
  }

  return (
    <>
      <ModelList onUse={pick} action={action} />
      <DownloadStatus />
      <Failure message={action.failure} />
      <form className="form-row" onSubmit={(event) => (event.preventDefault(), pick(typed))}>
        <label>
          Any Qwen3, Qwen2 or Llama model on the Hub
          <input
            aria-label="Hub name"
            spellCheck={false}
            placeholder="owner/name"
            value={typed}
            onChange={({ target }) => setTyped(target.value)}
          />
        </label>
        <button disabled={!typed.trim()}>Get</button>
      </form>
      <HubFields />
      <div className="form-row">
        <FileButton isFolder onPick={(files) => choose(folderOf(files))}>
          Model from a folder…
        </FileButton>
        {adapter ? (
          <button onClick={() => startFrom()}>Drop the adapter {adapter}</button>
        ) : (
          <FileButton isFolder onPick={(files) => startFrom(folderOf(files))}>
            Start from a PEFT adapter…
          </FileButton>
        )}
      </div>
      <p className="note">
        A choice starts a new run, and the present one stays under Runs. A folder is read where it is, and
        never uploaded.
      </p>
    </>
  );
}
