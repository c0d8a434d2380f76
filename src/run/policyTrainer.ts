/** The trainers that methods share. */
import type { Optimiser } from '../engine/verbs';
import { distillationStep } from '../learning/distillationStep';
import { imitationStep } from '../learning/imitation';
import { policyGradientStep } from '../learning/policyGradient';
import type { PolicyMethod } from '../learning/policyStep';
import type { StepReport } from '../learning/report';
import { rolesApart, weightSetOf } from './plugins/parts';
import { policyMethodFor } from './policyMethod';
import { isDistilled } from './teacher';
import type { RunContext, Trainer } from './trainer';

/** `next` is the step whose stage it plays. Only in a preview is that not `step`. */
export type PolicyStep = (method: PolicyMethod, step: number, next: number) => Promise<StepReport>;

/** Calls `take` for each step, with the run's settings as they then are. */
export function policyTrainer(run: RunContext, take: PolicyStep): Trainer {
  const methodAt = (step: number): PolicyMethod => policyMethodFor(run.spec, run.learnerAt(step));
  return {
    step(step, inspect) {
      const isFrozen = run.spec.settings['train.method'] === 'frozen';
      return take({ ...methodAt(step), inspect, ...(isFrozen && { updates: 0 }) }, step, step);
    },
    preview: ({ step, next, tasks = run.spec.settings['rollout.tasks'] }) =>
      take({ ...methodAt(next), tasks, updates: 0, inspect: true }, step, next),
  };
}

/** Gives the run's agent the adapters that its workflow asks for, and returns their optimisers by role. */
async function castApart({ spec, agent, weightSets }: RunContext): Promise<Record<string, Optimiser>> {
  const optimisers: Record<string, Optimiser> = {};
  for (const role of rolesApart(spec)) {
    const { weights, optimiser } = await weightSets.trained(weightSetOf(role));
    (agent.apart ??= []).push({ role, weights });
    optimisers[role] = optimiser;
  }
  return optimisers;
}

/** As `train.method` says: a policy gradient, no learning, distillation, or imitation of a teacher that learns by RL. */
export async function usualTrainer(run: RunContext): Promise<Trainer> {
  const optimisersApart = await castApart(run);
  const rewarded = policyTrainer(run, (method, step) =>
    isDistilled(run.spec)
      ? distillationStep({ ...method, optimisersApart }, step, run.frozenTeacher, run.spec.teacher?.roles)
      : policyGradientStep({ ...method, optimisersApart }, step),
  );
  return {
    ...rewarded,
    async step(step, inspect) {
      const { spec, teacher } = run;
      if (!teacher) return { ...(await rewarded.step(step, inspect)), stage: spec.settings['train.method'] };
      const hasLearnt = step > spec.settings['train.teacherSteps'];
      return imitationStep(
        policyMethodFor(spec, run),
        { ...policyMethodFor(spec, teacher), inspect, ...(hasLearnt && { updates: 0 }) },
        step,
      );
    },
  };
}
