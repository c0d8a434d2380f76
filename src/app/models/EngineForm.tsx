import { useEffect, useState, type ReactNode } from 'react';
import { chooseModel } from '../state/controller';
import { fetchModel, folderOf } from '../state/modelStore';
import { useRun } from '../state/runStore';
import { Failure } from '../ui/Failure';
import { FileButton } from '../ui/FileButton';
import { useAction } from '../ui/useAction';
import { messageOf } from '../../trace/refusal';
import type { FolderFiles } from '../worker/source';
import { HubFields } from './ModelSources';

const offeredModels = async (): Promise<string[]> =>
  (await import('../worker/relayedEngine')).relayedClient(document.baseURI).models();

function Choice({ offered, onChosen }: { offered: string[]; onChosen(): void }): ReactNode {
  const current = useRun((run) => run.engine?.model);
  const [servedAs, setServedAs] = useState(current && offered.includes(current) ? current : offered[0]);
  const [tokenizer, setTokenizer] = useState('');
  const action = useAction();
  const start = (find: () => Promise<FolderFiles | undefined>): void =>
    void action.attempt('Connecting…', async () => {
      const texts = await find();
      if (texts) await chooseModel({ ...texts, servedAs }).then(onChosen);
    });

  return (
    <>
      <div className="form-row">
        <label>
          Model on the engine
          <select value={servedAs} onChange={({ target }) => setServedAs(target.value)}>
            {offered.map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </label>
        <label>
          Its tokenizer on the Hub
          <input
            spellCheck={false}
            placeholder={servedAs}
            value={tokenizer}
            onChange={({ target }) => setTokenizer(target.value)}
          />
        </label>
      </div>
      <HubFields />
      <Failure message={action.failure} />
      <div className="form-row">
        <button
          className="primary"
          disabled={!!action.busy}
          onClick={() => start(() => fetchModel(tokenizer.trim() || servedAs, servedAs))}
        >
          {action.busy ?? 'Train there'}
        </button>
        <FileButton isFolder onPick={(files) => start(async () => folderOf(files))}>
          Tokenizer from a folder…
        </FileButton>
      </div>
    </>
  );
}

export function EngineForm({ onChosen }: { onChosen(): void }): ReactNode {
  const [found, setFound] = useState<{ offered?: string[]; trouble?: string }>();
  useEffect(() => {
    offeredModels().then(
      (offered) => setFound({ offered }),
      (error: unknown) => setFound({ trouble: messageOf(error) }),
    );
  }, []);

  return (
    <div className="stack">
      <p className="note">
        The model samples and trains on a server of the Tinker API, such as SkyRL. Workflows, tools, credit
        and these panels stay in this tab.
      </p>
      {!found && <p role="status">Looking for the engine…</p>}
      {found?.offered?.length ? (
        <Choice offered={found.offered} onChosen={onChosen} />
      ) : (
        found && (
          <>
            <p>
              No engine was found{found.trouble ? `: ${found.trouble}` : '.'} Start one, and open the page
              from this command:
            </p>
            <pre>tessera serve --engine http://127.0.0.1:8000</pre>
          </>
        )
      )}
    </div>
  );
}
