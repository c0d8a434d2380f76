import type { Credit, CreditGroup } from '../credit/estimator';

export function creditTable(place: string, { rollouts }: CreditGroup, credits: (Credit[] | null)[]): string {
  const rows = rollouts.map(({ reward }, index) => {
    const cells = credits[index]?.map(
      ({ advantage, guard }) => advantage.toFixed(4).padStart(8) + (guard ? '*' : ' '),
    );
    return `${String(index + 1).padStart(7)} ${String(reward ?? '–').padStart(8)}  ${cells?.join(' ') ?? ' unscored'}`.trimEnd();
  });
  const note = credits.flat().some((credit) => credit?.guard) ? ['* a guard set its gain term to 0'] : [];
  return [place, 'rollout   reward   advantage of each session', ...rows, ...note, ''].join('\n');
}

export function advantagesOf({ rollouts }: CreditGroup, credits: (Credit[] | null)[]): (number | null)[][] {
  return rollouts.map(({ sessions }, rollout) =>
    sessions.map((_, session) => credits[rollout]?.[session].advantage ?? null),
  );
}
