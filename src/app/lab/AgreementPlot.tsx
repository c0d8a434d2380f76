import { scaleLinear } from 'd3-scale';
import type { ReactNode } from 'react';
import { agreementOf, misjudgementOf, type Judged } from '../../credit/agreement';
import { sessionAt } from '../../trace/records';
import { counted } from '../../trace/units';
import { exportable, type Figure } from '../figures/exportable';
import type { ColumnName } from '../state/columnNames';
import { useCreditedBy, useLab, type Measured } from '../state/labStore';
import { hover, samePlace, select, useView, type Place } from '../state/viewStore';
import { weighted } from '../training/weighted';
import { isGiven } from '../ui/advantageColour';
import { Axes, Frame } from '../ui/Axes';
import { points, signed } from '../ui/format';
import { useSize } from '../ui/useSize';

interface Dot extends Judged {
  place: Place;
  role: string;
}

const AXIS_TITLE = 15;
const MARGIN = { top: 6, right: 6, bottom: 32, left: 40 };

function Scatter({ name, dots }: { name: ColumnName; dots: Dot[] }): ReactNode {
  const [box, { width, height }] = useSize();
  const selected = useView((view) => view.selected);
  const hovered = useView((view) => view.hovered);
  const reach = Math.max(1, ...dots.map(({ advantage }) => Math.ceil(Math.abs(advantage))));
  const x = scaleLinear([-1, 1], [MARGIN.left, width - MARGIN.right]).clamp(true);
  const y = scaleLinear([-reach, reach], [height - MARGIN.bottom, MARGIN.top]);
  const quadrant = { className: 'quadrant', width: x(1) - x(0), height: y(0) - y(reach) };
  return (
    <Frame
      box={box}
      width={width}
      height={height}
      label={`The advantage from ${name} against the measured effect, for ${counted(dots.length, 'session')}`}
    >
      <rect {...quadrant} x={x(-1)} y={y(reach)} />
      <rect {...quadrant} x={x(0)} y={y(0)} />
      <line className="rule" x1={x(-1)} x2={x(1)} y1={y(0)} y2={y(0)} />
      <line className="rule" x1={x(0)} x2={x(0)} y1={y(reach)} y2={y(-reach)} />
      <Axes
        left={MARGIN.left}
        bottom={height - AXIS_TITLE}
        up={[-reach, 0, reach].map((tick) => ({ at: y(tick), text: signed(tick, 0) }))}
        across={[
          { at: x(-1), text: 'hurt', anchor: 'start' },
          { at: x(0), text: 0 },
          { at: x(1), text: 'helped', anchor: 'end' },
        ]}
      />
      <text x={x(0)} y={height - 3} textAnchor="middle">
        measured effect
      </text>
      <text transform={`translate(10 ${y(0)}) rotate(-90)`} textAnchor="middle">
        advantage
      </text>
      {dots.map((dot) => {
        const { place, role, advantage, effect } = dot;
        const misjudged = misjudgementOf(dot);
        return (
          <g
            key={`${place.rollout} ${place.path}`}
            className="dot"
            data-role={role}
            data-misjudged={Boolean(misjudged)}
            data-lit={samePlace(selected, place) || samePlace(hovered, place)}
            transform={`translate(0 ${y(advantage)})`}
            onMouseEnter={() => hover(place)}
            onMouseLeave={() => hover()}
            onClick={() => {
              select(place);
              useLab.setState({ inspected: name });
            }}
          >
            <title>
              {`Rollout ${place.rollout + 1}, ${place.path}: advantage ${signed(advantage)}, ` +
                `effect ${points(effect.value)} points${misjudged ? `, ${misjudged}` : ''}`}
            </title>
            <line x1={x(effect.low)} x2={x(effect.high)} />
            <circle cx={x(effect.value)} r={misjudged ? 4.5 : 3.5} />
          </g>
        );
      })}
    </Frame>
  );
}

/** A dot for each session: an estimator's advantage, up, against the measured effect, across. */
export function AgreementPlot({ name, measured }: { name: ColumnName; measured: Measured }): ReactNode {
  const credited = useCreditedBy(name);
  const settings = useView((view) => view.trace!.settings);
  if (!credited) return null;
  const { rollouts, reports } = credited;
  const dots = measured.effects.flatMap((effects, rollout) =>
    Object.entries(effects)
      .filter(([path]) => isGiven(reports[rollout][path].credit))
      .map(([path, effect]): Dot => ({
        place: { rollout, path },
        role: sessionAt(rollouts[rollout], path)!.role,
        advantage: weighted(reports[rollout][path].credit!, settings),
        effect,
      })),
  );
  const { correlation, rewardedThoughHurt, blamedThoughHelped } = agreementOf(dots);
  const figure: Figure = {
    title: `Agreement of ${name}`,
    size: { width: 26, height: 26 },
    key: 'A dot is a session: its advantage is up, and its measured effect across.',
    rows: () => [
      ['rollout', 'session', 'role', 'advantage', 'effect', 'effect low', 'effect high'],
      ...dots.map(({ place, role, advantage, effect }) => [
        place.rollout + 1,
        place.path,
        role,
        advantage,
        effect.value,
        effect.low,
        effect.high,
      ]),
    ],
  };
  return (
    <figure ref={exportable(figure)} className="agreement" aria-label={`Agreement of ${name}`}>
      <figcaption>
        <b>{name}</b>
        <span
          className="note"
          title="Spearman’s rank correlation between advantage and measured effect. It has none when either is constant."
        >
          rank correlation <b data-testid="correlation">{correlation === null ? '–' : signed(correlation)}</b>
        </span>
      </figcaption>
      <Scatter name={name} dots={dots} />
      <p
        className="note"
        title="They are the hollow dots. A session counts only if its whole interval lies on the wrong side of 0."
      >
        <b>{rewardedThoughHurt}</b> rewarded, yet hurt
        <br />
        <b>{blamedThoughHelped}</b> blamed, yet helped
      </p>
    </figure>
  );
}
