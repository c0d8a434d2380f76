import type { ReactNode } from 'react';
import { useLibrary } from '../state/libraryStore';
import { useView } from '../state/viewStore';

/** Opens the list, and says how much of the open run is safe. */
export function RunsButton(): ReactNode {
  const isUnstored = useLibrary(({ unstored, openId = '' }) => openId in unstored);
  const step = useLibrary(({ stored, openId }) => stored.find(({ id }) => id === openId)?.step);
  return (
    <button
      aria-label="Runs"
      title={step === undefined ? undefined : `This run is saved up to step ${step}`}
      onClick={() => useView.setState({ dialog: 'runs' })}
    >
      Runs
      {(isUnstored || step !== undefined) && (
        <span className={`note figure ${isUnstored ? 'wrong' : ''}`} data-testid="saved">
          {isUnstored ? 'not saved' : `saved ${step}`}
        </span>
      )}
    </button>
  );
}
