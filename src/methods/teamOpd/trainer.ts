import type { Evaluation } from '../../run/evaluation';
import { policyTrainer } from '../../run/policyTrainer';
import type { RunContext, Trainer } from '../../run/trainer';
import { isInStageOne } from './course';
import { isTaught } from './settings';
import { teamOpdStep, type Teacher } from './step';
import { SEARCHER } from './workflow/searcher';

export function teamTrainer(run: RunContext): Trainer {
  /** The student's evaluation in stage one, which holds for as long as the settings do. */
  let waiting: { settings: string; evaluation: Evaluation } | undefined;

  function teacherAt(step: number): Teacher | undefined {
    const { spec } = run;
    if (run.learnerAt(step) !== run || !isTaught(spec)) return undefined;
    const {
      'team.searchers': signal,
      'team.teacherScale': scale,
      'team.searcherWeight': weight,
    } = spec.settings;
    const others = spec.teacher?.roles?.filter((role) => role !== SEARCHER) ?? [];
    const roles = signal === 'teacher' ? [SEARCHER, ...others] : others;
    return { ...run.frozenTeacher, signal, scale, weight, roles };
  }

  return {
    ...policyTrainer(run, (method, step, next) => teamOpdStep(method, step, teacherAt(next))),

    async evaluate(usual) {
      if (!isInStageOne(run.spec, run.step)) return usual(run.agent);
      // The student waits, so its last evaluation stands, and the cascade is what there is to watch.
      const settings = JSON.stringify(run.spec.settings);
      if (waiting?.settings !== settings) waiting = { settings, evaluation: await usual(run.agent) };
      const { success, choices } = await usual(run.teacher!.agent, { runs: 1, onShare: undefined });
      return { ...waiting.evaluation, step: run.step, teacher: { success, choices } };
    },
  };
}
