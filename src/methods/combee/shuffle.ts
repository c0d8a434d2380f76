import type { Random } from '../../trace/random';
import { range } from '../../trace/statistics';

export const BATCHINGS = ['combee', 'naive', 'sequential'] as const;
export type Batching = (typeof BATCHINGS)[number];

/** Combee's augmented shuffle: each of n items `copies` times, in ⌊√n⌋ groups of near-equal size. Under 4 stay as one group. */
export function shuffledGroups<T>(items: readonly T[], copies: number, random: Random): T[][] {
  const count = Math.floor(Math.sqrt(items.length));
  if (count < 2) return count ? [[...items]] : [];
  const all = random.shuffled(range(copies).flatMap(() => items));
  const [size, larger] = [Math.floor(all.length / count), all.length % count];
  return range(count).map((group) => all.splice(0, size + Number(group < larger)));
}
