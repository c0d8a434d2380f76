/** From sampled groups to each session's credit: finds what the estimator asks for, and then calls it. */
import type { Agent } from '../rollout/agent';
import { Random, type RandomKey } from '../trace/random';
import { ranTogether, sampledLogprobs, trainedSessions, type Group } from '../trace/records';
import type { CreditGroup, CreditParameters, Estimator } from './estimator';
import { probeGains, type SiblingRule } from './gains';
import { Measurement } from './measure';
import type { Findings, GroupReport } from './reports';

/** A group, with what has been found out about each rollout's sessions, by path. */
export interface ExaminedGroup extends Group {
  reports?: Record<string, Findings>[];
}

export interface Examination {
  /** With a rule, gains are probed. */
  siblings?: SiblingRule;
  /** With a number of continuations for each cut, effects are measured. */
  samples?: number;
  hasCritic?: boolean;
}

export async function examine(
  agent: Agent,
  groups: Group[],
  { siblings, samples, hasCritic }: Examination,
): Promise<ExaminedGroup[]> {
  const gains = siblings && (await probeGains(agent, groups, siblings));
  // Fetched on demand, which keeps the page's first visit small.
  const values = hasCritic ? await (await import('./critic')).criticValues(agent, groups) : undefined;
  const effects = samples
    ? (await new Measurement(groups, 'credit').refine(agent, samples)).effects
    : undefined;
  return groups.map((group, at) => ({
    ...group,
    reports: group.rollouts.map((rollout, index) =>
      Object.fromEntries(
        trainedSessions(rollout).map(({ path }) => [
          path,
          {
            gain: gains?.[at][index][path],
            effect: effects?.[at][index][path],
            value: values?.[at][index][path],
          },
        ]),
      ),
    ),
  }));
}

export function creditGroupOf({ rollouts, reports }: ExaminedGroup, shuffleKey?: RandomKey): CreditGroup {
  const earned = rollouts.flatMap(({ reward }) => reward?.value ?? []);
  const rewards = shuffleKey ? new Random(shuffleKey).shuffled(earned) : earned;
  return {
    rollouts: rollouts.map((rollout, index) => ({
      reward: rollout.reward && rewards.shift()!,
      sessions: trainedSessions(rollout).map((session, at, sessions) => {
        const { path, type, role, state = '' } = session;
        const tokens = sampledLogprobs(session).length;
        const isAlongside = at > 0 && ranTogether(sessions[at - 1], sessions[at]);
        const { gain, effect, value } = reports?.[index][path] ?? {};
        return {
          type,
          role,
          tokens,
          state,
          isAlongside,
          gain: gain && gain.after - gain.before,
          phi: gain?.before,
          effect: effect?.value,
          value,
        };
      }),
    })),
  };
}

export function assignCredit(
  group: ExaminedGroup,
  estimator: (...given: Parameters<Estimator>) => ReturnType<Estimator>,
  shuffleKey?: RandomKey,
  parameters?: CreditParameters,
): GroupReport {
  const credits = estimator(creditGroupOf(group, shuffleKey), parameters);
  return {
    ...group,
    hasSignal: credits.flat().some((credit) => credit && credit.advantage !== 0),
    reports: group.rollouts.map((rollout, at) =>
      Object.fromEntries(
        trainedSessions(rollout).map(({ path }, index) => [
          path,
          { ...group.reports?.[at][path], credit: credits[at]?.[index] ?? null },
        ]),
      ),
    ),
  };
}

/** As `assignCredit`, for an estimator that may be in the sandbox. */
export async function creditedBy(
  group: ExaminedGroup,
  estimator: Estimator,
  shuffleKey?: RandomKey,
  parameters?: CreditParameters,
): Promise<GroupReport> {
  const credits = await estimator.later?.(creditGroupOf(group, shuffleKey));
  return assignCredit(group, credits ? () => credits : estimator, shuffleKey, parameters);
}
