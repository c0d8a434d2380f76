import { scaleLinear } from 'd3-scale';
import { area, line } from 'd3-shape';
import { useEffect, useRef, useState, type MouseEvent, type ReactNode, type RefObject } from 'react';
import { showStep } from '../state/following';
import { useRun } from '../state/runStore';
import { useView } from '../state/viewStore';

/** A step and a value. */
export type Point = [number, number];

export interface ChartProps {
  title: string;
  help: string;
  points: Point[];
  /** A second, faint series behind the first. */
  behind?: Point[];
  /** The top of the axis. Without it, the axis fits the points. */
  top?: number;
  format(value: number): string;
  tone?: 'success';
}

const MARGIN = { top: 10, right: 10, bottom: 18, left: 36 };

function useSize(): [RefObject<HTMLDivElement | null>, { width: number; height: number }] {
  const box = useRef<HTMLDivElement>(null);
  const [size, setSize] = useState({ width: 0, height: 0 });
  useEffect(() => {
    const observer = new ResizeObserver(([{ contentRect }]) => setSize(contentRect));
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, []);
  return [box, size];
}

/** A curve over the steps. Hovering reads a value, and a click shows that step in the other panels. */
export function Chart({ title, help, points, behind = [], top, format, tone }: ChartProps): ReactNode {
  const lastStep = useRun((run) => Math.max(1, run.settings.steps, run.steps.length));
  const shownStep = useView((view) => view.trace?.metrics.step ?? 0);
  const [box, { width, height }] = useSize();
  const [pointer, setPointer] = useState<number>();

  const highest = top ?? (points.reduce((most, [, value]) => Math.max(most, value), 0) || 1);
  const x = scaleLinear([0, lastStep], [MARGIN.left, width - MARGIN.right]).clamp(true);
  const y = scaleLinear([0, highest], [height - MARGIN.bottom, MARGIN.top]).nice(3);
  const scaled = (series: Point[]): Point[] => series.map(([step, value]) => [x(step), y(value)]);
  const stepAt = (event: MouseEvent): number =>
    Math.round(x.invert(event.clientX - event.currentTarget.getBoundingClientRect().left));
  const read =
    pointer === undefined ? points.at(-1) : (points.findLast(([step]) => step <= pointer) ?? points[0]);

  return (
    <figure className={`chart ${tone ?? ''}`} aria-label={title}>
      <figcaption title={help}>
        <span>{title}</span>
        <b>{read ? <data value={read[1]}>{format(read[1])}</data> : '–'}</b>
        <small>{read && `step ${read[0]}`}</small>
      </figcaption>
      <div ref={box} className="plot">
        {width > 0 && (
          <svg
            width={width}
            height={height}
            role="img"
            aria-label={help}
            onMouseMove={(event) => setPointer(stepAt(event))}
            onMouseLeave={() => setPointer(undefined)}
            onClick={(event) => showStep(stepAt(event))}
          >
            {y.ticks(3).map((tick) => (
              <g key={tick} transform={`translate(0 ${y(tick)})`}>
                <line className="rule" x1={MARGIN.left} x2={width - MARGIN.right} />
                <text x={MARGIN.left - 6} dy="0.32em" textAnchor="end">
                  {y.tickFormat(3, top === 1 ? '%' : '~g')(tick)}
                </text>
              </g>
            ))}
            {x.ticks(Math.min(4, lastStep)).map((tick) => (
              <text key={tick} x={x(tick)} y={height - 3} textAnchor="middle">
                {tick}
              </text>
            ))}
            <line className="cursor" x1={x(shownStep)} x2={x(shownStep)} y1={MARGIN.top} y2={y(0)} />
            <path
              className="fill"
              d={
                area()
                  .y0(y(0))
                  .y1(([, at]) => at)(scaled(points)) ?? ''
              }
            />
            <path className="behind" d={line()(scaled(behind)) ?? ''} />
            <path className="curve" d={line()(scaled(points)) ?? ''} />
            {read && <circle cx={x(read[0])} cy={y(read[1])} r={3.5} />}
          </svg>
        )}
      </div>
    </figure>
  );
}
