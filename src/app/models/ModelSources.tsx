import { useState, type ReactNode } from 'react';
import { fetchModel, useModels } from '../state/modelStore';
import { consentAfterDownload } from '../state/replacing';
import { Failure } from '../ui/Failure';
import { useAction, type Action } from '../ui/useAction';
import type { FolderFiles } from '../worker/source';
import { DownloadStatus } from './DownloadStatus';
import { ModelList, type ModelListProps } from './ModelList';

export const CHECKING = 'Checking the folder…';

export function HubFields(): ReactNode {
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

interface ModelSourcesProps extends Pick<ModelListProps, 'builtIn' | 'current' | 'hidesDownloads'> {
  onChoose(model?: FolderFiles): Promise<void> | void;
  /** For a picker whose other buttons report in the same place. */
  action?: Action;
}

/** The short list, the cache and the Hub. */
export function ModelSources({ onChoose, action: shared, ...list }: ModelSourcesProps): ReactNode {
  const own = useAction();
  const action = shared ?? own;
  const [typed, setTyped] = useState('');

  async function choose(name?: string): Promise<void> {
    if (name === undefined) return onChoose();
    const consent = consentAfterDownload();
    const model = await fetchModel(name);
    if (model && (await consent(model.name))) await onChoose(model);
  }
  const pick = (name?: string): void => void action.attempt(name ?? list.builtIn.name, () => choose(name));

  return (
    <>
      <ModelList {...list} onUse={pick} action={action} />
      <DownloadStatus />
      {action.busy === CHECKING && <p role="status">{CHECKING}</p>}
      <Failure message={action.failure} />
      {!list.hidesDownloads && (
        <>
          <form className="form-row" onSubmit={(event) => (event.preventDefault(), pick(typed))}>
            <label>
              Any Qwen3.5, Qwen3, Qwen2 or Llama model on the Hub
              <input
                aria-label="Hub name"
                spellCheck={false}
                placeholder="owner/name, owner/name:4-bit or owner/name-GGUF:Q4_K_M"
                value={typed}
                onChange={({ target }) => setTyped(target.value)}
              />
            </label>
            <button disabled={!typed.trim()}>Get</button>
          </form>
          <HubFields />
        </>
      )}
    </>
  );
}
