/**
 * One step of MultiAgent-OPD (arXiv 2610.23234), in either stage. Without a teacher it trains the cascade that will
 * become one. With a teacher it trains the student team.
 *
 * Ours, where the sources are silent: the weights between roles, the vote among candidates, and the cascade's KL to the base.
 */
import { assignCredit } from '../../credit/assignment';
import type { GroupReport } from '../../credit/reports';
import {
  divergenceOf,
  examineGroups,
  noteLogprobsAfter,
  sampleGroups,
  scoreSessions,
  shuffleKeyOf,
  stepMetrics,
  trainedIn,
  updatePolicy,
  type PolicyMethod,
  type Scorer,
  type Scores,
} from '../../learning/policyStep';
import type { StepReport } from '../../learning/report';
import { frozenWeights } from '../../rollout/agent';
import { mean } from '../../trace/statistics';
import { creditByRole, teamBatch, type SearcherTeaching } from './credit';
import { inRole, markCandidates, withTeamRewards } from './rewards';
import { ANSWERER } from './workflow/answerer';
import { SEARCHER, searchesOf } from './workflow/searcher';

/** Means over a team's scored rollouts. */
export interface TeamMetrics {
  /** EM_team: the share in which some candidate was right. */
  anyRight: number;
  /** The share of candidates that were right. */
  candidatesRight: number;
  /** The leader's reward, or in a cascade the searcher's. */
  reward: number;
  /** Queries for each searcher. */
  searches: number;
  /** The mean k3 to the teacher over the searchers' sampled tokens. Absent while the teacher trains. */
  divergence?: number;
}

declare module '../../learning/report' {
  interface StepMetrics {
    team?: TeamMetrics;
  }
}

export type Teacher = Scorer & SearcherTeaching;

export async function teamOpdStep(
  method: PolicyMethod,
  step: number,
  teacher?: Teacher,
): Promise<StepReport> {
  const { agent, estimator, parameters } = method;
  const { engine, world } = agent;

  const { marked, scores, examined } = await engine.remembering(async () => {
    // Sample, and reward the team.
    const played = await sampleGroups(method, step);
    const marked = await Promise.all(played.map((group) => markCandidates(world, group)));
    const sampled = marked.map(({ marker, group }) => withTeamRewards(marker, group));

    // Score. The teacher is given each session's own ids, and so knows no more than the student did.
    const scores = await scoreSessions(
      agent,
      teacher ?? { engine, weights: frozenWeights(agent) },
      trainedIn(sampled),
    );
    return { marked, scores, examined: await examineGroups(method, sampled) };
  });

  // Assign credit: the outcome's to everyone, and then its own to each role that has one.
  const groups = examined.map((group, index) => {
    const shuffleKey = shuffleKeyOf(method, step, index);
    const byOutcome = assignCredit(group, estimator, shuffleKey, parameters);
    return creditByRole(byOutcome, marked[index].marker, teacher && { ...teacher, scores }, shuffleKey);
  });

  // Update.
  const update = await updatePolicy(method, teamBatch(groups, scores, method.averaging, teacher));

  // Report.
  await noteLogprobsAfter(method, groups);
  const team = teamMetrics(groups, teacher && scores);
  return {
    stage: teacher ? 'student' : 'teacher',
    groups,
    metrics: { ...stepMetrics(method, step, groups, scores, update), team },
  };
}

function teamMetrics(groups: GroupReport[], teacher?: Scores): TeamMetrics {
  const scored = groups.flatMap(({ rollouts, reports }) =>
    rollouts.flatMap((rollout, index) =>
      rollout.reward ? { ...rollout, reward: rollout.reward, report: reports[index] } : [],
    ),
  );
  const searchers = scored.flatMap((rollout) => inRole(rollout, SEARCHER));
  const verdicts = scored.map((rollout) =>
    inRole(rollout, ANSWERER).map(({ path }) => Number(rollout.report[path].reward!.success)),
  );
  return {
    anyRight: mean(verdicts.map((each) => Number(each.includes(1)))),
    candidatesRight: mean(verdicts.flat()),
    reward: mean(scored.map(({ reward }) => reward.value)),
    searches: mean(searchers.map(searchesOf)),
    ...(teacher && { divergence: divergenceOf(searchers, teacher) }),
  };
}
