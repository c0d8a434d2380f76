import type { ReactNode } from 'react';
import { Announcer } from '../panels/Announcer';
import { useLibrary } from '../state/libraryStore';
import { useView } from '../state/viewStore';

/** Opens the list, and says how much of the open run is safe. It is on every page, so it tells of the run's progress too. */
export function RunsButton(): ReactNode {
  const isUnstored = useLibrary(({ unstored, openId = '' }) => openId in unstored);
  const step = useLibrary(({ stored, openId }) => stored.find(({ id }) => id === openId)?.step);
  return (
    <div className="runs-button">
      {(isUnstored || step !== undefined) && (
        <span
          className={`note figure ${isUnstored ? 'wrong' : ''}`}
          title={step === undefined ? undefined : `This run is saved up to step ${step}`}
          data-testid="saved"
        >
          {isUnstored ? 'not saved' : `saved ${step}`}
        </span>
      )}
      <button aria-haspopup="dialog" onClick={() => useView.setState({ dialog: 'runs' })}>
        Runs
      </button>
      <Announcer />
    </div>
  );
}
