import { scaleLinear, scaleLog, type ScaleContinuousNumeric } from 'd3-scale';
import type { MouseEvent, ReactNode } from 'react';
import type { SettingChange } from '../../run/run';
import { SETTINGS, type SettingKey } from '../../run/settings';
import { capitalised } from '../format';
import { useSize } from '../useSize';

/** A step and a value. */
export type Point = [number, number];

export interface Scales {
  x: ScaleContinuousNumeric<number, number>;
  y: ScaleContinuousNumeric<number, number>;
  scaled(points: Point[]): Point[];
}

interface PlotProps {
  label: string;
  /** The run's last step, or the batch sizes to mark on a logarithmic axis. */
  across: number | number[];
  top: number;
  isShare: boolean;
  changes?: SettingChange[];
  onPoint?(step: number | undefined): void;
  onPick?(step: number): void;
  children(scales: Scales): ReactNode;
}

const MARGIN = { top: 10, right: 10, bottom: 18, left: 36 };

function ChangeMarks({
  changes = [],
  x,
  y,
}: Pick<PlotProps, 'changes'> & Pick<Scales, 'x' | 'y'>): ReactNode {
  return [...new Set(changes.map(({ step }) => step))].map((step) => {
    const told = changes
      .filter((change) => change.step === step)
      .map(
        ({ key, from, to }) => `${SETTINGS[key as SettingKey]?.label ?? capitalised(key)} ${from} → ${to}`,
      );
    return (
      <g key={step} className="change" transform={`translate(${x(step)} 0)`}>
        <title>{`After step ${step}: ${told.join(', ')}`}</title>
        <line y1={MARGIN.top} y2={y(0)} />
        <polygon points={`-4.5,1 4.5,1 0,${MARGIN.top - 1}`} />
      </g>
    );
  });
}

/** Axes over batch sizes, or over a run's steps with a mark wherever a setting was changed. */
export function Plot({
  label,
  across,
  top,
  isShare,
  changes,
  onPoint,
  onPick,
  children,
}: PlotProps): ReactNode {
  const [box, { width, height }] = useSize();
  const ticks = height > 200 ? 5 : 3;
  const isOverSteps = typeof across === 'number';
  const x = (isOverSteps ? scaleLinear().domain([0, across]) : scaleLog().domain([across[0], across.at(-1)!]))
    .range([MARGIN.left, width - MARGIN.right])
    .clamp(true);
  const marked = isOverSteps ? x.ticks(Math.min(ticks + 1, across)) : across;
  const y = scaleLinear([0, top || 1], [height - MARGIN.bottom, MARGIN.top]).nice(ticks);
  const stepAt = (event: MouseEvent): number =>
    Math.round(x.invert(event.clientX - event.currentTarget.getBoundingClientRect().left));

  return (
    <div ref={box} className="plot">
      {width > 0 && (
        <svg
          width={width}
          height={height}
          role="img"
          aria-label={label}
          onMouseMove={(event) => onPoint?.(stepAt(event))}
          onMouseLeave={() => onPoint?.(undefined)}
          onClick={(event) => onPick?.(stepAt(event))}
        >
          {y.ticks(ticks).map((tick) => (
            <g key={tick} transform={`translate(0 ${y(tick)})`}>
              <line className="rule" x1={MARGIN.left} x2={width - MARGIN.right} />
              <text x={MARGIN.left - 6} dy="0.32em" textAnchor="end">
                {y.tickFormat(ticks, isShare ? '%' : top < 10_000 ? '~f' : '~s')(tick)}
              </text>
            </g>
          ))}
          {marked.map((tick) => (
            <text key={tick} x={x(tick)} y={height - 3} textAnchor="middle">
              {tick}
            </text>
          ))}
          {children({ x, y, scaled: (points) => points.map(([step, value]) => [x(step), y(value)]) })}
          <ChangeMarks changes={changes} x={x} y={y} />
        </svg>
      )}
    </div>
  );
}
