/** What has gone wrong with the run or its saving, and what to do about it. */
import type { ReactNode } from 'react';
import { DownloadStatus } from '../models/DownloadStatus';
import { useSaving } from '../state/autosave';
import { chooseBackend } from '../state/controller';
import { useLibrary } from '../state/libraryStore';
import { resume } from '../state/lifecycle';
import { useModels } from '../state/modelStore';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { Failure } from '../ui/Failure';
import { withLabels } from '../ui/withLabels';

function Trouble({ error }: { error: string }): ReactNode {
  const hasStopped = useRun((run) => run.status === 'failed');
  const offersWasm = useRun((run) => run.losses > 1 && run.backendChoice !== 'wasm');
  const [label, action] = offersWasm
    ? ['Go on with Wasm', () => chooseBackend('wasm')]
    : ['Try again', () => resume()];
  return (
    <div className="callout error">
      <p role="alert">
        The run {hasStopped ? 'stopped' : 'paused'}: {withLabels(error)}{' '}
        {hasStopped ? 'What was saved is safe.' : 'No step was lost. Play goes on.'}
      </p>
      {hasStopped && (
        <button className="small" onClick={action}>
          {label}
        </button>
      )}
    </div>
  );
}

export function Notices(): ReactNode {
  const notice = useRun((run) => run.notice);
  const model = useRun((run) => run.model?.name);
  const uncached = useModels(
    ({ uncached }) =>
      uncached &&
      uncached.name === model &&
      `${model} is not cached, because ${uncached.trouble}. It works in this tab, and will download again next time. ` +
        'To keep it, remove other models or runs, or use an ordinary window.',
  );

  const hasDialog = useView((view) => view.dialog !== undefined);
  return (
    <>
      {!hasDialog && <DownloadStatus />}
      {[notice, uncached].filter(Boolean).map((text) => (
        <p key={String(text)} className="callout advice" role="status">
          {text}
        </p>
      ))}
    </>
  );
}

/** They lie across the top of every view, and stay there as it scrolls. */
export function Errors(): ReactNode {
  const error = useRun((run) => run.error);
  const unsaved = useLibrary(({ unstored, trouble }) => Object.keys(unstored).length > 0 && trouble);
  const saveFailure = useSaving((saving) => saving.failure);
  return (
    <div className="errors">
      {error && <Trouble error={error} />}
      <Failure message={saveFailure} />
      {unsaved && (
        <div className="callout error">
          <p role="alert">
            Not saved, because {unsaved}. Earlier saves are untouched, and the latest steps are only in this
            tab. Download the run, or delete others.
          </p>
          <button className="small" onClick={() => useView.setState({ dialog: 'runs' })}>
            Show the runs
          </button>
        </div>
      )}
    </div>
  );
}
