import type { ReactNode } from 'react';
import type { MemoryPlan } from '../../engine/memoryPlan';
import { batchingInWords, MEMORY_PARTS } from '../../run/planWords';
import { GB, sizeInWords, timeInWords } from '../../trace/units';
import { useRun, type RunState } from '../state/runStore';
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

function Memory({ plan }: { plan: MemoryPlan }): ReactNode {
  const budget = useRun((run) => run.settings['train.memoryGB']) * GB;
  return (
    <>
      <div
        className="memory-bar"
        role="img"
        aria-label={`${sizeInWords(plan.bytes)} of ${sizeInWords(budget)}`}
      >
        {MEMORY_PARTS.map(({ part }) => (
          <i
            key={part}
            data-part={part}
            style={{ width: `${(100 * plan.parts[part]) / Math.max(budget, plan.bytes)}%` }}
          />
        ))}
      </div>
      <table>
        <tbody>
          {MEMORY_PARTS.map(({ part, label }) => (
            <tr key={part}>
              <td className="note">
                <i data-part={part} /> {label}
              </td>
              <td className="figure">{sizeInWords(plan.parts[part])}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <p className="note">{batchingInWords(plan)}</p>
    </>
  );
}

/** What a run on a pretrained model will take. Pocket's needs are too small to be worth the room. */
export function PlanPanel(): ReactNode {
  const isPretrained = useRun((run) => run.model !== undefined);
  const memory = useRun((run) => run.memory);
  const timing = useRun(timingOf);
  if (!isPretrained) return null;
  return (
    <section className="plan" aria-label="Plan">
      <div className="panel-head">
        <h2>Plan</h2>
        {memory && <b className="figure">{sizeInWords(memory.bytes)}</b>}
      </div>
      {memory && <Memory plan={memory} />}
      {timing && <p data-testid="timing">{timing}</p>}
      <Field name="train.memoryGB" />
    </section>
  );
}
