import type { ReactNode } from 'react';
import { useLog } from '../state/logStore';

/** Takes the run's place in the sidebar while the lab shows another trainer's rollouts. */
export function AboutLog(): ReactNode {
  const name = useLog((log) => log.outline?.name);
  return (
    <section className="run-summary">
      <h2>Another trainer’s rollouts</h2>
      <p>
        The lab shows the groups in <b>{name}</b>. Each column gives the same rollouts their advantages by
        another estimator.
      </p>
      <p className="note">
        They are read in this tab, and nothing trains on them. The controls at the top still belong to the
        run.
      </p>
      <button className="small" onClick={() => useLog.setState({ isShown: false })}>
        Back to the run
      </button>
    </section>
  );
}
