import type { Curves } from '../run/curves';
import type { RunSpec } from '../run/spec';
import { partNames, whyLacking, type PartName } from './parts';

/** What a list of saved runs shows, without opening their files. */
export interface RunListing {
  recipe: string;
  model: string;
  seed: number;
  step: number;
  lastStep: number;
  /** Held-out success, at the first evaluation and the latest. */
  success: number[];
  /** What it can be exported as. */
  parts: PartName[];
  /** Why not as the others. A run that release 7c2c913 saved has no reasons. */
  lacking?: Record<PartName, string | undefined>;
}

export function listingOf(spec: RunSpec, model: string, curves: Curves, keptSteps: number): RunListing {
  const { steps, evaluations } = curves;
  const lacking = Object.fromEntries(
    partNames().map((name) => [name, whyLacking(name, { spec, curves, keptSteps })]),
  );
  return {
    recipe: spec.recipe,
    model,
    seed: spec.settings.seed,
    step: steps.length,
    lastStep: spec.settings.steps,
    success: evaluations
      .filter((_, at) => at === 0 || at === evaluations.length - 1)
      .map(({ success }) => success),
    parts: partNames().filter((name) => !lacking[name]),
    lacking,
  };
}
