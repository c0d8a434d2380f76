import { Ruler } from 'lucide-react';
import type { ReactNode } from 'react';
import {
  cancelMeasuring,
  measureShownGroup,
  SAMPLE_COUNTS,
  useColumns,
  useLab,
  useMeasured,
} from '../state/labStore';
import { useRun } from '../state/runStore';
import { useGroup } from '../state/viewStore';
import { AgreementPlot } from './AgreementPlot';
import { EffectList } from './EffectList';

function Controls(): ReactNode {
  const measuring = useLab((lab) => lab.measuring);
  const samples = useLab((lab) => lab.samples);
  const hasGroup = useGroup() !== undefined;
  const hasStopped = useRun((run) => run.status === 'failed');
  return (
    <div className="measure-controls">
      {measuring ? (
        <progress aria-label="Measuring" value={measuring.done} max={measuring.total} />
      ) : (
        <select
          aria-label="Continuations from each cut"
          value={samples}
          onChange={(event) => useLab.setState({ samples: Number(event.target.value) })}
        >
          {SAMPLE_COUNTS.map((count) => (
            <option key={count} value={count}>
              {count} continuations
            </option>
          ))}
        </select>
      )}
      <button
        className={measuring ? '' : 'primary'}
        disabled={!hasGroup || hasStopped}
        onClick={measuring ? cancelMeasuring : measureShownGroup}
      >
        {!measuring && <Ruler size={15} />}
        {measuring ? 'Cancel' : 'Measure'}
      </button>
    </div>
  );
}

/** Each estimator against what the sessions were measured to do. */
export function MeasurePanel(): ReactNode {
  const group = useGroup();
  const measured = useMeasured();
  const columns = useColumns();
  const failure = useLab((lab) => (lab.failure?.group === group ? lab.failure?.message : undefined));
  return (
    <section className="panel measure" aria-label="Measured credit">
      <div className="panel-head">
        <h2>
          Was the credit deserved?{' '}
          {measured && (
            <span className="note" data-testid="samples">
              {measured.samples} continuations from each cut, with 95% intervals
            </span>
          )}
        </h2>
        <Controls />
      </div>
      {failure && (
        <p className="wrong" role="alert">
          It could not be measured: {failure}
        </p>
      )}
      {measured ? (
        <div className="agreements">
          <EffectList measured={measured} />
          {columns
            .filter((name) => name !== 'measured')
            .map((name) => (
              <AgreementPlot key={name} name={name} measured={measured} />
            ))}
        </div>
      ) : (
        <p className="note">
          Measure cuts each rollout before and after every session, and runs on from both cuts many times with
          this step’s weights. The difference in the chance of success is what the session really did. Each
          estimator is then plotted against it.
        </p>
      )}
    </section>
  );
}
