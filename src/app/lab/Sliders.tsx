import type { ReactNode } from 'react';
import { SETTINGS } from '../../run/settings';
import { useLab, useLabParameters } from '../state/labStore';

const SLIDERS = ['rho', 'lambda', 'beta0', 'beta1'] as const;

/** Mosaic's weights. They recolour the lab at once, and do not touch the run. */
export function Sliders(): ReactNode {
  const parameters = useLabParameters();
  const moved = useLab((lab) => lab.moved);
  if (!parameters) return null;
  return (
    <div className="sliders" role="group" aria-label="Mosaic’s weights">
      {SLIDERS.map((name) => {
        const { label, help } = SETTINGS[`credit.${name}`];
        return (
          <label key={name} title={help}>
            <span>{label}</span>
            <b className="figure">{parameters[name].toFixed(2)}</b>
            <input
              type="range"
              aria-label={`${label}, in the lab`}
              max={name === 'rho' ? 1 : 2}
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
