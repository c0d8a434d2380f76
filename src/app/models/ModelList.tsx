import { Trash2 } from 'lucide-react';
import { useEffect, useMemo, type ReactNode } from 'react';
import { withBits } from '../../models/names';
import { sizeInWords } from '../../trace/units';
import { refreshCache, uncache, useModels } from '../state/modelStore';
import { useRun } from '../state/runStore';
import { shortName } from '../ui/format';
import type { Action } from '../ui/useAction';
import { offersWithin, type Offer } from './offers';

function describe({ about, bits, memory, fits }: Offer, budgetGB: number): string {
  const need = `about ${sizeInWords(memory)} of memory${bits ? ` at ${bits} bits` : ''}`;
  return fits ? `${about} Trains in ${need}.` : `Needs ${need}, and the budget is ${budgetGB} GB.`;
}

export interface ModelListProps {
  /** The first row, which needs no download. */
  builtIn: { name: string; about: string };
  /** Absent when that is the one in use. */
  current?: string;
  /** With no name, the built-in one. */
  onUse(name?: string): void;
  action: Action;
  /** Where no pretrained model could be used. */
  hidesDownloads?: boolean;
}

/** What is built in, the short list, and whatever else is in the cache. */
export function ModelList({ builtIn, current, onUse, action, hidesDownloads }: ModelListProps): ReactNode {
  const cached = useModels((models) => models.cached);
  const downloading = useModels((models) => models.download?.name);
  useEffect(() => void refreshCache(), []);
  const budgetGB = useRun((run) => run.settings['train.memoryGB']);
  const offers = useMemo(() => offersWithin(budgetGB), [budgetGB]);
  const others = cached.filter((held) => !offers.some(({ repository }) => repository === held.repository));
  const rows = [
    ...offers.map((offer) => ({ ...offer, about: describe(offer, budgetGB) })),
    ...others.map(({ repository }) => ({
      repository,
      name: repository,
      about: repository,
      download: 0,
      fits: true,
    })),
  ];
  return (
    <ul className="entries">
      <li aria-label={builtIn.name} aria-current={!current}>
        <div>
          <b>{builtIn.name}</b>
          <p className="note">{builtIn.about}</p>
        </div>
        <span className="note">built in</span>
        <span />
        <button disabled={!current} onClick={() => onUse()}>
          {current ? 'Use' : 'In use'}
        </button>
      </li>
      {(hidesDownloads ? [] : rows).map(({ repository, name, about, download, fits }) => {
        const held = cached.find((each) => each.repository === repository);
        const isDownloading = repository === withBits(downloading ?? '', undefined);
        const verb = name === current ? 'In use' : held?.isWhole ? 'Use' : held ? 'Resume' : 'Download';
        return (
          <li key={name} aria-label={name} aria-current={name === current}>
            <div>
              <b title={name}>{shortName(repository)}</b>
              <p className="note">{about}</p>
            </div>
            <span className="note figure">
              {held
                ? `${sizeInWords(held.bytes)} ${held.isWhole ? 'cached' : 'so far'}`
                : `about ${sizeInWords(download)}`}
            </span>
            {held ? (
              <button
                className="icon"
                aria-label="Remove from the cache"
                title="Remove from the cache"
                disabled={isDownloading}
                onClick={() => action.attempt('Removing', () => uncache(repository))}
              >
                <Trash2 size={15} />
              </button>
            ) : (
              <span />
            )}
            <button disabled={name === current || isDownloading || !fits} onClick={() => onUse(name)}>
              {verb}
            </button>
          </li>
        );
      })}
    </ul>
  );
}
