/** How well an estimator's advantages match what the sessions were measured to do. */
import type { Estimate } from '../trace/intervals';
import { mean, ranks, sum } from '../trace/statistics';

export interface Judged {
  advantage: number;
  effect: Estimate;
}

export type Misjudgement = 'rewarded though it hurt' | 'blamed though it helped';

/** Only an effect whose whole interval lies on one side of 0 counts as helping or hurting. */
export function misjudgementOf({ advantage, effect }: Judged): Misjudgement | undefined {
  if (advantage > 0 && effect.high < 0) return 'rewarded though it hurt';
  if (advantage < 0 && effect.low > 0) return 'blamed though it helped';
  return undefined;
}

/** Values that differ only by rounding are ties. */
const rounded = (values: number[]): number[] => values.map((value) => Math.round(value * 1e9));

/** Spearman's ρ, or null when either side is constant and there is nothing to rank. */
export function rankCorrelation(a: number[], b: number[]): number | null {
  const [x, y] = [a, b].map((values) => {
    const ranked = ranks(rounded(values));
    const centre = mean(ranked);
    return ranked.map((rank) => rank - centre);
  });
  const dot = (p: number[], q: number[]): number => sum(p.map((value, index) => value * q[index]));
  const scale = Math.sqrt(dot(x, x) * dot(y, y));
  return scale > 0 ? dot(x, y) / scale : null;
}

export interface Agreement {
  correlation: number | null;
  rewardedThoughHurt: number;
  blamedThoughHelped: number;
  /** How many sessions clearly helped or hurt. */
  decisive: number;
}

export function agreementOf(sessions: Judged[]): Agreement {
  const count = (kind: Misjudgement): number =>
    sessions.filter((each) => misjudgementOf(each) === kind).length;
  return {
    correlation: rankCorrelation(
      sessions.map(({ advantage }) => advantage),
      sessions.map(({ effect }) => effect.value),
    ),
    rewardedThoughHurt: count('rewarded though it hurt'),
    blamedThoughHelped: count('blamed though it helped'),
    decisive: sessions.filter(({ effect }) => effect.low > 0 || effect.high < 0).length,
  };
}
