import type { ReactNode } from 'react';
import { BACKEND_CHOICES } from '../../run/backends';
import { sum } from '../../trace/statistics';
import { chooseBackend, goLive } from '../state/controller';
import type { RunState } from '../state/runState';
import { useRun } from '../state/runStore';
import { BACKEND_LABELS, compact } from '../ui/format';

function tokensPerSecond({ traces }: RunState): number {
  const recent = traces.filter(({ metrics, seconds }) => metrics.step > 0 && seconds > 0).slice(-5);
  return sum(recent.map(({ metrics }) => metrics.tokens)) / sum(recent.map(({ seconds }) => seconds)) || 0;
}

function RecordingBadge(): ReactNode {
  const seed = useRun((run) => run.settings.seed);
  return (
    <>
      <button className="badge recorded" popoverTarget="backend" data-testid="badge">
        <b>Recording</b>
        <span>Nothing is training</span>
      </button>
      <div id="backend" popover="auto" className="popover">
        <p>
          <b>This is a recording of a real run, on seed {seed}.</b> It has every step’s curves and some steps’
          rollouts. It has no model, which Measure, What if and Ask need.
        </p>
        <button onClick={goLive}>Run it live</button>
      </div>
    </>
  );
}

export function BackendBadge(): ReactNode {
  return useRun((run) => !!run.recording) ? <RecordingBadge /> : <LiveBadge />;
}

/** Which backend is at work, and why. */
function LiveBadge(): ReactNode {
  const device = useRun((run) => run.device);
  const failed = useRun((run) => run.status === 'failed');
  const choice = useRun((run) => run.backendChoice);
  const rate = useRun(tokensPerSecond);
  return (
    <>
      <button className="badge" popoverTarget="backend" data-testid="badge" title={device?.reason}>
        <b>{device ? BACKEND_LABELS[device.backend] : failed ? 'Stopped' : 'Starting…'}</b>
        {rate > 0 && <span className="rate">{compact(rate)} tok/s</span>}
        {device && <span>{device.reason.split('. ')[0].replace(/\.$/, '')}</span>}
      </button>
      <div id="backend" popover="auto" className="popover">
        {device && (
          <p>
            <b>
              {BACKEND_LABELS[device.backend]}: {device.description}.
            </b>{' '}
            {device.reason}
          </p>
        )}
        {device?.backend !== 'remote' && (
          <div className="segments" role="group" aria-label="Backend">
            {BACKEND_CHOICES.map((each) => (
              <button
                key={each}
                aria-pressed={each === choice}
                onClick={() => each !== choice && chooseBackend(each)}
              >
                {BACKEND_LABELS[each]}
              </button>
            ))}
          </div>
        )}
        <p className="note">
          After a change the run goes on from its latest step. The rate is the tokens in a step’s sessions,
          prompts included, over the whole step’s time.
        </p>
      </div>
    </>
  );
}
