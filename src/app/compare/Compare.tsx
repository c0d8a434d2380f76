import { useMemo, type ReactNode } from 'react';
import { armsOf } from '../../run/comparison';
import { addRunFiles, addSavedRun, comparedRunOf, useCompare } from '../state/compareStore';
import { firstSeedOf, playSeeds } from '../state/controller';
import { allRuns, useLibrary } from '../state/libraryStore';
import { isUnderWay } from '../state/runState';
import { useRun } from '../state/runStore';
import { FileButton } from '../ui/FileButton';
import { ArmChart } from './ArmChart';
import { ArmTable } from './ArmTable';

const SEEDS = 5;

function SavedRuns(): ReactNode {
  const library = useLibrary();
  const runs = allRuns(library).filter(({ id }) => id !== library.openId);
  if (runs.length === 0) return null;
  return (
    <select
      aria-label="Add a saved run"
      value=""
      onChange={({ target }) => void addSavedRun(runs[target.selectedIndex - 1])}
    >
      <option value="" hidden>
        Add a saved run…
      </option>
      {runs.map(({ id, name, step }) => (
        <option key={id} value={id}>
          {name}, step {step}
        </option>
      ))}
    </select>
  );
}

function Actions(): ReactNode {
  const seed = useRun(firstSeedOf);
  const waiting = useRun((run) => run.sweep?.seedsLeft ?? 0);
  const current = useRun((run) => run.settings.seed);
  const hasSteps = useRun((run) => run.settings.steps > 0);
  const isBusy = useRun(isUnderWay);
  return (
    <div className="measure-controls">
      <SavedRuns />
      <FileButton onPick={(files) => void addRunFiles(files)}>Add run files…</FileButton>
      <button
        className="primary"
        disabled={isBusy || !hasSteps}
        title="Trains the present settings from step 0, once for each seed. Pause stops it."
        onClick={() => playSeeds(SEEDS)}
      >
        {isBusy && waiting > 0
          ? `Seed ${current}, then ${waiting} more`
          : `Run seeds ${seed} to ${seed + SEEDS - 1}`}
      </button>
    </div>
  );
}

/** Runs overlaid. Those that differ only in their seed share a line. */
export function Compare(): ReactNode {
  const earlier = useCompare((compare) => compare.runs);
  const refusals = useCompare((compare) => compare.refusals);
  const run = useRun();
  const arms = useMemo(() => armsOf([...earlier, ...comparedRunOf(run)]), [earlier, run]);
  return (
    <section className="panel compare" aria-label="Compare">
      <div className="panel-head">
        <h2 className="question">
          Compare{' '}
          <span className="note">
            A line is the mean over seeds, and its band runs from the least to the most.
          </span>
        </h2>
        <Actions />
      </div>
      {refusals.map((message) => (
        <p key={message} className="wrong" role="alert">
          {message}
        </p>
      ))}
      <div className="arm-charts">
        <ArmChart title="Held-out success" arms={arms} read={({ success }) => success} isShare />
        <ArmChart title="Sessions a trajectory" arms={arms} read={({ sessions }) => sessions} />
      </div>
      {arms.length > 0 && <ArmTable arms={arms} />}
      <p className="note">
        Every run that you play in this tab is added. Change a setting, press Reset and play again to set
        another beside it. Files from <code>tessera train --out</code> open here too.
      </p>
    </section>
  );
}
