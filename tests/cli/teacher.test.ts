import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { openRun } from '../../src/cli/openRun';
import { settingsWithoutTeacher } from '../../src/run/teacher';
import { sampledLogprobs, trainedSessions } from '../../src/trace/records';
import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { QUICK, scratch, stateIn } from '../support/fixtures';

const WASM = ['--backend', 'wasm', '--json'];
const TEAM_TEACHER = 'public/models/pocket-team-teacher';

async function firstStep(recipe: string, options: object, settings = {}) {
  const { run } = await openRun(recipe, {
    backend: 'wasm',
    json: true,
    set: Object.entries({ 'rollout.tasks': 2, ...settings }).map((pair) => pair.join('=')),
    ...options,
  });
  onTestFinished(() => run.agent.engine.backend.dispose());
  const { groups, metrics } = await run.train();
  const sessions = groups.flatMap(({ rollouts, reports }) =>
    rollouts.flatMap((rollout, at) =>
      trainedSessions(rollout).map((session) => ({ session, ...reports[at][session.path] })),
    ),
  );
  return { metrics, inRole: (role: string) => sessions.filter(({ session }) => session.role === role) };
}

test("a named role takes the teacher's credit, and the others keep the reward's", async () => {
  const taught = await firstStep('mosaic-fork', { teacher: 'pocket-fork', teacherRoles: 'subagent' });
  const untaught = await firstStep('mosaic-fork', {});
  const credits = (step, role: string) => step.inRole(role).map(({ credit }) => credit);
  expect(credits(taught, 'main')).toEqual(credits(untaught, 'main'));
  expect(credits(untaught, 'subagent').some(({ advantage }) => Math.abs(advantage) > 0.1)).toBe(true);
  // A teacher that is the student has nothing to add.
  expect(new Set(credits(taught, 'subagent').flatMap(({ tokens }) => tokens))).toEqual(new Set([0]));
  expect(taught.metrics.divergence).toBe(0);
});

test('with every role taught, no probe is made for the estimator', async () => {
  const gainsWith = async (options) =>
    (await firstStep('mosaic-fork', { teacher: 'pocket-fork', ...options }))
      .inRole('subagent')
      .filter(({ gain }) => gain);
  expect(await gainsWith({ teacherRoles: 'main' })).not.toEqual([]);
  expect(await gainsWith({})).toEqual([]);
});

test('doing without a teacher changes only a distilled run', () => {
  const without = (method) =>
    settingsWithoutTeacher({ recipe: 'flow-grpo', settings: { 'train.method': method } } as never);
  expect(['distilled', 'frozen', 'supervised'].map(without)).toEqual([{ 'train.method': 'rl' }, {}, {}]);
});

test("team-opd's leader can be distilled beside its searchers", async () => {
  const { inRole } = await firstStep('team-opd', { teacher: TEAM_TEACHER, teacherRoles: 'leader' });
  for (const role of ['leader', 'searcher']) {
    const [{ session, credit, teacherLogprobs }] = inRole(role);
    const gaps = sampledLogprobs(session).map((logprob, at) => 0.01 * (teacherLogprobs![at] - logprob));
    expect(credit!.tokens).toEqual(gaps);
    expect(gaps.some((gap) => gap !== 0)).toBe(true);
  }
  expect(inRole('answerer')[0].credit!.tokens).toBeUndefined();
});

test(
  'a planner learns from a trained teacher with every reward shuffled, and resumes exactly',
  { tags: ['full'] },
  async () => {
    const folder = scratch();
    const [trained, whole, parts] = ['a.run', 'b.run', 'c.run'].map((name) => join(folder, name));
    const rarely = set({ 'eval.every': 100, 'eval.tasks': 96 });
    const train = async (...args: string[]) => jsonLines(await tessera(['train', ...WASM, ...args]));
    await train('flow-grpo', ...rarely, '--steps', '40', '--out', trained);
    jsonLines(await tessera(['export', trained, '--to', join(folder, 'out'), '--only', 'model', '--json']));

    const student = ['flow-grpo', ...rarely, '--teacher', join(folder, 'out', 'model')];
    student.push('--teacher-roles', 'planner', ...set({ 'credit.shuffleRewards': true }));
    const lines = await train(...student, '--steps', '24', '--out', whole);
    const steps = lines.filter(({ event }) => event === 'step');
    expect(steps[0].stage).toBe('distilled');
    expect(steps.at(-1).divergence).toBeLessThan(steps[0].divergence / 2);
    expect(lines.at(-1).success).toBeGreaterThan(lines[0].success + 0.25);

    await train(...student, '--steps', '2', '--out', parts);
    await train('--resume', parts, '--steps', '24', '--out', parts);
    expect(await stateIn(readFileSync(parts))).toEqual(await stateIn(readFileSync(whole)));
  },
);

test('a teacher that has nothing to teach is refused with the reason', async () => {
  const train = (recipe: string, ...args: string[]) =>
    tessera(['train', recipe, ...WASM, ...set(QUICK), ...args]);
  const taught = (...args: string[]) => train('flow-grpo', '--teacher', 'pocket', ...args);
  expectRefusal(await taught('--teacher-roles', 'verifier'), 'train.roles=all');
  expectRefusal(await taught('--teacher-roles', 'planer'), 'There is no "planer"');
  expectRefusal(await taught(...set({ 'train.method': 'frozen' })), 'train.method=distilled');
  expectRefusal(await train('flow-grpo', '--teacher-roles', 'planner'), 'needs --teacher');
  expectRefusal(await train('flow-grpo', ...set({ 'train.method': 'distilled' })), 'needs --teacher');
  expectRefusal(await train('combee-ace', '--teacher', 'pocket'), 'trains no weights');
});
