/** An estimator that a user wrote. It gives bare numbers, which are checked before anything trains on them. */
import { messageOf, Refusal } from '../trace/refusal';
import { callIn, type Sandbox } from '../worlds/sandbox/sandbox';
import {
  creditOf,
  defineEstimator,
  PROBES,
  type Credit,
  type CreditGroup,
  type Estimator,
  type EstimatorTraits,
  type Probe,
  type ScoredRollout,
} from './estimator';

/** A name heads a column, on screen and in a spreadsheet. */
export const WRITTEN_NAME = /^[\p{L}\p{N}][\p{L}\p{M}\p{N} _.-]{0,23}$/u;

export interface SandboxedCode {
  name: string;
  /** A module whose default export is the plug-in API's `Estimator`. */
  code: string;
  /** What that module exports under this name. */
  needs: Probe[];
}

/**
 * A copy of the scored rollouts, with only what the plug-in API promises. The page probes more than the command line
 * does, so what was not asked for is left out, and both train alike.
 */
export const seenIn = ({ rollouts }: CreditGroup, needs: readonly Probe[] = []): ScoredRollout[] =>
  rollouts.flatMap(({ reward, sessions }) =>
    reward === null
      ? []
      : {
          reward,
          sessions: sessions.map((session) => {
            const { type, state, role, tokens, isAlongside } = session;
            const found = Object.fromEntries(needs.map((probe) => [probe, session[probe]]));
            const level = needs.includes('gain') && { phi: session.phi };
            return { type, state, role, tokens, isAlongside, ...found, ...level };
          }),
        },
  );

const traitsOf = (needs: readonly Probe[]): EstimatorTraits => ({ summary: 'Your own.', probes: needs });

/** The sandbox hands NaN and Infinity over as text. */
function described(value: unknown, isInner = false): string {
  if (Array.isArray(value) && !isInner) return `[${value.map((each) => described(each, true)).join(', ')}]`;
  if (typeof value === 'string' && !/^(NaN|-?Infinity)$/.test(value)) return `the text "${value}"`;
  return value instanceof Object ? (Array.isArray(value) ? 'a list' : 'an object') : String(value);
}

export function writtenEstimator(
  name: string,
  estimate: (rollouts: ScoredRollout[]) => unknown,
  needs: readonly Probe[] = [],
): Estimator {
  return defineEstimator(traitsOf(needs), (rollouts) => {
    if (rollouts.length === 0) return [];
    const given = estimate(seenIn({ rollouts }, needs));
    if (!Array.isArray(given) || given.length !== rollouts.length)
      throw new Refusal(
        `the estimator ${name} must return a list with an entry for each of the ${rollouts.length} rollouts.`,
      );
    return rollouts.map(({ sessions }, at) => {
      const row: unknown[] = Array.isArray(given[at]) ? [...given[at]] : sessions.map(() => given[at]);
      if (row.length !== sessions.length || !row.every(Number.isFinite))
        throw new Refusal(
          `the estimator ${name} gave ${described(given[at]).slice(0, 60)} for rollout ${at + 1}. ` +
            `It must give a finite number, or one for each of its ${sessions.length} sessions.`,
        );
      return row.map((value) =>
        creditOf([{ label: name, working: 'your function', value: value as number }]),
      );
    });
  });
}

/** Loads the module, and throws what that throws. */
export async function needsOf(code: string, sandbox: Sandbox): Promise<Probe[]> {
  const outcome = await sandbox({ module: code });
  if ('error' in outcome) throw new Error(outcome.error);
  const { needs = [] } = (outcome.value ?? {}) as { needs?: unknown };
  if (Array.isArray(needs) && needs.every((each) => PROBES.includes(each))) return needs;
  throw new Error(`needs must be a list with some of: ${PROBES.join(', ')}`);
}

/** Throws what the code throws, and refuses what is not an advantage for each session. */
export async function sandboxedCredit(
  { name, code, needs }: SandboxedCode,
  group: CreditGroup,
  sandbox: Sandbox,
): Promise<(Credit[] | null)[]> {
  const seen = seenIn(group, needs);
  const given = seen.length ? await callIn(sandbox, code, seen) : [];
  return writtenEstimator(name, () => given)(group);
}

export function sandboxedEstimator(written: SandboxedCode, sandbox?: Sandbox): Estimator {
  async function later(group: CreditGroup): Promise<(Credit[] | null)[]> {
    if (!sandbox) throw new Refusal('this run needs a sandbox, and was started without one.');
    return sandboxedCredit(written, group, sandbox).catch((error: unknown) => {
      if (error instanceof Refusal) throw error;
      throw new Refusal(`the estimator ${written.name} failed: ${messageOf(error)}.`);
    });
  }
  return defineEstimator({ ...traitsOf(written.needs), later }, () => {
    throw new Refusal(`the estimator ${written.name} runs in the sandbox, which this step cannot wait for.`);
  });
}
