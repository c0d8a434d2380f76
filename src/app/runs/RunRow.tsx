import { Copy, Download, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { exportParts, partNames, type PartName } from '../../export/parts';
import { RECIPES } from '../../run/registry';
import { sizeInWords } from '../../trace/units';
import { remove, rename, useLibrary } from '../state/libraryStore';
import { copyRun, downloadRun, exportRun, openRun } from '../state/savedRuns';
import { closeDialog } from '../state/viewStore';
import type { ShelvedRun } from '../storage/runShelf';
import { percent, shortName } from '../ui/format';
import type { Action } from '../ui/useAction';

const LONGEST_NAME = 120;
const WHEN = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });

export function RunRow({ run, action: { attempt, busy } }: { run: ShelvedRun; action: Action }): ReactNode {
  const isOpen = useLibrary(({ openId }) => openId === run.id);
  const isUnstored = useLibrary(({ unstored }) => run.id in unstored);
  const [isDoomed, setDoomed] = useState(false);
  const { name, recipe, model, step, lastStep, success, savedAt, bytes, parts, lacking } = run;

  function commitName(field: HTMLInputElement): void {
    const typed = field.value.trim();
    if (typed && typed !== name) void attempt('', () => rename(run, typed));
    else field.value = name;
  }

  return (
    <li aria-label={name} aria-current={isOpen}>
      <div>
        <input
          key={name}
          className="name"
          aria-label="Name"
          title="Type to rename"
          maxLength={LONGEST_NAME}
          defaultValue={name}
          onBlur={({ target }) => commitName(target)}
          onKeyDown={({ key, currentTarget }) => key === 'Enter' && currentTarget.blur()}
        />
        <p className="note">
          {RECIPES[recipe]?.title ?? recipe} on {shortName(model)} · {WHEN.format(savedAt)} ·{' '}
          {sizeInWords(bytes)}
          {isUnstored && <span className="wrong"> · only in this tab</span>}
        </p>
      </div>
      <div className="figure">
        <b>{success.map(percent).join(' → ')}</b>
        <p className="note">
          step {step} of {lastStep}
        </p>
      </div>
      {isDoomed ? (
        <div className="actions">
          <button
            className="wrong"
            onClick={() => attempt('Deleting…', () => remove(run)).then(() => setDoomed(false))}
          >
            Delete for good
          </button>
          <button autoFocus onClick={() => setDoomed(false)}>
            Keep
          </button>
        </div>
      ) : (
        <div className="actions">
          <button
            disabled={isOpen || !!busy}
            onClick={() => attempt('Opening…', () => openRun(run).then(closeDialog))}
          >
            {isOpen ? 'Is open' : 'Open'}
          </button>
          <select
            aria-label="Export"
            value=""
            disabled={!!busy}
            onChange={({ target }) => attempt('Exporting…', () => exportRun(run, target.value as PartName))}
          >
            <option value="" hidden>
              Export
            </option>
            {partNames().map((part) => (
              <option key={part} value={part} disabled={!parts.includes(part)}>
                {exportParts()[part].label}
                {!parts.includes(part) && ` (${lacking?.[part] ?? 'this run has none'})`}
              </option>
            ))}
          </select>
          <button
            className="icon"
            aria-label="Download"
            title="Download the run file"
            onClick={() => attempt('', () => downloadRun(run))}
          >
            <Download size={15} />
          </button>
          <button
            className="icon"
            aria-label="Copy"
            title="Make a copy"
            onClick={() => attempt('Copying…', () => copyRun(run))}
          >
            <Copy size={15} />
          </button>
          <button
            className="icon"
            aria-label="Delete"
            title={isOpen ? 'It is open. Press Reset first' : 'Delete'}
            disabled={isOpen}
            onClick={() => setDoomed(true)}
          >
            <Trash2 size={15} />
          </button>
        </div>
      )}
    </li>
  );
}
