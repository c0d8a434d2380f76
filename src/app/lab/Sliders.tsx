import type { ReactNode } from 'react';
import type { Estimator } from '../../credit/estimator';
import { SETTINGS } from '../../run/settings';
import type { SettingKey } from '../../run/spec';
import { useLab, useLabParameters } from '../state/labStore';
import { Explained } from '../ui/Term';

/** An estimator's weights. They recolour the lab at once, and do not touch the run. */
export function Sliders({ estimator: { paper, sliders } }: { estimator: Estimator }): ReactNode {
  const parameters = useLabParameters();
  const moved = useLab((lab) => lab.moved);
  if (!parameters || !sliders) return null;
  return (
    <div className="sliders" role="group" aria-label={`${paper}’s weights`}>
      {sliders.map((name) => {
        const { label, help, control } = SETTINGS[`credit.${name}` as SettingKey];
        return (
          <label key={name}>
            <span>
              <Explained name={label} meaning={help} />
            </span>
            <b className="figure">{parameters[name].toFixed(2)}</b>
            <input
              type="range"
              aria-label={`${label}, in the lab`}
              max={control.kind === 'number' ? control.max : undefined}
              step={0.01}
              value={parameters[name]}
              onChange={(event) =>
                useLab.setState({ moved: { ...moved, [name]: event.target.valueAsNumber } })
              }
            />
          </label>
        );
      })}
      <button
        className="small"
        disabled={Object.keys(moved).length === 0}
        onClick={() => useLab.setState({ moved: {} })}
      >
        As in the run
      </button>
    </div>
  );
}
