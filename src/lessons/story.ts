/** A run told in a sentence or two, for one who has not met its panels. */
import type { StepReport } from '../learning/report';
import type { Evaluation } from '../run/evaluation';
import { sum } from '../trace/statistics';
import { counted, percent } from '../trace/units';
import type { ChoiceGrid } from '../worlds/world';
import { groupAt, selectionAt, type LessonRun, type Spot } from './lesson';
import { bestSpot, mixOf, succeededAt, successesIn } from './spots';

const LONGEST_QUOTE = 80;

function rightShare({ truth }: ChoiceGrid, { choices = [] }: Evaluation): number | undefined {
  const total = sum(choices.flat());
  return total ? sum(choices.map((counts, row) => counts[truth[row]])) / total : undefined;
}

/** Undefined for a world that does not count its choices. */
export function learntInWords({
  grid,
  evaluations,
}: Pick<LessonRun, 'grid' | 'evaluations'>): string | undefined {
  if (!grid || evaluations.length < 2) return undefined;
  const [first, last] = [evaluations[0], evaluations.at(-1)!].map((each) => rightShare(grid, each));
  if (first === undefined || last === undefined) return undefined;
  const habit = `the right ${grid.columnKind} for each ${grid.rowKind} ${percent(last)} of the time`;
  return last - first >= 0.1
    ? `It learnt to choose ${habit}, up from ${percent(first)}.`
    : `It chooses ${habit}, and began at ${percent(first)}.`;
}

/** In a group that split most evenly, the session of a success that was given most, and then that gained most. */
export function tellingSpot(traces: StepReport[]): Spot | undefined {
  const trained = traces.filter(({ metrics }) => metrics.step > 0 && metrics.signal > 0);
  return bestSpot(trained, (spot) => {
    const { credit, gain } = selectionAt(spot).report ?? {};
    const group = groupAt(spot);
    return [
      group.hasSignal,
      mixOf(group),
      succeededAt(spot),
      credit?.advantage ?? 0,
      gain ? gain.after - gain.before : 0,
    ];
  });
}

/** Why a session has the advantage that it has, as far as its rollout's outcome explains that. */
export function creditInWords(spot: Spot): string | undefined {
  const { session, report } = selectionAt(spot);
  if (!session) return undefined;
  const reply = session.turns.at(-1)!.text.trim();
  const quoted = reply.length > LONGEST_QUOTE ? `${reply.slice(0, LONGEST_QUOTE)}…` : reply;
  const opening = `In step ${spot.trace.metrics.step}, the ${session.role} of rollout ${spot.rollout + 1} wrote “${quoted}”.`;
  if (!session.trained) return `${opening} That role is not being trained, so it gets no credit.`;
  if (!report?.credit) return `${opening} Its rollout could not be scored, so it gets no credit.`;
  const group = groupAt(spot);
  const outcome = `That rollout was ${succeededAt(spot) ? 'right' : 'wrong'}. Of the ${counted(group.rollouts.length, 'rollout')} of this task, ${successesIn(group)} ${successesIn(group) === 1 ? 'was' : 'were'} right.`;
  const { advantage } = report.credit;
  if (advantage === 0) return `${opening} ${outcome} So its advantage is 0, and it teaches nothing.`;
  const push =
    advantage > 0
      ? `+${advantage.toFixed(2)}, which pushes it to be more`
      : `−${(-advantage).toFixed(2)}, which pushes it to be less`;
  return `${opening} ${outcome} This session’s advantage is ${push} likely.`;
}
