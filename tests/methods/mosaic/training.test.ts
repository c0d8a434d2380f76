import { expect, test, vi } from 'vitest';
import { ESTIMATOR_NAMES } from '../../../src/credit/estimators';
import { probeGains } from '../../../src/credit/gains';
import { trainingBatch } from '../../../src/learning/policyGradient';
import { summaryMetrics } from '../../../src/methods/mosaic/summaries';
import { rollOut } from '../../../src/rollout/rollouts';
import { policyMethodFor } from '../../../src/run/policyMethod';
import { methodOf, RECIPES } from '../../../src/run/registry';
import { sampledLogprobs, trainedSessions } from '../../../src/trace/records';
import { mean, sum } from '../../../src/trace/statistics';
import { useBackend } from '../../support/backends';
import { bytesOf, QUICK, startRun } from '../../support/fixtures';

const backend = useBackend();

/** A trained run's rollouts with their gains, and Φ worked out afresh from a context's text. */
async function probed(recipe, siblings = 'shared', weights = 'policy') {
  const run = await startRun(backend(), recipe);
  await run.train();
  const { agent } = run;
  const groups = await rollOut(agent, agent.world.heldOutTasks(12), 4, ['gains']);
  const gains = await probeGains(agent, groups, siblings);
  return groups.flatMap(({ task, rollouts }, group) =>
    rollouts.map((rollout, at) => ({
      ...rollout,
      question: task.question,
      gains: gains[group][at],
      async phi(text: string) {
        const [context, answer] = [text, ` ${task.answer}`].map((each) => agent.model.tokenizer.encode(each));
        const sequence = {
          ids: [...context, ...answer],
          targets: answer.map((_, index) => context.length + index),
        };
        return mean(
          (await agent.engine.score(weights === 'policy' ? agent.policy : agent.engine.base, [sequence]))[0],
        );
      },
    })),
  );
}

const written = ({ turns }, count = turns.length) =>
  turns
    .slice(0, count)
    .map(({ prompt, text }) => `${prompt}${text}<|end|>`)
    .join('');

test("a normal session's gain runs from its prompt to its end, and a compaction's from there to the next prompt", async () => {
  const { sessions, gains, phi } = (await probed('mosaic-compact')).find(
    ({ sessions }) => sessions.length === 5,
  )!;
  const [first, , second] = sessions;
  const history = await phi(`${written(first)} ${first.turns.at(-1).toolCall.result}\n Answer:`);
  expect(gains['1/agent']).toEqual({ before: await phi(`${first.turns[0].prompt} Answer:`), after: history });
  expect(gains['1/summariser']).toEqual({
    before: history,
    after: await phi(`${second.turns[0].prompt} Answer:`),
  });
  expect(Object.keys(gains)).toEqual(sessions.slice(0, -1).map(({ path }) => path));
  expect(history - gains['1/agent'].before).toBeGreaterThan(2);
});

test("siblings share the gain of their parent's context, unless each is left out in turn", async () => {
  const twoReports = ({ sessions: [{ turns }] }) =>
    turns[0].toolCall?.tool === 'fork' && /^[^,]+ [A-Z]\w+, [^,]+ unknown$/.test(turns[0].toolCall.result);
  const { sessions, gains, phi, question } = (await probed('mosaic-fork')).find(twoReports)!;
  const { result } = sessions[0].turns[0].toolCall;
  const after = await phi(`${written(sessions[0], 1)} ${result}\n Answer:`);
  expect(gains['1/subagent 1']).toEqual({ before: await phi(`${question}\n Answer:`), after });
  expect(gains['1/subagent 2']).toEqual(gains['1/subagent 1']);
  expect(gains.main).toBeUndefined();

  const apart = (await probed('mosaic-fork', 'leave-one-out')).find(twoReports)!.gains;
  expect(apart['1/subagent 2']).toEqual({
    before: await phi(`${written(sessions[0], 1)} ${result.split(', ')[0]}\n Answer:`),
    after,
  });
  expect(apart['1/subagent 1'].before).toBeLessThan(apart['1/subagent 2'].before - 1);
});

test("on AgentFlow a turn's gain is in the frozen generator's prompt", async () => {
  const rollouts = await probed('flow-grpo', 'shared', 'base');
  const { sessions, gains, phi, question } = rollouts.find(
    ({ memory, reward }) => memory.length === 1 && reward.success,
  )!;
  expect(gains).toEqual({
    '1/planner': {
      before: await phi(`${question}\nAnswer:`),
      after: await phi(sessions.at(-1).turns[0].prompt),
    },
  });
});

test("Mosaic's loss weighs a rollout's tokens alike, and dr-grpo's weighs all tokens alike", async () => {
  async function weights(estimator) {
    const run = await startRun(backend(), 'mosaic-fork', { ...QUICK, 'credit.estimator': estimator });
    const groups = (await run.preview()).groups.filter(({ hasSignal }) => hasSignal);
    const rollouts = groups.flatMap((group) => group.rollouts);
    const { examples } = trainingBatch(groups, new Map(), policyMethodFor(run.spec, run).averaging);
    const tokens = rollouts.flatMap(({ sessions }) =>
      sessions.map(() => sessions.flatMap(sampledLogprobs).length),
    );
    expect(new Set(tokens).size).toBeGreaterThan(2);
    return { found: examples.map(({ tokenWeight }) => tokenWeight), tokens, count: rollouts.length };
  }
  const [mosaic, drGrpo] = [await weights('mosaic'), await weights('dr-grpo')];
  expect(mosaic.found).toEqual(mosaic.tokens.map((tokens) => 1 / (mosaic.count * tokens)));
  expect(new Set(drGrpo.found)).toEqual(new Set([1 / (drGrpo.count * 16 * 2)]));
});

test.each(['mosaic-compact', 'mosaic-fork'] as const)(
  'in %s every ratio is 1 over all the turns of a session',
  async (recipe) => {
    const run = await startRun(backend(), recipe, {
      ...QUICK,
      'rollout.temperature': 0.7,
      'train.learningRate': 0,
    });
    const { groups } = await run.train(true);
    const sessions = groups.flatMap(({ rollouts, reports }) =>
      rollouts.flatMap((rollout, at) =>
        trainedSessions(rollout).map((session) => ({ session, ...reports[at][session.path] })),
      ),
    );
    expect(sessions.some(({ session }) => session.turns.length > 1)).toBe(true);
    for (const { session, logprobsAfter } of sessions)
      expect(logprobsAfter).toEqual(sampledLogprobs(session));
  },
);

// Multi2's credit comes from its critic, and Combee trains no weights: neither has an estimator.
const ESTIMATED = Object.keys(RECIPES).filter((recipe) => !methodOf({ recipe }).learnsFrom);

test.each(ESTIMATED.flatMap((recipe) => ESTIMATOR_NAMES.map((name) => [name, recipe])))(
  '%s trains %s',
  { tags: ['full'] },
  async (name, recipe) => {
    const run = await startRun(backend(), recipe, {
      ...QUICK,
      'rollout.groupSize': 6,
      'credit.estimator': name,
      'credit.samples': 2,
    });
    // A team's first step trains its teacher.
    const { policy } = run.sampler;
    const before = await bytesOf(backend(), policy);
    const { metrics } = await run.train();
    expect(metrics.gradientNorm).toBeGreaterThan(0);
    expect('positiveGainShare' in metrics).toBe(
      ['mosaic', 'probe'].includes(name) && !RECIPES[recipe].isSingleTurn,
    );
    const { normal, compaction, subagent } = metrics.allocation!;
    expect(sum([normal, compaction, subagent])).toBeCloseTo(metrics.sessions, 9);
    expect((await bytesOf(backend(), policy)).equals(before)).toBe(false);
    run.release();
  },
);

test('an estimator that reads no gains costs no probes', async () => {
  const run = await startRun(backend(), 'mosaic-fork', { ...QUICK, 'credit.estimator': 'rloo' });
  const score = vi.spyOn(run.agent.engine, 'score');
  await run.train();
  expect(score.mock.calls.map(([weights]) => weights === run.agent.engine.base)).toEqual([true]);
});

async function learnt(recipe) {
  const run = await startRun(backend(), recipe, { seed: 1 });
  const [before, opening] = [await run.evaluate(), await run.preview()];
  while (run.step < run.spec.settings.steps) await run.train();
  const after = await run.evaluate();
  expect(after.success).toBeGreaterThanOrEqual(Math.max(0.8, before.success + 0.25));
  return { run, opening, after };
}

test('mosaic-compact learns to keep the facts that were asked for', { tags: ['full'] }, async () => {
  const { run, opening } = await learnt('mosaic-compact');
  const [first, last] = [opening, await run.preview()].map(({ groups }) =>
    summaryMetrics(run.agent.world, groups),
  );
  expect(Math.abs(first.neededKept! - first.othersKept!)).toBeLessThan(0.15);
  expect(last.neededKept! - last.othersKept!).toBeGreaterThan(0.5);
});

test(
  'mosaic-fork learns the sources, and sends out more subagents for more parts',
  { tags: ['full'] },
  async () => {
    const { run, after } = await learnt('mosaic-fork');
    expect(after.choices.map((row) => row.indexOf(Math.max(...row)))).toEqual(run.agent.world.grid!.truth);
    const groups = await rollOut(run.agent, run.agent.world.heldOutTasks(120), 1, ['parts']);
    const subagents = (parts: number) =>
      mean(
        groups
          .filter(({ task }) => task.wanted.length === parts)
          .map(({ rollouts }) => rollouts[0].sessions.length - 1),
      );
    expect(subagents(3)).toBeGreaterThan(subagents(1) + 1);
  },
);
