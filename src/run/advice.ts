import type { StepMetrics } from '../learning/report';
import { mean } from '../trace/statistics';
import { methodOf, trainsWeights } from './registry';
import type { Run } from './run';
import type { Course } from './spec';
import { isDistilled } from './teacher';

const RECENT_STEPS = 3;
const LOW_SIGNAL = 0.25;
/** An outcome this rare is missing from most groups. */
const RARE = 0.02;
/** With more than this share of each outcome, neither is the rule. */
const MIXED = 0.3;

/** What a person should know about the latest steps, if anything. */
export function adviceFor(course: Course, steps: readonly StepMetrics[]): string | undefined {
  const { advice, learnsFrom } = methodOf(course);
  const recent = steps.slice(-RECENT_STEPS);
  if (advice) return recent.map(advice).findLast(Boolean);
  const skipped = recent.findLast((metrics) => metrics.skipped);
  if (skipped) {
    return `Step ${skipped.step} was skipped because its loss or gradient was not finite. The weights are unharmed. Lower the learning rate.`;
  }
  const { unscored = 0, step } = recent.at(-1) ?? {};
  if (unscored > 0)
    return `Step ${step} left ${unscored} of its rollouts unscored, and so out of training. A dry run, or the rollout itself, says why.`;
  // A critic or a teacher needs no contrast within a group.
  if (learnsFrom === 'critic' || isDistilled(course)) return undefined;
  const rewarded = recent.filter((metrics) => metrics.step > course.settings['warmup.steps']);
  // A pretrained model's step takes minutes, so a first one with nothing to learn from is not waited out.
  const startsDead =
    rewarded.length > 0 && rewarded.every(({ signal, success }) => signal === 0 && success === 0);
  if (rewarded.length < RECENT_STEPS && !startsDead) return undefined;
  const success = mean(rewarded.flatMap((metrics) => metrics.success ?? []));
  const hasSignal = mean(rewarded.map(({ signal }) => signal)) > LOW_SIGNAL;
  // Some estimators find signal in a group whose rewards are all equal, so signal alone would hide this.
  if (hasSignal && success > RARE && success < 1 - RARE) return undefined;
  const consequence = hasSignal ? 'their rewards say nothing' : 'they carry no signal';
  if (success > MIXED && success < 1 - MIXED)
    return 'Most groups are either all right or all wrong, so they carry no signal. Try larger groups or a higher temperature.';
  return success >= 0.5
    ? `Most groups are all right, so ${consequence} and there is little left to learn. Try another seed or a higher temperature.`
    : `Most groups are all wrong, so ${consequence}. Try larger groups, a higher limit on turns or tokens, or a lower learning rate.`;
}

/** What is known before the first step to leave a run with little or nothing to learn from. */
export function noSignalWarning({ spec, step }: Pick<Run, 'spec' | 'step'>): string | undefined {
  const { settings, documents, questions = [], server } = spec;
  const needsHops = questions.some(({ supporting = [] }) => supporting.length > 1);
  const isUntaught = settings['warmup.steps'] === 0 && !spec.adapter && !server && !spec.teacher;
  if (step > 0 || !trainsWeights(spec) || !documents || !needsHops || !isUntaught) return undefined;
  return (
    'These tasks need several searches, and a small model that has had no warm-up stops after one at most. ' +
    'Most groups will then have no signal. Set warmup.steps, or check with a dry run.'
  );
}
