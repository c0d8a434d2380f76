/** Each role's own signal, and the loss that they add up to. */
import { withDistilled } from '../../credit/distillation';
import { creditOf, type Credit } from '../../credit/estimator';
import type { GroupReport, SessionReport } from '../../credit/reports';
import { baselineOf, standardised, workingOf } from '../../credit/standardise';
import type { Averaging, Example } from '../../learning/objective';
import { rolloutsWithSignal, sequenceOf, type Scores, type TrainingBatch } from '../../learning/policyStep';
import { Random, type RandomKey } from '../../trace/random';
import { sampledLogprobs, type Reward, type Session } from '../../trace/records';
import { candidateRewards, inRole, type Marker } from './rewards';
import { ANSWERER } from './workflow/answerer';
import { SEARCHER } from './workflow/searcher';

/** What a student's searchers learn from. The second and third are the paper's ablations. */
export const SEARCHER_SIGNALS = ['teacher', 'none', 'outcome'] as const;

export interface SearcherTeaching {
  signal: (typeof SEARCHER_SIGNALS)[number];
  /** On log π_teacher − log π_old. */
  scale: number;
  /** What a distilled searcher's loss counts for beside the other roles'. */
  weight: number;
  /** Those that take their credit from the teacher. The paper has only searchers. */
  roles: readonly string[];
}

function candidateCredits(rewards: Reward[], shuffleKey?: RandomKey): Credit[] {
  const earned = rewards.map(({ value }) => value);
  const values = shuffleKey ? new Random(shuffleKey).shuffled(earned) : earned;
  const baseline = baselineOf(values);
  return values.map((value) =>
    creditOf([
      {
        label: 'Match, among the candidates',
        working: workingOf(value, baseline),
        value: standardised(value, baseline),
      },
    ]),
  );
}

/** A searcher whose credit will be the teacher's, or none, has no reward of its own. */
function taught(teacherLogprobs: number[], { signal }: SearcherTeaching): Partial<SessionReport> {
  if (signal === 'outcome') return { teacherLogprobs };
  const credit = creditOf([{ label: 'No loss', working: 'searchers do not train in this run', value: 0 }]);
  return { teacherLogprobs, reward: undefined, ...(signal === 'none' && { credit }) };
}

/**
 * `group` has the outcome's credit on every session. The leader keeps it, and so does a searcher that has no teacher.
 * Candidates are compared within their own rollout, where all had the same evidence.
 */
export function creditByRole(
  group: GroupReport,
  marker: Marker,
  teacher?: SearcherTeaching & { scores: Scores },
  shuffleKey?: RandomKey,
): GroupReport {
  const reports = group.rollouts.map((rollout, index) => {
    const { reward } = rollout;
    if (!reward) return group.reports[index];
    const rewards = candidateRewards(marker, group.task, rollout);
    const credits = candidateCredits(rewards, shuffleKey && [...shuffleKey, index]);
    function ownOf(session: Session): Partial<SessionReport> {
      const candidate = inRole(rollout, ANSWERER).indexOf(session);
      if (candidate >= 0) return { reward: rewards[candidate], credit: credits[candidate] };
      return session.role === SEARCHER && teacher ? taught(teacher.scores.get(session)!, teacher) : {};
    }
    return Object.fromEntries(
      rollout.sessions.map((session) => [
        session.path,
        { ...group.reports[index][session.path], reward, ...ownOf(session) },
      ]),
    );
  });
  const { roles = [], scores = new Map(), scale = 0 } = teacher ?? {};
  return withDistilled({ ...group, reports }, roles, scores, scale);
}

/** The loss is the mean over rollouts of the sum over roles, of each role's tokens as `averaging` weighs them. */
export function teamBatch(
  groups: GroupReport[],
  reference: Scores,
  averaging: Averaging,
  teaching?: SearcherTeaching,
): TrainingBatch {
  const rollouts = rolloutsWithSignal(groups);
  const isTaught = ({ role }: Session): boolean => role === SEARCHER && teaching !== undefined;
  const trains = (session: Session): boolean => !isTaught(session) || teaching!.signal !== 'none';
  const examples = rollouts.flatMap(({ sessions, report }) =>
    sessions.filter(trains).map((session): Example => {
      const oldLogprobs = sampledLogprobs(session);
      const { advantage, tokens } = report[session.path].credit!;
      const lengths = sessions.flatMap((each) =>
        each.role === session.role ? sampledLogprobs(each).length : [],
      );
      return {
        advantages: tokens ?? oldLogprobs.map(() => advantage),
        oldLogprobs,
        // A student's searcher has no KL term, so that under an ablation nothing of the teacher reaches it.
        referenceLogprobs: isTaught(session) ? undefined : reference.get(session),
        tokenWeight:
          (tokens ? teaching!.weight : 1) / (rollouts.length * averaging(oldLogprobs.length, lengths)),
      };
    }),
  );
  return { sequences: rollouts.flatMap(({ sessions }) => sessions.filter(trains).map(sequenceOf)), examples };
}
