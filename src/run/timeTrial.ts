/** How long a step will take on this device, from one real group. */
import type { Loss, Sequence } from '../engine/scorer';
import { sequenceOf } from '../learning/policyStep';
import type { StepReport } from '../learning/report';
import { WATCHED } from '../learning/warmUp';
import { policySampling } from '../rollout/agent';
import {
  ranTogether,
  sampledPositions,
  trainedSessions,
  type Session,
  type Trajectory,
} from '../trace/records';
import { sum } from '../trace/statistics';
import { trainsWeights } from './registry';
import type { Run } from './run';
import { lastTeacherStep } from './teacher';
import type { Stopwatch, TimeTrial } from './trainer';
import { courseAt } from './warmUp/course';

const PASSES_TIMED = 4;

/** The backward pass takes as long as ever, and adds exactly 0 to the gradient. */
const noLoss: Loss = (logprobs) => ({ value: 0, gradient: logprobs.map(() => 0) });

async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

/** Sessions that run at once share their decoding passes. */
function passesFor({ sessions }: Trajectory): number {
  const beside = (session: Session): number =>
    sessions.filter((other) => ranTogether(other, session)).length || 1;
  return sum(sessions.map((session) => sampledPositions(session).length / beside(session)));
}

const DEMONSTRATIONS_TIMED = 2;

/** A warm-up step watches one small group, and trains on its demonstrations. Its own successes cost what RL does. */
async function warmUpSeconds(
  { spec, agent, step }: Run,
  playing: number,
  { train }: Stopwatch,
): Promise<number | undefined> {
  const { demonstrations } = await courseAt(spec, agent, step + 1);
  const timed = demonstrations?.filter((examples) => examples.length > 0).slice(0, DEMONSTRATIONS_TIMED);
  if (!timed?.length) return undefined;
  const each = (await train(timed.flat())) / timed.length;
  return (playing * WATCHED.groupSize) / spec.settings['rollout.groupSize'] + each * demonstrations!.length;
}

const decode = ({ agent }: Run, maxTokens: number): Promise<unknown> =>
  agent.engine.sample(agent.policy, [{ prompt: [0], maxTokens, key: [] }], {
    ...policySampling(agent),
    stopIds: [],
  });

/** For the stage that `step` is in. */
async function stopwatchFor(run: Run, step: number): Promise<Stopwatch> {
  const { engine, policy } = run.agent;
  const train = (sequences: Sequence[]): Promise<number> =>
    secondsFor(async () => {
      await engine.forwardBackward(policy, sequences, noLoss, policySampling(run.agent));
      // A GPU runs a backward pass only when something is next read.
      await decode(run, 1);
    });
  await run.plan();
  // The first use of a kernel compiles it.
  if (trainsWeights(run.spec)) await train([{ ids: [0, 0], targets: [1] }]);
  return {
    train,
    async play() {
      let report!: StepReport;
      const seconds = await secondsFor(async () => (report = await run.preview(1, step)));
      return { report, seconds };
    },
  };
}

async function trialOf(run: Run, step: number): Promise<TimeTrial> {
  const stopwatch = await stopwatchFor(run, step);
  if (run.trainer.time) return run.trainer.time(stopwatch);
  const { 'rollout.tasks': tasks, 'train.updates': updates, 'train.method': method } = run.spec.settings;
  const passSeconds = (await secondsFor(() => decode(run, PASSES_TIMED))) / PASSES_TIMED;
  const { report, seconds: playing } = await stopwatch.play();
  const { rollouts } = report.groups[0];
  const training = await stopwatch.train(rollouts.flatMap(trainedSessions).map(sequenceOf));

  // Work on tokens grows with the number of groups. The fixed cost of each decoding pass is shared by them all.
  const passes = Math.max(...rollouts.map(passesFor));
  const shared = Math.min(playing, passes * passSeconds);
  const backwardPasses = { frozen: 0, rl: updates, distilled: updates, supervised: updates + 1 }[method];
  const rewarded = shared + tasks * (playing - shared + backwardPasses * training);
  const warming = run.isWarmingAt(step) ? await warmUpSeconds(run, playing, stopwatch) : undefined;
  if (warming === undefined) return { report, stepSeconds: rewarded };
  const { steps, 'warmup.steps': warmUp } = run.spec.settings;
  const share = Math.min(1, (warmUp - run.step) / Math.max(1, steps - run.step));
  return { report, stepSeconds: share * warming + (1 - share) * rewarded };
}

/** It changes nothing in the run. With two stages to come, the time is their mean over the steps that are left. */
export async function timeTrial(run: Run): Promise<TimeTrial> {
  const next = await trialOf(run, run.step + 1);
  const [boundary, { steps }] = [lastTeacherStep(run.spec), run.spec.settings];
  if (boundary <= run.step || steps <= boundary) return next;
  const later = await trialOf(run, steps);
  const seconds = (boundary - run.step) * next.stepSeconds + (steps - boundary) * later.stepSeconds;
  return { ...next, stepSeconds: seconds / (steps - run.step) };
}
