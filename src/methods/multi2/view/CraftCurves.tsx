import type { ReactNode } from 'react';
import { useBatchCurve } from '../../../app/state/batches';
import { useRun } from '../../../app/state/runStore';
import { Chart } from '../../../app/training/Chart';
import { percent, thousandths } from '../../../app/ui/format';
import type { Point } from '../../../app/ui/Plot';
import type { Evaluation } from '../../../run/evaluation';
import { sum } from '../../../trace/statistics';
import type { Multi2Metrics } from '../step';

export function CraftLearning(): ReactNode {
  const evaluations = useRun((run) => run.evaluations);
  const curve = useBatchCurve();
  const evaluated = (read: (evaluation: Evaluation) => number | null | undefined): Point[] =>
    evaluations.flatMap((each): Point[] =>
      typeof read(each) === 'number' ? [[each.step, read(each)!]] : [],
    );
  const shareOf = (kind: keyof Multi2Metrics['mix']): Point[] =>
    curve(({ multi2 }) => {
      const rows = sum(Object.values(multi2?.mix ?? {}));
      return rows ? multi2!.mix[kind] / rows : undefined;
    });
  return (
    <>
      <Chart
        title="Held-out success"
        help="The share solved of goals that training never shows: those as deep as its own, and deeper ones."
        series={[
          { label: 'as deep', tone: 'tone-right', points: evaluated(({ success }) => success) },
          { label: 'deeper', tone: 'tone-muted', points: evaluated(({ crafting }) => crafting?.deeper) },
        ]}
        isShare
        format={percent}
      />
      <Chart
        title="Loops and drift"
        help="The share of a step's moves that repeat an action with the same inventory, and that name an item outside the goal's tree."
        series={[
          { label: 'loops', tone: 'tone-normal', points: curve(({ multi2 }) => multi2?.loops) },
          { label: 'drift', tone: 'tone-compaction', points: curve(({ multi2 }) => multi2?.drift) },
        ]}
        isShare
        format={percent}
      />
      <Chart
        title="The buffer’s mix"
        help="Of the rows that a step trained on, the share from flawless episodes and from the agent's own. The rest are from episodes with slips."
        series={[
          { label: 'expert', tone: 'tone-normal', points: shareOf('expert') },
          { label: 'fresh', tone: 'tone-subagent', points: shareOf('fresh') },
        ]}
        isShare
        format={percent}
      />
    </>
  );
}

export function CriticCurves(): ReactNode {
  const curve = useBatchCurve();
  const hundredths = (value: number): string => value.toFixed(2);
  return (
    <>
      <Chart
        title="Values"
        help="The mean over a training batch. V leans to the better actions, so it settles above Q."
        series={[
          { label: 'Q', tone: 'tone-normal', points: curve(({ multi2 }) => multi2?.critic?.q) },
          { label: 'V', tone: 'tone-subagent', points: curve(({ multi2 }) => multi2?.critic?.v) },
        ]}
        format={hundredths}
      />
      <Chart
        title="The critic’s losses"
        help="Q's squared error, and V's expectile loss."
        series={[
          { label: 'Q', tone: 'tone-normal', points: curve(({ multi2 }) => multi2?.critic?.qLoss) },
          { label: 'V', tone: 'tone-subagent', points: curve(({ multi2 }) => multi2?.critic?.vLoss) },
        ]}
        format={thousandths}
      />
      <Chart
        title="Weight of imitation"
        help="The mean of min(exp(β·A), 20) over a training batch. Supervised learning gives every action 1."
        series={[{ points: curve(({ multi2 }) => multi2?.critic?.weight) }]}
        format={hundredths}
      />
    </>
  );
}
