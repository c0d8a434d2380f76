import type { WeightSet } from '../../engine/verbs';
import { policyGradientStep } from '../../learning/policyGradient';
import { warmUpStep } from '../../learning/warmUp';
import { policyMethodFor } from '../policyMethod';
import { policyTrainer } from '../policyTrainer';
import type { RunContext, Trainer } from '../trainer';
import { courseAt } from './course';

/** Its result goes to `warmed`: every later learner starts there, and the roles that they leave frozen stay there. */
export function warmUpTrainer(run: RunContext, warmed: WeightSet): Trainer {
  return {
    ...policyTrainer(run, (method, step) => policyGradientStep(method, step)),
    async step(step, inspect) {
      const { spec, agent, optimiser, teacher } = run;
      const method = { ...policyMethodFor(spec, run), inspect };
      const report = await warmUpStep(method, step, await courseAt(spec, agent, step));
      // One set of weights imitates every role, and those with their own follow it.
      for (const { weights } of agent.apart ?? []) await agent.engine.overwrite(weights, agent.policy);
      if (step < spec.settings['warmup.steps']) return report;
      for (const weights of [warmed, teacher?.agent.policy])
        if (weights) await agent.engine.overwrite(weights, agent.policy);
      await optimiser.forget();
      return report;
    },
  };
}
