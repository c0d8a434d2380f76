import { expect, test } from 'vitest';
import { Measurement } from '../../src/credit/measure';
import { policySampling, type Agent } from '../../src/rollout/agent';
import { play } from '../../src/rollout/play';
import { rollOut } from '../../src/rollout/rollouts';
import { Voice } from '../../src/rollout/voice';
import type { Workflow } from '../../src/rollout/workflow';
import { sampledPositions, sessionAt, trainedSessions } from '../../src/trace/records';
import { mean, range, sum } from '../../src/trace/statistics';
import { useBackend } from '../support/backends';
import { fixture, QUICK, startRun } from '../support/fixtures';

const backend = useBackend();

/** Five replies of one token each, out of three: main, two subagents at once, main again, and a last session. */
const FACES = 3;
const OWNERS = ['main', 'left', 'right', 'main', 'last'];
const dice: Workflow = {
  roles: ['main'],
  trainedRoles: ['main'],
  answeringRole: 'main',
  async run({ open, together }) {
    async function roll(conversation, text: string) {
      await conversation.say({ terse: text, instructed: text });
      return conversation.session.ids.at(-1);
    }
    const main = open({ role: 'main', path: 'main' });
    const first = await roll(main, 'go');
    const helpers = await together(
      ['left', 'right'].map((path) => ({
        path,
        run: () =>
          roll(
            open({ role: 'main', path, type: 'subagent', parent: 'main', parentTurn: 0 }),
            `${path} ${first}`,
          ),
      })),
    );
    const second = await roll(main, helpers.join());
    return [
      first,
      ...helpers,
      second,
      await roll(open({ role: 'main', path: 'last' }), `end ${second}`),
    ].join('');
  },
};
const wins = (answer: string) => sum([...answer].map((face, at) => Number(face) * [2, 1, 2, 1, 1][at])) >= 7;
const TASK = { id: 'dice', question: '', answer: '' };

async function diceAgent(): Promise<Agent> {
  const { agent } = await startRun(
    backend(),
    'grpo',
    { ...QUICK, 'rollout.maxTokens': 1, 'rollout.temperature': 2 },
    fixture('qwen3'),
  );
  const reward = (_task, answer) => ({ value: Number(wins(answer)), success: wins(answer), parts: {} });
  return {
    ...agent,
    workflow: dice,
    model: { ...agent.model, support: FACES },
    world: { ...agent.world, reward },
  };
}

/** Every one of the 243 rollouts, with its exact probability under the model. */
async function enumerate(agent: Agent) {
  const voice = new Voice(agent.model);
  const all = [];
  for (const index of range(FACES ** OWNERS.length)) {
    const answer = index.toString(FACES).padStart(OWNERS.length, '0');
    const trajectory = { sessions: [], memory: [], answer: '', reward: null };
    const reply = async ({ path, turns }) => {
      const face = Number(answer[turns.length ? 3 : OWNERS.indexOf(path)]);
      return { ids: [face], logprobs: [0], entropies: [0], stopReason: 'length' };
    };
    const together = (jobs) => Promise.all(jobs.map((job) => job()));
    await play(
      { workflow: dice, voice, limits: agent, question: '', tools: [] },
      { reply, together },
      trajectory,
    );
    const sequences = trajectory.sessions.map((session) => ({
      ids: session.ids,
      targets: sampledPositions(session),
    }));
    const logprobs = await agent.engine.score(agent.policy, sequences, policySampling(agent));
    all.push({ answer, chance: Math.exp(sum(logprobs.flat())) });
  }
  return all;
}

/** Each session's measured effect, beside its true one. */
async function besideTruth(agent: Agent, count: number, samples: number, purpose?: 'credit') {
  const all = await enumerate(agent);
  expect(sum(all.map(({ chance }) => chance))).toBeCloseTo(1, 4);
  function chanceAfter(prefix: string) {
    const rest = all.filter(({ answer }) => answer.startsWith(prefix));
    return (
      sum(rest.map(({ answer, chance }) => Number(wins(answer)) * chance)) /
      sum(rest.map(({ chance }) => chance))
    );
  }

  const groups = await rollOut(agent, Array(count).fill(TASK), 2, ['dice']);
  const measurement = await new Measurement(groups, purpose).refine(agent, samples);
  return groups.flatMap(({ rollouts }, group) =>
    rollouts.flatMap(({ answer }, rollout) =>
      Object.entries(measurement.effects[group][rollout]).map(([path, found]) => {
        const steps = OWNERS.map((owner, at) =>
          owner === path ? chanceAfter(answer.slice(0, at + 1)) - chanceAfter(answer.slice(0, at)) : 0,
        );
        return { ...found, path, truth: sum(steps) };
      }),
    ),
  );
}

test('measured effects match those enumerated in a small world, within their intervals', async () => {
  const sessions = await besideTruth(await diceAgent(), 24, 64);
  expect(sessions).toHaveLength(24 * 2 * 4);
  const covers = (truth, { low, high }) => Number(low - 1e-9 <= truth && truth <= high + 1e-9);
  expect(mean(sessions.map((each) => covers(each.truth, each)))).toBeGreaterThan(0.92);
  expect(Math.abs(mean(sessions.map(({ value, truth }) => value - truth)))).toBeLessThan(0.01);
  // The intervals are narrow enough to be wrong: they often rule out an effect of 0.
  expect(mean(sessions.map((each) => covers(0, each)))).toBeLessThan(0.7);
});

test('for training, cuts share their luck, which leaves the effects unbiased and less noisy', async () => {
  const agent = await diceAgent();
  const errorsOf = async (purpose?: 'credit') =>
    (await besideTruth(agent, 96, 4, purpose))
      .filter(({ path }) => path === 'left')
      .map(({ value, truth }) => value - truth);
  const [apart, shared] = [await errorsOf(), await errorsOf('credit')];
  const noise = (errors) => mean(errors.map((error) => error ** 2));
  expect(Math.abs(mean(shared))).toBeLessThan(0.03);
  expect(noise(shared)).toBeLessThan(0.5 * noise(apart));
});

test('samples drawn in rounds are the samples drawn at once', async () => {
  const agent = await diceAgent();
  const groups = await rollOut(agent, [TASK], 4, ['rounds']);
  const inRounds = await (await new Measurement(groups).refine(agent, 3)).refine(agent, 5);
  expect(inRounds.effects).toEqual((await new Measurement(groups).refine(agent, 8)).effects);
  expect(inRounds.effects).not.toEqual((await new Measurement(groups, 'credit').refine(agent, 8)).effects);
});

test('no effect is made up when no continuation could be scored', async () => {
  const agent = await diceAgent();
  const groups = await rollOut(agent, [TASK], 2, ['unscored']);
  const reward = () => {
    throw new Error('the judge is down');
  };
  const { effects } = await new Measurement(groups).refine(
    { ...agent, world: { ...agent.world, reward } },
    2,
  );
  expect(effects).toEqual([[{}, {}]]);
});

test.each(['flow-grpo', 'mosaic-compact', 'mosaic-fork'] as const)(
  "in %s a rollout's effects add up to its outcome less the chance that its group began with",
  async (recipe) => {
    const run = await startRun(backend(), recipe);
    const [group] = (await run.preview()).groups;
    const [effects] = (await new Measurement([group]).refine(run.agent, 8)).effects;
    const start = Object.values(effects[0])[0].stretches[0].before;
    group.rollouts.forEach((rollout, at) => {
      expect(Object.keys(effects[at]).sort()).toEqual(
        trainedSessions(rollout)
          .map(({ path }) => path)
          .sort(),
      );
      expect(sum(Object.values(effects[at]).map(({ value }) => value))).toBeCloseTo(
        rollout.reward!.value - start,
        9,
      );
    });
  },
);

test("on Atlas a planner's turn helps when it asks the source that knows, and hurts when it does not", async () => {
  const { agent } = await startRun(backend(), 'flow-grpo');
  const task = agent.world.heldOutTasks(20).find(({ hops }) => hops.length === 2)!;
  const [group] = await rollOut(agent, [task], 8, ['atlas']);
  const [effects] = (await new Measurement([group]).refine(agent, 128)).effects;
  // Two hits are needed in four turns, at 1 in 3: a chance of 33/81, then 19/27 after a hit or 7/27 after a miss.
  const hits = group.rollouts.map(
    (rollout) => sessionAt(rollout, '1/executor')!.turns[0].toolCall!.result !== 'unknown',
  );
  expect(new Set(hits).size).toBe(2);
  hits.forEach((hit, at) =>
    expect(Math.abs(effects[at]['1/planner'].value - ((hit ? 19 : 7) / 27 - 33 / 81))).toBeLessThan(0.15),
  );
});
