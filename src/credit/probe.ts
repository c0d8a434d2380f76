/**
 * Our own estimator. The answer probe says how near a context is to the answer, so it can stand in for a critic: its
 * later values say early how a session turned out, and its value before the session says what was to be expected.
 */
import { mean } from '../trace/statistics';
import {
  creditOf,
  defineEstimator,
  shown,
  type CreditSession,
  type Ingredient,
  type ScoredRollout,
  type Term,
} from './estimator';
import { stepsOf } from './sameState';

export const PROBE_LAMBDA = 0.5;

/** Values whose variance is well under this are taken to say nothing. */
const LEAST_VARIANCE = 1e-3;

/** What one spread of the gains is worth, in reward. With much more, an agent learns to confuse the probe. */
const GAIN_WORTH = 0.2;
/** It is added to the gains' variance, so that gains of a fraction of a nat stay small. */
const LEAST_GAIN_VARIANCE = 1;

interface Point {
  /** Sessions are compared with others of their kind. */
  kind: string;
  /** The probe's value at the session's start. */
  value: number;
  /** How things went from there. */
  outlook: number;
  working: string;
}

/** The geometric mean of the probabilities of the answer's tokens. Like a reward, it is between 0 and 1. */
const valueOf = (phi: number): number => Math.exp(Math.min(0, phi));

const valuesAround = ({ phi, gain }: CreditSession): [before: number, after: number] | undefined =>
  phi === undefined || gain === undefined ? undefined : [valueOf(phi), valueOf(phi + gain)];

const kindOf = ({ role, type }: CreditSession): string => role ?? type;

function varianceOf(values: number[]): number {
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 2));
}

/**
 * From 0 to 1. A probe that cannot tell the sessions' starts apart is no critic, as on a chain of look-ups, where every
 * value is next to 0 until the last.
 */
function trustIn(rollouts: ScoredRollout[]): number {
  const starts = rollouts.flatMap(({ sessions }) =>
    sessions.flatMap((each) => valuesAround(each)?.[0] ?? []),
  );
  const variance = starts.length ? varianceOf(starts) : 0;
  return variance / (variance + LEAST_VARIANCE);
}

/** A λ-return for each session: the value after it, blended with the next one's outlook, and at last the reward. */
function pointsOf({ reward, sessions }: ScoredRollout, lambda: number): Point[] {
  let latest = 0;
  // A session with no probe, such as the one that answers, starts where the last one ended and is judged by the reward.
  const points = sessions.map((session): Point => {
    const [value, after] = valuesAround(session) ?? [latest, latest];
    latest = after;
    return { kind: kindOf(session), value, outlook: reward, working: 'the reward' };
  });
  let [first, next] = [sessions.length, reward];
  for (const step of stepsOf(sessions).toReversed()) {
    first -= step.length;
    const outlooks = step.flatMap((session, at) => {
      const after = valuesAround(session)?.[1];
      if (after === undefined) return [];
      const outlook = (1 - lambda) * after + lambda * next;
      const working = `${shown(1 - lambda)} × ${shown(after)} + ${shown(lambda)} × ${shown(next)}`;
      Object.assign(points[first + at], { outlook, working });
      return outlook;
    });
    if (outlooks.length > 0) next = mean(outlooks);
  }
  return points;
}

interface Line {
  value: number;
  outlook: number;
  slope: number;
}

/** By least squares, through the points' mean. */
function lineThrough(points: Point[]): Line {
  const value = mean(points.map((point) => point.value));
  // The mean of equal numbers can be a little off, and that must not become a signal.
  if (points.every(({ outlook }) => outlook === points[0].outlook))
    return { value, outlook: points[0].outlook, slope: 0 };
  const outlook = mean(points.map((point) => point.outlook));
  const covariance = mean(points.map((point) => (point.value - value) * (point.outlook - outlook)));
  const variance = varianceOf(points.map((point) => point.value));
  return { value, outlook, slope: covariance / (variance + LEAST_VARIANCE) };
}

/** By kind. A rollout's own sessions are left out, so its baseline does not depend on what it did. */
function linesFor(points: Point[][], rollout: number): Map<string, Line> {
  const others = points.toSpliced(rollout, 1).flat();
  const kinds = [...new Set(others.map(({ kind }) => kind))];
  return new Map(kinds.map((kind) => [kind, lineThrough(others.filter((other) => other.kind === kind))]));
}

/** From one chance in a billion to one in a million is progress, though both values are 0 to a critic. */
function faintGain(rollouts: ScoredRollout[], session: CreditSession, share: number): Term {
  const label = 'Faint gain';
  if (session.gain === undefined) return { label, working: 'it has none', value: 0 };
  const gains = rollouts
    .flatMap(({ sessions }) => sessions.filter((other) => kindOf(other) === kindOf(session)))
    .flatMap(({ gain }) => gain ?? []);
  const lead = mean(gains.map((gain) => session.gain! - gain));
  const spread = Math.sqrt(varianceOf(gains) + LEAST_GAIN_VARIANCE);
  return {
    label,
    working: `${shown(share)} × ${GAIN_WORTH} × ${shown(lead)} / ${shown(spread)}`,
    value: (share * GAIN_WORTH * lead) / spread,
  };
}

function ingredients(rollouts: ScoredRollout[], rollout: number, session: number): Ingredient[] {
  const own = rollouts[rollout].sessions[session];
  const values = (valuesAround(own) ?? []).map((value, side) => ({
    label: side ? 'Value after' : 'Value before',
    meaning: "The answer probe there: the typical probability of one of the right answer's tokens.",
    working: `exp(${shown(own.phi! + side * own.gain!)})`,
    value,
  }));
  const trust = {
    label: 'Trust in the probe',
    meaning:
      'Near 0 where its values hardly differ between the group’s sessions. The reward and the gain then take their place.',
    working: `variance / (variance + ${LEAST_VARIANCE})`,
    value: trustIn(rollouts),
  };
  return [...values, trust];
}

export const probe = defineEstimator(
  {
    summary: 'How near the right answer the agent came after the session, less what its start would suggest.',
    needs: 'phi',
    probes: ['gain'],
    parameters: { probeLambda: PROBE_LAMBDA },
    // A rollout's length depends on its replies, so dividing by it would undo the baseline.
    constantDivisor: true,
    ingredients,
  },
  (rollouts, { probeLambda }) => {
    const trust = trustIn(rollouts);
    const lambda = 1 - (1 - probeLambda) * trust;
    const points = rollouts.map((rollout) => pointsOf(rollout, lambda));
    return points.map((own, rollout) => {
      const lines = linesFor(points, rollout);
      return own.map(({ kind, value, outlook, working }, session) => {
        const line = lines.get(kind);
        if (!line) return creditOf([{ label: 'Outlook', working: 'it has no peers', value: 0 }]);
        return creditOf([
          { label: 'Outlook', working, value: outlook },
          { label: "− Others' mean outlook", working: `−${shown(line.outlook)}`, value: -line.outlook },
          {
            label: '− Head start',
            working: `−(${shown(line.slope)}) × (${shown(value)} − ${shown(line.value)})`,
            value: -line.slope * (value - line.value),
          },
          faintGain(rollouts, rollouts[rollout].sessions[session], (1 - probeLambda) * (1 - trust)),
        ]);
      });
    });
  },
);
