import { area, line } from 'd3-shape';
import { useState, type ReactNode } from 'react';
import { useShallow } from 'zustand/react/shallow';
import type { Cell } from '../../data/tables/csv';
import type { SettingChange } from '../../run/curves';
import { stagesOf } from '../../run/recipes';
import { spansOf } from '../../run/stage';
import { exportable } from '../figures/exportable';
import { curveRows, type Column } from '../figures/rows';
import { showStep } from '../state/following';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';
import { curveInWords } from '../ui/curveInWords';
import { Plot, type Point } from '../ui/Plot';
import { Explained } from '../ui/Term';

export interface Series {
  /** Needed when a chart has several. */
  label?: string;
  points: Point[];
  /** A class that colours it. */
  tone?: string;
}

export interface ChartProps {
  title: string;
  help: string;
  series: Series[];
  /** A faint series behind the others. */
  behind?: Point[];
  /** Its axis then runs to 100%. Otherwise it fits the points. */
  isShare?: boolean;
  format(value: number): string;
}

const NO_CHANGES: SettingChange[] = [];

/** Curves over the steps. Hovering reads their values, and a click shows that step in the other panels. */
export function Chart({ title, help, series, behind = [], isShare = false, format }: ChartProps): ReactNode {
  const lastStep = useRun((run) => Math.max(1, run.settings.steps, run.steps.length));
  const changes = useRun((run) => run.traces.at(-1)?.changes ?? NO_CHANGES);
  const shownStep = useView((view) => view.trace?.metrics.step ?? 0);
  const course = useRun(useShallow(({ recipe, settings }) => ({ recipe, settings })));
  const shaded = spansOf(stagesOf(course), 0, lastStep).filter(({ shade }) => shade);
  const [pointer, setPointer] = useState<number>();

  const highest = series
    .flatMap(({ points }) => points)
    .concat(behind)
    .reduce((most, [, value]) => Math.max(most, value), 0);
  const readings = series.map(({ points }) =>
    pointer === undefined ? points.at(-1) : (points.findLast(([step]) => step <= pointer) ?? points[0]),
  );
  const told = series.map(
    ({ label, points }) => `${label ? `${label}: ` : ''}${curveInWords(points, format)}`,
  );

  const columns = series.map(({ label, points }): Column => [label ?? title, points]);
  const rows = (): Cell[][] => curveRows('step', [...columns, ['training batch', behind]]);

  return (
    <figure
      ref={exportable({ title, key: `${help} Steps run across.`, rows })}
      className={`chart ${series.length > 1 ? 'several' : ''}`}
      aria-label={title}
    >
      <figcaption>
        <span>
          <Explained name={title} meaning={help} />
        </span>
        {series.map(({ label, tone = '' }, index) => {
          const read = readings[index];
          return (
            <div
              key={index}
              className={`reading ${tone}`}
              aria-live={pointer === undefined ? undefined : 'polite'}
            >
              <b>{read ? <data value={read[1]}>{format(read[1])}</data> : '–'}</b>
              <small>{label ?? (read && `step ${read[0]}`)}</small>
            </div>
          );
        })}
        {behind.length > 1 && <small className="behind-key">each batch</small>}
      </figcaption>
      <Plot
        label={[help, ...told].join(' ')}
        across={lastStep}
        top={isShare ? 1 : highest}
        isShare={isShare}
        changes={changes}
        onPoint={setPointer}
        onPick={showStep}
      >
        {({ x, y, scaled }) => (
          <>
            {shaded.map(({ from, to, shade }) => (
              <rect
                key={from}
                className="stage-shade"
                x={x(from)}
                width={x(to) - x(from)}
                y={y.range()[1]}
                height={y(0) - y.range()[1]}
              >
                <title>{shade}</title>
              </rect>
            ))}
            <line className="cursor" x1={x(shownStep)} x2={x(shownStep)} y1={y.range()[1]} y2={y(0)} />
            {series.map(({ points, tone }, index) => {
              const read = readings[index];
              return (
                <g key={index} className={tone}>
                  {series.length === 1 && (
                    <path
                      className="fill"
                      d={
                        area()
                          .y0(y(0))
                          .y1(([, at]) => at)(scaled(points)) ?? ''
                      }
                    />
                  )}
                  {index === 0 && <path className="behind" d={line()(scaled(behind)) ?? ''} />}
                  <path className="curve" d={line()(scaled(points)) ?? ''} />
                  {read && <circle cx={x(read[0])} cy={y(read[1])} r={3.5} />}
                </g>
              );
            })}
          </>
        )}
      </Plot>
    </figure>
  );
}
