import { GitBranch } from 'lucide-react';
import type { ReactNode } from 'react';
import type { GroupReport, SessionReport } from '../../credit/reports';
import { sessionAt } from '../../trace/records';
import { capitalised } from '../../trace/units';
import { BY_CRITIC, BY_METHOD, BY_ROLE } from '../state/columnNames';
import { ownColumnOf, useCreditedBy, useLab } from '../state/labStore';
import { useMethodView } from '../state/methodViews';
import { useRun } from '../state/runStore';
import { useGroup, useView } from '../state/viewStore';
import { FULL_CRITIC_ADVANTAGE } from '../ui/advantageColour';
import { points, signed } from '../ui/format';
import { onDemand } from '../ui/onDemand';
import { Term } from '../ui/Term';
import { AdvantageSum } from './AdvantageSum';
import { Exchange } from './Exchange';
import { RewardSum } from './RewardSum';
import { TokenTable } from './TokenTable';
import { Workings } from './Workings';

const TaughtTokens = onDemand(async () => (await import('./TaughtTokens')).TaughtTokens);

function Findings({ report: { gain, effect } }: { report: SessionReport }): ReactNode {
  if (!gain && !effect) return null;
  return (
    <>
      <h3>What it did</h3>
      <table className="sum findings">
        <tbody>
          {gain && (
            <tr>
              <td>
                <Term name="gain">Gain in Φ</Term>
              </td>
              <td className="note figure">
                {signed(gain.before)} → {signed(gain.after)}
              </td>
              <td className="figure">{signed(gain.after - gain.before)}</td>
            </tr>
          )}
          {effect && (
            <tr>
              <td>
                <Term name="effect">Measured effect</Term>
              </td>
              <td className="note figure">
                {points(effect.low)} to {points(effect.high)}
              </td>
              <td className="figure" data-testid="effect">
                {points(effect.value)} pts
              </td>
            </tr>
          )}
        </tbody>
      </table>
    </>
  );
}

/** In the lab it shows the credit of the estimator chosen there. Elsewhere it shows the credit that trained. */
function useInspected(): {
  group?: GroupReport;
  estimator?: string;
  isShuffled: boolean;
  report?: SessionReport;
} {
  const { rollout, path } = useView((view) => view.selected);
  const settings = useView((view) => view.trace?.settings);
  const inLab = useView((view) => view.page === 'Credit lab');
  const own = useRun(ownColumnOf);
  const written = useRun((run) => run.writtenEstimator?.name);
  const inspected = useLab((lab) => lab.inspected);
  const [trained, inLabGroup, withFindings] = [
    useGroup(),
    useCreditedBy(inspected),
    useCreditedBy('broadcast'),
  ];
  const report = withFindings?.reports[rollout][path];
  if (inLab && inLabGroup) return { group: inLabGroup, estimator: inspected, isShuffled: false, report };
  return {
    group: trained,
    estimator: own ?? written ?? settings?.['credit.estimator'],
    isShuffled: !!settings?.['credit.shuffleRewards'],
    report,
  };
}

/** Everything about the selected session. */
export function Inspector(): ReactNode {
  const { group, estimator, isShuffled, report } = useInspected();
  const { credit: given } = useMethodView();
  const trace = useView((view) => view.trace);
  const groupIndex = useView((view) => view.group);
  const { rollout, path } = useView((view) => view.selected);
  const session = group && sessionAt(group.rollouts[rollout], path);
  if (!group || !trace || !session) return <section className="panel inspector" aria-label="Inspector" />;

  const credit = group.reports[rollout][path]?.credit;
  const own = trace.groups[groupIndex].reports[rollout][path];
  const isServed = session.ids.length === 0;
  const compacted =
    session.type === 'compaction' ? sessionAt(group.rollouts[rollout], session.parent!) : undefined;
  return (
    <section className="panel inspector" aria-label="Inspector" data-role={session.role}>
      <div className="panel-head">
        <h2>
          <i className="swatch" /> <Term name={session.role}>{capitalised(session.role)}</Term>
        </h2>
        <span className="note">
          step {trace.metrics.step} · rollout {rollout + 1} · {path}
        </span>
      </div>
      <div className="scroll" tabIndex={0}>
        <div className="panel-head">
          <h3>Prompt and reply</h3>
          <button
            className="small"
            onClick={() => useView.setState({ editing: true, following: false, replayAt: undefined })}
          >
            <GitBranch size={13} /> What if…
          </button>
        </div>
        {own?.teacherLogprobs ? (
          <TaughtTokens
            key={`${trace.metrics.step} ${group.task.id} ${rollout} ${path}`}
            session={session}
            report={own}
            trace={trace}
          />
        ) : (
          <Exchange turns={session.turns} before={compacted?.turns} />
        )}
        {session.failure !== undefined && (
          <p className="note">It failed, and the rollout went on without it: {session.failure}</p>
        )}
        {own?.reward && (
          <>
            <h3>Reward</h3>
            <p className="note">
              <RewardSum reward={own.reward} />
            </p>
          </>
        )}

        <h3>
          <Term name="credit">Credit</Term>
          {credit && `, by ${estimator}`}
        </h3>
        {credit ? (
          <AdvantageSum
            credit={credit}
            group={group}
            rollout={rollout}
            isShuffled={isShuffled}
            isOfGroup={
              estimator === BY_ROLE
                ? !!own.reward && !given?.rolesApart?.includes(session.role)
                : estimator !== BY_CRITIC && estimator !== BY_METHOD
            }
            fullAt={estimator === BY_CRITIC ? FULL_CRITIC_ADVANTAGE : undefined}
          />
        ) : (
          <p className="note">
            {session.trained
              ? `This rollout could not be scored, so it is left out: ${group.rollouts[rollout].failure}`
              : `None. This role is frozen: it runs greedily on ${isServed ? 'a server' : 'the untrained model'}.`}
          </p>
        )}
        {credit && estimator && !isShuffled && <Workings estimator={estimator} />}
        {own?.critic && estimator === BY_CRITIC && (
          <p className="note">
            Its reward was <b>{own.critic.reward}</b>. In this stage such an action is imitated with a weight
            of <b>{own.critic.weight.toFixed(2)}</b>.
            {trace.stage === 'offline' && ' This rollout is only watched: the data set is what trains.'}
          </p>
        )}
        {report && <Findings report={report} />}

        <h3>Token probabilities</h3>
        {isServed ? (
          <p className="note">A server gives only text.</p>
        ) : (
          <TokenTable session={session} pieces={trace.pieces} logprobsAfter={report?.logprobsAfter} />
        )}
        {session.trained && (
          <p className="note">
            {report?.logprobsAfter
              ? 'Before and after this step’s update. That serves the whole batch and carries momentum, so one token can move against its own advantage.'
              : trace.metrics.loss === null
                ? `These weights were not updated at step ${trace.metrics.step}.`
                : 'The probabilities after this step’s update were not recorded.'}
          </p>
        )}
      </div>
    </section>
  );
}
