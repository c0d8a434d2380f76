import { Stethoscope } from 'lucide-react';
import { useEffect, useState, type ReactNode } from 'react';
import { TOLERANCE } from '../../engine/budget';
import { agrees, type Disagreement } from '../../engine/trial';
import { messageOf } from '../../trace/refusal';
import { Dialog } from '../ui/Dialog';
import { BACKEND_LABELS } from '../ui/format';
import { openChecker } from '../worker/bridge';
import type { CheckPlan } from '../worker/check.worker';

const LABEL = 'Check this device';

interface Check {
  plan?: CheckPlan;
  /** By case and backend. */
  results: Disagreement[][];
  error?: string;
}

/** Runs the check for as long as its component is on the page. */
function useCheck(): Check {
  const [check, setCheck] = useState<Check>({ results: [] });
  useEffect(() => {
    const fail = (error: unknown): void => setCheck((old) => ({ ...old, error: messageOf(error) }));
    const { remote, close } = openChecker(fail);
    (async () => {
      const plan = await remote.prepare();
      setCheck({ plan, results: [] });
      for (const each of plan.cases) {
        const result = await remote.check(each);
        setCheck((old) => ({ ...old, results: [...old.results, result] }));
      }
    })().catch(fail);
    return close;
  }, []);
  return check;
}

function verdictOf({ plan, results, error }: Check): string {
  if (error) return `The check could not finish: ${error}`;
  if (!plan) return 'Loading TensorFlow.js…';
  if (results.length < plan.cases.length) return `Checking ${results.length + 1} of ${plan.cases.length}…`;
  const failing = plan.backends.filter((_, index) => results.some((row) => !agrees(row[index])));
  if (failing.length === 0) return 'Every result agrees with the twin.';
  return `Do not trust ${failing.map(({ name }) => BACKEND_LABELS[name]).join(' or ')} here: it disagrees with the twin.`;
}

function Gap({ gap }: { gap?: Disagreement }): ReactNode {
  if (!gap) return <td className="note">…</td>;
  return (
    <td className="figure" title={`The worst gradient is that of ${gap.tensor}`}>
      <span className={agrees(gap) ? 'right' : 'wrong'}>{agrees(gap) ? '✓' : '✗'}</span>{' '}
      {gap.logprob.toExponential(1)} · {gap.gradient.toExponential(1)}
    </td>
  );
}

function Results(): ReactNode {
  const check = useCheck();
  const { plan, results } = check;
  return (
    <>
      {plan && (
        <table className="check">
          <thead>
            <tr>
              <th>
                Case<small>twin on {plan.twin}</small>
              </th>
              {plan.backends.map(({ name, description }) => (
                <th key={name}>
                  {BACKEND_LABELS[name]}
                  <small>{description}</small>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {plan.cases.map(({ architecture, mode }, row) => (
              <tr key={row}>
                <td className="figure">
                  {architecture}, {mode === 'lora' ? 'LoRA' : 'all weights'}
                </td>
                {plan.backends.map(({ name }, column) => (
                  <Gap key={name} gap={results[row]?.[column]} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      )}
      <p role="status" data-testid="check-verdict">
        <b>{verdictOf(check)}</b>
      </p>
    </>
  );
}

export function DeviceCheck(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <button className="device-check" aria-label={LABEL} title={LABEL} onClick={() => setOpen(true)}>
        <Stethoscope size={16} />
        <span>{LABEL}</span>
      </button>
      {open && (
        <Dialog title="Our kernels against the twin" onClose={() => setOpen(false)}>
          <p className="note">
            The twin is the same decoder in TensorFlow.js, with automatic gradients. Each cell has the largest
            difference in a log-probability, and then in a gradient relative to its tensor’s norm. Both must
            be under {TOLERANCE}.
          </p>
          <Results />
        </Dialog>
      )}
    </>
  );
}
