/** Where two ways of giving credit to one group differ most. */
import type { GroupReport } from './reports';

export interface Disagreement {
  /** The first gives more. */
  names: [string, string];
  advantages: [number, number];
  rollout: number;
  path: string;
}

const NEGLIGIBLE = 1e-4;

/** `credited` is the same group under each estimator, by name. Undefined if they all agree. */
export function widestDisagreement(credited: [name: string, group: GroupReport][]): Disagreement | undefined {
  let [widest, gap]: [Disagreement | undefined, number] = [undefined, NEGLIGIBLE];
  for (const [first, { reports }] of credited)
    for (const [second, other] of credited)
      reports.forEach((byPath, rollout) => {
        for (const [path, { credit }] of Object.entries(byPath)) {
          const against = other.reports[rollout][path].credit;
          if (!credit?.terms.length || !against?.terms.length || credit.advantage - against.advantage <= gap)
            continue;
          gap = credit.advantage - against.advantage;
          widest = {
            names: [first, second],
            advantages: [credit.advantage, against.advantage],
            rollout,
            path,
          };
        }
      });
  return widest;
}
