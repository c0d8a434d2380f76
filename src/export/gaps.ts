/** What an export lacks, for the person who takes it up. */
import { methodOf, RECIPES } from '../run/registry';
import type { SavedRun } from '../run/savedRun';
import { isDistilled } from '../run/teacher';
import { counted } from '../trace/units';
import type { PartName } from './parts';
import { hasWarmedWeights, trainsAdapter } from './weights';

const MOST_NAMED = 12;

/** "2, 4–6, 9" */
function inRanges(steps: number[]): string {
  const ranges: [number, number][] = [];
  for (const step of steps) {
    const last = ranges.at(-1);
    if (last?.[1] === step - 1) last[1] = step;
    else ranges.push([step, step]);
  }
  const named = ranges.slice(0, MOST_NAMED).map(([from, to]) => (from === to ? from : `${from}–${to}`));
  return named.join(', ') + (ranges.length > MOST_NAMED ? ' and more' : '');
}

function missingTraces({ curves, kept }: SavedRun): string | false {
  const held = new Set(kept.map(({ step }) => step));
  const missing = curves.steps.flatMap(({ step }) => (held.has(step) ? [] : step));
  return (
    missing.length > 0 &&
    `The trajectories lack ${missing.length} of ${counted(curves.steps.length, 'step')}, ` +
      `whose traces the run did not keep: ${inRanges(missing)}.`
  );
}

export function gapsIn(saved: SavedRun, parts: readonly PartName[]): string[] {
  const { spec, curves } = saved;
  const has = (...names: PartName[]): boolean => names.some((name) => parts.includes(name));
  const [step, evaluated] = [curves.steps.length, curves.evaluations.at(-1)?.step];
  const warmUp = spec.settings['warmup.steps'];
  const hasFrozenRoles = !RECIPES[spec.recipe].isSingleTurn && spec.settings['train.roles'] === 'usual';
  return [
    has('trajectories') && missingTraces(saved),
    has('answers') &&
      evaluated !== step &&
      `The answers are from step ${evaluated}, and the run is at step ${step}.`,
    has('adapter', 'gguf', 'model') && methodOf(spec).caveat?.(spec, step),
    has('model') &&
      hasFrozenRoles &&
      hasWarmedWeights(saved) &&
      trainsAdapter(saved) &&
      'The merged model plays the trained roles only. The frozen ones are the base model with adapter-frozen-roles.',
    has('trl') &&
      spec.reward &&
      `The TRL project lacks the reward ${spec.reward.kind}: ` +
        `only a marked answer as it is written, but for case and spacing, or the same number, scores 1 there.`,
    has('trl') && isDistilled(spec) && 'The TRL project has no teacher, and learns from rewards.',
    has('trl') &&
      step < warmUp &&
      `The TRL project has no warm-up, and starts from weights that have had ${step} of its ${counted(warmUp, 'step')}.`,
  ].filter((gap) => typeof gap === 'string');
}
