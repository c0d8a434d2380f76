import type { StepMetrics } from '../methods/report';
import { mean } from '../trace/statistics';

const RECENT_STEPS = 3;
const LOW_SIGNAL = 0.25;

/** What a person should know about the latest steps, if anything. */
export function adviceFor(steps: readonly StepMetrics[]): string | undefined {
  const recent = steps.slice(-RECENT_STEPS);
  const skipped = recent.findLast((metrics) => metrics.skipped);
  if (skipped) {
    return `Step ${skipped.step} was skipped because its loss or gradient was not finite. The weights are unharmed. Lower the learning rate.`;
  }
  if (recent.length < RECENT_STEPS || mean(recent.map(({ signal }) => signal)) > LOW_SIGNAL) return undefined;
  return mean(recent.map(({ success }) => success)) >= 0.5
    ? 'Most groups are all right, so they carry no signal and there is little left to learn. Try another seed or a higher temperature.'
    : 'Most groups are all wrong, so they carry no signal. Try larger groups, a higher limit on turns or tokens, or a lower learning rate.';
}
