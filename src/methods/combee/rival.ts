/** The other way to learn a run's secret: Flow-GRPO, on Pocket's weights. */

import type { Backend } from '../../engine/backend';
import { Engine } from '../../engine/engine';
import type { Model } from '../../models/model';
import { onDevice } from '../../rollout/agent';
import type { Evaluation } from '../../run/evaluation';
import { settingsFor } from '../../run/recipes';
import { Run } from '../../run/run';
import type { Settings } from '../../run/spec';
import { sum } from '../../trace/statistics';
import { RIVAL } from './agent';

export interface RivalProgress {
  evaluation: Evaluation;
  rollouts: number;
  /** How many numbers each update changes. */
  trained: number;
}

/** Trains the recipe as it comes, with the seed and held-out tasks of `settings`. It yields at each evaluation. */
export async function* trainRival(
  backend: Backend,
  pocket: Model,
  settings: Settings,
): AsyncGenerator<RivalProgress> {
  const own = settingsFor(RIVAL, true, { seed: settings.seed, 'eval.tasks': settings['eval.tasks'] });
  const engine = await Engine.load(backend, pocket.config, pocket.weights);
  let run: Run | undefined;
  try {
    run = await Run.start(engine, pocket, { recipe: RIVAL, settings: own });
    const pieces = onDevice(run.agent).policy.own.flatMap(({ plan }) => plan.pieces);
    const trained = sum(pieces.map(({ shape }) => shape.reduce((size, side) => size * side)));
    let rollouts = 0;
    for (;;) {
      if (run.evaluationIsDue) yield { evaluation: await run.evaluate(), rollouts, trained };
      if (run.step === own.steps) return;
      rollouts += sum((await run.train()).groups.map((group) => group.rollouts.length));
    }
  } finally {
    run?.release();
    engine.release();
  }
}
