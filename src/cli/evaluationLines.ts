/** An evaluation as a row of a table, or as a line of JSON. */
import type { Evaluation } from '../run/evaluation';
import { isMulti2 } from '../run/multi2/course';
import type { RunSpec } from '../run/spec';
import { stepsOfStageOne } from '../run/teacher';
import type { EvalEvent } from './library/api';

const GAP = '   ';
const TEACHER = 'teacher cascade';
const CRAFTING = ['deeper goals', 'tokens a solved task'];

function headsOf(runs: number): string[] {
  return [
    'step',
    'held-out success',
    'sessions',
    'tasks',
    ...(runs > 1 ? [`avg@${runs}`, `pass@${runs}`] : []),
  ];
}

export function evaluationHeads(spec: RunSpec): string {
  const own = isMulti2(spec) ? CRAFTING : stepsOfStageOne(spec) ? [TEACHER] : [];
  return [...headsOf(spec.settings['eval.runs']), ...own].join(GAP);
}

export function evaluationEvent({
  step,
  success,
  sessions,
  tasks,
  repeats,
  teacher,
  crafting,
}: Evaluation): EvalEvent & Pick<Evaluation, 'repeats' | 'crafting'> & { teacherSuccess?: number } {
  return {
    event: 'eval',
    step,
    success,
    sessions,
    tasks,
    repeats,
    teacherSuccess: teacher?.success,
    crafting,
  };
}

export function evaluationLine(evaluation: Evaluation, json?: boolean): string {
  if (json) return JSON.stringify(evaluationEvent(evaluation));
  const { step, success, sessions, tasks, repeats, teacher, crafting } = evaluation;
  const heads = [...headsOf(repeats?.runs ?? 1), ...(crafting ? CRAFTING : [TEACHER])];
  const shares = [repeats?.avg, repeats?.pass, teacher?.success].flatMap((share) => share?.toFixed(3) ?? []);
  const cells = [String(step), success.toFixed(3), sessions.toFixed(2), String(tasks), ...shares];
  if (crafting) cells.push(crafting.deeper?.toFixed(3) ?? '–', crafting.tokensPerSolved?.toFixed(0) ?? '–');
  return cells.map((cell, index) => cell.padStart(heads[index].length)).join(GAP);
}
