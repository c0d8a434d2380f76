/** The team on a user's own questions and documents. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openRun } from '../../../src/cli/openRun';
import { demonstration, type Tutor } from '../../../src/learning/tutors/demonstration';
import { tutorFromPassages } from '../../../src/learning/tutors/fromPassages';
import { repliesOf } from '../../../src/learning/tutors/fromReplies';
import { candidateRewards, markCandidates, withTeamRewards } from '../../../src/methods/teamOpd/rewards';
import { teamTutor } from '../../../src/methods/teamOpd/tutor';
import { summaryForm } from '../../../src/methods/teamOpd/workflow/documents';
import { Voice } from '../../../src/rollout/voice';
import { trainingTasksOf } from '../../../src/run/warmUp/course';
import { range } from '../../../src/trace/statistics';
import { NO_RESULTS } from '../../../src/worlds/search';
import { expectRefusal, jsonLines, set, tessera } from '../../support/cli';
import { chatModel, scratch, stateIn } from '../../support/fixtures';
import { QUESTIONS } from '../../support/own';
import { BRIDGES, COMPARISON, jsonlFile, PAGES, researchFlags } from '../../support/research';

async function open(settings = {}, reward?: string) {
  const small = { 'tools.resultTokens': 48, 'rollout.maxTokens': 64, 'team.candidates': 2 };
  vi.spyOn(console, 'error').mockReturnValue();
  const { run } = await openRun('team-opd', {
    backend: 'wasm',
    json: true,
    model: chatModel(),
    reward,
    tasks: jsonlFile('train.jsonl', [...BRIDGES.slice(0, 4), COMPARISON]),
    heldOut: jsonlFile('test.jsonl', BRIDGES.slice(4)),
    documents: jsonlFile('pages.jsonl', PAGES),
    set: Object.entries({ ...small, ...settings }).map((pair) => pair.join('=')),
  });
  onTestFinished(() => run.agent.engine.backend.dispose());
  const taskOf = (question: string) => trainingTasksOf(run.spec)!.find((each) => each.question === question)!;
  return { run, taskOf };
}

/** Each way in which the tutor plays a task. It fails on a reply that constrained decoding would not allow. */
async function waysOf({ run: { agent }, taskOf }: Awaited<ReturnType<typeof open>>, question: string) {
  const [voice, ways] = [Voice.of(agent.model, agent), new Set<string>()];
  for (const key of range(16)) {
    const tutor = tutorFromPassages(taskOf(question), { slips: 0, teachesStrategy: true }, [key], teamTutor);
    const checked: Tutor = async (cue) => {
      const move = await tutor(cue);
      const [guide, ids] = [voice.guide(cue.prompt)!, voice.stoppedReply(move.text)];
      ids.forEach((id, at) => expect(guide(ids.slice(0, at)) ?? [id], move.text).toContain(id));
      return move;
    };
    const { trajectory, examples } = await demonstration(agent, taskOf(question), checked);
    const replies = repliesOf(trajectory).map(({ text }) => text);
    // All but the second candidate.
    expect(examples).toHaveLength(replies.length - 1);
    ways.add(replies.slice(0, -1).join(' / '));
  }
  return ways;
}

test('a warm-up shows a second wave, a searcher that follows its lead, and one with the whole question', async () => {
  const opened = await open();
  const both = 'search: Red Kite / search: Ann Voss / Summary: Red Kite: A film by Ann Voss; Ann Voss: Oslo';
  expect(await waysOf(opened, BRIDGES[0].question)).toEqual(
    new Set([
      'send: Red Kite / search: Red Kite / Summary: Red Kite: Ann Voss / ' +
        'send: Ann Voss / search: Ann Voss / Summary: Ann Voss: Oslo / done / Answer: Oslo',
      `send: Red Kite / ${both} / done / Answer: Oslo`,
      `send: ${BRIDGES[0].question} / ${both} / done / Answer: Oslo`,
    ]),
  );
  expect([...(await waysOf(opened, COMPARISON.question))]).toContainEqual(
    expect.stringMatching(/^send: Red Kite \| Salt Road \/ .* done \/ Answer: Salt Road$/),
  );
  expect(opened.run.spec.settings).toMatchObject({
    'warmup.steps': 10,
    'team.teacherSteps': 40,
    steps: 90,
    'eval.runs': 1,
  });
});

test('the cascade alone is shown how to search and answer', async () => {
  expect([...(await waysOf(await open({ 'team.shape': 'cascade' }), BRIDGES[0].question))]).toEqual([
    expect.stringMatching(/^search: Red Kite \/ search: Ann Voss \/ Summary: .*Oslo \/ Answer: Oslo$/),
  ]);
});

test.each([
  [['[Red Kite] A film by Ann Voss.'], 'Summary: Red Kite: Ann Voss', true],
  [['[Red Kite] A film by Ann Voss.'], 'Summary: Red Kite: Ann Moss', false],
  [['[Red Kite] A film by Ann Voss.'], 'Summary: unknown.', false],
  [['By Ann Voss.', NO_RESULTS, 'Born in Oslo.', 'By Ann Voss.'], 'Summary: Ann Voss; Oslo', true],
  [['By Ann Voss.', 'Born in Oslo.'], 'Summary: Oslo; Ann Voss', false],
  [[NO_RESULTS], 'Summary: unknown.', true],
  [[], 'Summary: Oslo', false],
])('a summary quotes each page that was read: %j, %s', async (results, summary, isAllowed) => {
  const { agent } = (await open()).run;
  const voice = Voice.of(agent.model, agent);
  const form = summaryForm({ spans: true }, { turns: results.map((result) => ({ toolCall: { result } })) });
  const [guide, ids] = [voice.guide({ terse: '', instructed: '', form }), voice.stoppedReply(summary)];
  expect(ids.every((id, at) => guide(ids.slice(0, at))?.includes(id))).toBe(isAllowed);
});

test("each candidate earns the user's reward, and the leader the best of them with the evidence", async () => {
  const { run, taskOf } = await open({}, 'f1');
  const [task, { world }] = [taskOf(BRIDGES[0].question), run.agent];
  const replies = [
    'send: Red Kite, a film',
    'search: Red Kite',
    'Summary: none',
    'done',
    'Answer: Rome',
    'Answer: Oslo fjord',
  ];
  const { trajectory } = await demonstration(run.agent, task, () => ({ text: replies.shift()! }));
  expect(trajectory.sessions[1].state).toBe('Red Kite, a film');
  const played = {
    task,
    key: [],
    rollouts: [{ ...trajectory, reward: { value: 0.25, success: false, parts: { evidence: 0.25 } } }],
  };

  const { marker, group } = await markCandidates(world, played);
  expect(candidateRewards(marker, task, trajectory)).toMatchObject([
    { value: 0 },
    { value: expect.closeTo(2 / 3), success: false },
  ]);
  expect(withTeamRewards(marker, group).rollouts[0].reward).toMatchObject({
    value: expect.closeTo(0.6 + 0.1 / 6 + 0.25),
    success: false,
  });

  const seen = [];
  const watching = {
    ...world,
    score: async (_, answer, { sessions }) => (seen.push([answer, sessions.length]), trajectory.reward),
  };
  await markCandidates(watching, played);
  expect(seen).toEqual([
    ['Rome', 4],
    ['Oslo fjord', 4],
  ]);

  const broken = await markCandidates(
    { ...world, score: () => Promise.reject(new Error('the reward failed')) },
    played,
  );
  expect(broken.group.rollouts).toMatchObject([{ reward: null, failure: 'the reward failed' }]);
});

test(
  'it warms up, trains the teacher and then the team, resumes, and answers',
  { tags: ['full'] },
  async () => {
    const out = join(scratch(), 'run');
    const small = set({
      'warmup.steps': 1,
      'team.teacherSteps': 1,
      'team.candidates': 2,
      'rollout.subagentTurns': 1,
      'rollout.maxTurns': 1,
      'rollout.groupSize': 4,
      'rollout.summaryTokens': 24,
    });
    const flags = ['team-opd', '--model', chatModel(), ...researchFlags(), ...small, '--json'];
    const stepsIn = (result) => jsonLines(result).filter(({ event }) => event === 'step');
    expect(stepsIn(await tessera(['train', ...flags, '--steps', '2', '--out', out]))).toMatchObject([
      { stage: 'warm-up' },
      { stage: 'teacher', unscored: 0 },
    ]);
    const before = await stateIn(readFileSync(out));
    const [step] = stepsIn(
      await tessera(['train', '--resume', out, '--steps', '3', '--backend', 'wasm', '--json']),
    );
    expect(step).toMatchObject({ stage: 'student', unscored: 0, skipped: false });
    expect(step.team.divergence).toBeGreaterThan(0);
    expect((await stateIn(readFileSync(out))).weights).not.toBe(before.weights);
    const [{ trace }] = jsonLines(
      await tessera(['ask', out, 'Who made Low Tide?', '--backend', 'wasm', '--json']),
    );
    expect([trace[0].role, trace.at(-1).role]).toEqual(['leader', 'answerer']);
  },
);

test('it is refused without documents', async () => {
  const result = await tessera([
    'train',
    'team-opd',
    '--model',
    chatModel(),
    ...QUESTIONS,
    '--tools',
    'calculator',
  ]);
  expectRefusal(result, 'Or give it --documents.');
});
