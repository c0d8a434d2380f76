import type { ReactNode } from 'react';
import { samplerGapInWords } from '../../run/remote';
import { isAllOnServer } from '../../run/roles';
import { GB, sizeInWords, timeInWords } from '../../trace/units';
import type { RunState } from '../state/runState';
import { useRun } from '../state/runStore';
import { MemoryParts } from './MemoryParts';
import { Field } from './SettingsPanel';

function timingOf({ traces, steps, settings, stepSeconds }: RunState): string | undefined {
  const taken = traces.findLast(({ metrics, seconds }) => metrics.step > 0 && seconds > 0)?.seconds;
  const seconds = taken ?? stepSeconds;
  if (seconds === undefined) return undefined;
  const left = settings.steps - steps.length;
  const rate = taken
    ? `The last step took ${timeInWords(seconds)}`
    : `About ${timeInWords(seconds)} a step, by a trial`;
  return left > 0
    ? `${rate}: ${timeInWords(left * seconds)} for ${left} more, besides evaluations.`
    : `${rate}.`;
}

/** What a run on a pretrained model will take. Pocket's needs are too small to be worth the room. */
export function PlanPanel(): ReactNode {
  const isPretrained = useRun((run) => run.model !== undefined && !isAllOnServer(run));
  const memory = useRun((run) => run.memory);
  const budget = useRun((run) => run.settings['train.memoryGB']) * GB;
  const timing = useRun(timingOf);
  const isRemote = useRun((run) => !!run.engine);
  const gap = useRun((run) => samplerGapInWords(run.steps));
  if (!isPretrained) return null;
  return (
    <section className="plan" aria-label="Plan">
      <div className="panel-head">
        <h2>Plan</h2>
        {memory && <b className="figure">{sizeInWords(memory.bytes)}</b>}
      </div>
      {memory && <MemoryParts plan={memory} scale={budget} />}
      {timing && <p data-testid="timing">{timing}</p>}
      {gap && <p>{gap}</p>}
      {!isRemote && <Field name="train.memoryGB" />}
    </section>
  );
}
