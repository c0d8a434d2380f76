/** The curves that most methods have. */
import type { ComponentType, ReactNode } from 'react';
import type { Evaluation } from '../../run/evaluation';
import { isOwn } from '../../run/spec';
import { isDistilled } from '../../run/teacher';
import { methodOf } from '../../run/registry';
import type { SessionType } from '../../trace/records';
import { ScoreCurves, WarmUpLoss } from '../answers/ScoreCurves';
import { useBatchCurve } from '../state/batches';
import { useMethodView } from '../state/methodViews';
import { showsRealRecording } from '../state/runState';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { percent, thousandths } from '../ui/format';
import type { Point } from '../ui/Plot';
import { Chart, type Series } from './Chart';
import { Divergence } from './Divergence';

const SESSION_TYPES: SessionType[] = ['normal', 'compaction', 'subagent'];

const tenths = (value: number): string => value.toFixed(1);

/** A curve for each type of session that the run has had. */
function useSessionsByType(): Series[] {
  const curve = useBatchCurve();
  return SESSION_TYPES.map((type) => ({
    label: type,
    tone: `tone-${type}`,
    points: curve(({ allocation }) => allocation?.[type]),
  })).filter(({ label, points }) => label === 'normal' || points.some(([, count]) => count > 0));
}

/** A teacher in training is set beside its student, who waits. */
function successSeries(evaluations: Evaluation[]): Series[] {
  const own: Series = { points: evaluations.map(({ step, success }) => [step, success]), tone: 'tone-right' };
  const points = evaluations.flatMap(({ step, teacher }): Point[] =>
    teacher ? [[step, teacher.success]] : [],
  );
  return points.length
    ? [
        { ...own, label: 'student' },
        { label: 'teacher', tone: 'tone-subagent', points },
      ]
    : [own];
}

export function Success(): ReactNode {
  const evaluations = useRun((run) => run.evaluations);
  // A step of the warm-up plays one task, which says next to nothing.
  const warmUp = useRun((run) => run.settings['warmup.steps']);
  const curve = useBatchCurve();
  return (
    <Chart
      title="Held-out success"
      help="The share of held-out tasks solved. The faint line is success in each training batch."
      series={successSeries(evaluations)}
      behind={curve(({ success }) => success).filter(([step]) => !warmUp || step > warmUp)}
      isShare
      format={percent}
    />
  );
}

function Signal(): ReactNode {
  const warmUp = useRun((run) => run.settings['warmup.steps']);
  const curve = useBatchCurve();
  return (
    <Chart
      title="Groups with signal"
      help="The share of a step's groups in which some advantage is not 0. Only those teach anything."
      series={[{ points: curve(({ signal }) => signal).filter(([step]) => !warmUp || step > warmUp) }]}
      isShare
      format={percent}
    />
  );
}

/** Rewards teach nothing during a warm-up, so while one of its steps is shown there is its loss to watch. */
function Teaching(): ReactNode {
  const warmUp = useRun((run) => run.settings['warmup.steps']);
  const isWarming = useView((view) => warmUp > 0 && (view.trace?.metrics.step ?? 0) <= warmUp);
  const hasTeacher = useRun(isDistilled);
  if (isWarming) return <WarmUpLoss />;
  return hasTeacher ? <Divergence /> : <Signal />;
}

function Learning(): ReactNode {
  const evaluations = useRun((run) => run.evaluations);
  const curve = useBatchCurve();
  const hasScores = useRun((run) => isOwn(run) || showsRealRecording(run));
  return (
    <>
      <Success />
      {hasScores ? (
        <ScoreCurves />
      ) : (
        <Chart
          title="Sessions a trajectory"
          help="The mean number of sessions, of all roles, on the held-out tasks. The faint line is each training batch."
          series={[{ points: evaluations.map(({ step, sessions }) => [step, sessions]) }]}
          behind={curve(({ sessions }) => sessions)}
          format={tenths}
        />
      )}
      <Teaching />
    </>
  );
}

function Sessions(): ReactNode {
  const curve = useBatchCurve();
  return (
    <>
      <Chart
        title="Sessions by type"
        help="The mean number of each type in a trajectory of the training batch."
        series={useSessionsByType()}
        format={tenths}
      />
      <Chart
        title="Sessions by outcome"
        help="The mean number of sessions in the batch's trajectories that succeeded, and in those that failed."
        series={[
          { label: 'right', tone: 'tone-right', points: curve(({ allocation }) => allocation?.succeeded) },
          { label: 'wrong', tone: 'tone-muted', points: curve(({ allocation }) => allocation?.failed) },
        ]}
        format={tenths}
      />
      <Chart
        title="Sessions with a gain"
        help="The share of sessions after which the right answer was more likely than before. A session that answers is not counted."
        series={[{ points: curve(({ positiveGainShare }) => positiveGainShare) }]}
        isShare
        format={percent}
      />
    </>
  );
}

function Diagnostics(): ReactNode {
  const isTaught = useRun((run) => methodOf(run).teaching?.sourceOf(run) !== undefined);
  const own = useMethodView().reference;
  const isWarmed = useRun((run) => run.settings['warmup.steps'] > 0);
  const reference =
    own ??
    `the ${isWarmed ? 'warmed' : 'untrained'} model${isTaught ? ', and in stage two from the teacher' : ''}`;
  const curve = useBatchCurve();
  return (
    <>
      <Chart
        title={isTaught || own || isWarmed ? 'KL to the reference' : 'KL to the base'}
        help={`How far the trained roles are from ${reference}, in nats a token.`}
        series={[{ points: curve(({ kl }) => kl) }]}
        format={thousandths}
      />
      <Chart
        title="Entropy"
        help="How undecided the trained role is, in nats a token."
        series={[{ points: curve(({ entropy }) => entropy) }]}
        format={thousandths}
      />
      <Chart
        title="Tool errors"
        help="The share of tool calls that were malformed, or of actions that failed. A source that has no record is not an error."
        series={[{ points: curve(({ toolErrors }) => toolErrors) }]}
        isShare
        format={percent}
      />
    </>
  );
}

export const USUAL_CHARTS: Record<string, ComponentType> = { Learning, Sessions, Diagnostics };
