import { sampledLogprobs, trainedSessions, type Session } from '../trace/records';
import { mean } from '../trace/statistics';
import { shown, type Credit } from './estimator';
import type { GroupReport } from './reports';

/**
 * On-policy distillation. Each token that the student sampled gets scale·(log π_teacher − log π_old), so it is pushed
 * up where the teacher likes it more than the student did. No reward is involved.
 */
export function distilled(teacher: readonly number[], student: readonly number[], scale: number): Credit {
  const tokens = student.map((logprob, token) => scale * (teacher[token] - logprob));
  const term = (label: string, logprobs: readonly number[], factor: number): Credit['terms'][number] => ({
    label,
    working: `${shown(factor)} × ${shown(mean(logprobs))}`,
    value: factor * mean(logprobs),
  });
  return {
    advantage: mean(tokens),
    terms: [term('Teacher’s mean log π', teacher, scale), term('− Student’s', student, -scale)],
    tokens,
  };
}

/** Whether any token of the group is pushed either way. */
const pushesAToken = (reports: GroupReport['reports']): boolean =>
  reports
    .flatMap((byPath) => Object.values(byPath))
    .some(
      ({ credit }) => credit && (credit.tokens ?? [credit.advantage]).some((advantage) => advantage !== 0),
    );

/** The group with the teacher's credit in place of what `roles` had. An unscored rollout still has none. */
export function withDistilled(
  group: GroupReport,
  roles: readonly string[],
  teacher: ReadonlyMap<Session, number[]>,
  scale: number,
): GroupReport {
  const reports = group.rollouts.map((rollout, index) => {
    const byPath = { ...group.reports[index] };
    for (const session of rollout.reward ? trainedSessions(rollout) : []) {
      if (!roles.includes(session.role)) continue;
      const teacherLogprobs = teacher.get(session)!;
      const credit = distilled(teacherLogprobs, sampledLogprobs(session), scale);
      byPath[session.path] = { ...byPath[session.path], teacherLogprobs, credit };
    }
    return byPath;
  });
  return { ...group, reports, hasSignal: pushesAToken(reports) };
}
