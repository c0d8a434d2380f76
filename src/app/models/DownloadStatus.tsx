import type { ReactNode } from 'react';
import { sizeInWords, timeInWords } from '../../trace/units';
import { useModels } from '../state/modelStore';

export function DownloadStatus(): ReactNode {
  const download = useModels((models) => models.download);
  if (!download) return null;
  const { name, progress, secondsLeft, cancel } = download;
  const amount = progress && `${sizeInWords(progress.done)} of ${sizeInWords(progress.total)}`;
  const doing = !progress ? 'Looking up' : progress.phase === 'verifying' ? 'Verifying' : 'Downloading';
  return (
    <div className="callout download">
      <span>
        {doing} {name}
      </span>
      <span className="note figure" data-testid="download">
        {amount}
        {secondsLeft !== undefined && ` · ${timeInWords(secondsLeft)} left`}
      </span>
      <button
        className="small"
        onClick={cancel}
        title="What has arrived is kept, and the download can go on later"
      >
        Cancel
      </button>
      <progress aria-label="Download" value={progress?.done ?? 0} max={progress?.total || 1} />
    </div>
  );
}
