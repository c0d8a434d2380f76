import type { ReactNode } from 'react';
import { useBatchCurve } from '../../../app/state/batches';
import { useRun } from '../../../app/state/runStore';
import { Chart } from '../../../app/training/Chart';
import { Divergence } from '../../../app/training/Divergence';
import { percent } from '../../../app/ui/format';
import type { Point } from '../../../app/ui/Plot';

export function TeamCurves(): ReactNode {
  const curve = useBatchCurve();
  const evaluations = useRun((run) => run.evaluations);
  const runs = useRun((run) => run.settings['eval.runs']);
  const repeated = (score: 'avg' | 'pass'): Point[] =>
    evaluations.map(({ step, success, repeats }) => [step, repeats?.[score] ?? success]);
  return (
    <>
      <Divergence />
      <Chart
        title="Reward by role"
        help="The mean in each training batch: of the leader, or in stage one the searcher, and of a candidate."
        series={[
          { label: 'lead', tone: 'tone-normal', points: curve(({ team }) => team?.reward) },
          { label: 'answer', tone: 'tone-compaction', points: curve(({ team }) => team?.candidatesRight) },
        ]}
        format={(reward) => reward.toFixed(2)}
      />
      <Chart
        title="Macro average"
        help={`Of ${runs} runs of each held-out task: the mean success, and the share that some run solved. Each set of tasks counts the same.`}
        series={[
          { label: `avg@${runs}`, tone: 'tone-right', points: repeated('avg') },
          { label: `pass@${runs}`, tone: 'tone-muted', points: repeated('pass') },
        ]}
        isShare
        format={percent}
      />
    </>
  );
}
