/** A run told in a sentence or two, for one who has not met its panels. */
import type { StepReport } from '../learning/report';
import { WARM_UP } from '../learning/warmUp';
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
  const habit = `the right ${grid.columnKind} ${percent(last)} of the time`;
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
  if (report.credit.tokens)
    return `${opening} Its credit comes from a teacher, token by token, and not from the rollout’s outcome.`;
  const group = groupAt(spot);
  const right = successesIn(group);
  const outcome =
    `That rollout was ${succeededAt(spot) ? 'right' : 'wrong'}. ` +
    `Of the ${counted(group.rollouts.length, 'rollout')} of this task, ${right} ${right === 1 ? 'was' : 'were'} right.`;
  const { advantage } = report.credit;
  if (advantage === 0) return `${opening} ${outcome} This session’s advantage is 0, so it teaches nothing.`;
  const hasTrained = spot.trace.metrics.loss !== null && spot.trace.stage !== WARM_UP;
  const [sign, way] = advantage > 0 ? ['+', 'more'] : ['−', 'less'];
  const amount = sign + Math.abs(advantage).toFixed(2);
  const effect = `${hasTrained ? 'pushes' : 'in training would push'} it to be ${way} likely`;
  return `${opening} ${outcome} This session’s advantage is ${amount}, which ${effect}.`;
}
