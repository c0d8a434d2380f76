import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fileOf } from '../../src/io/folder';
import { openSafetensors, readTensors, withPrefix } from '../../src/models/safetensors';
import { expectRefusal, jsonLines, set, tessera } from '../support/cli';
import { chatModel, fixture, patchJson, QUICK, scratch, stateIn } from '../support/fixtures';

const WASM = ['--backend', 'wasm', '--json'];
const train = (...args: string[]) => tessera(['train', 'team-opd', ...WASM, ...set(QUICK), ...args]);
const TEACHER = 'public/models/pocket-team-teacher';

test(
  'a run resumes exactly from the middle of either stage, and its eval lines score the team',
  { tags: ['full'] },
  async () => {
    const [whole, parts] = ['whole.run', 'parts.run'].map((name) => join(scratch(), name));
    const stages = set({ 'team.teacherSteps': 3, 'eval.tasks': 24 });
    const lines = jsonLines(await train(...stages, '--steps', '6', '--out', whole));
    expect(lines.flatMap(({ stage }) => stage ?? []).join()).toBe(
      'teacher,teacher,teacher,student,student,student',
    );
    const [first, afterStageOne, last] = lines.filter(({ event }) => event === 'eval');
    expect(afterStageOne).toEqual({ ...first, step: 3, teacherSuccess: expect.any(Number) });
    expect(first.sessions).toBeGreaterThan(7);
    expect(Object.keys(last.repeats.sets)).toEqual(['single fact', 'multi-hop', 'comparison']);

    jsonLines(await train(...stages, '--steps', '2', '--out', parts));
    expect((await tessera(['export', parts, '--to', scratch()])).stderr).toContain(
      'only the teacher has trained',
    );
    for (const steps of ['4', '6'])
      jsonLines(await tessera(['train', '--resume', parts, '--steps', steps, '--out', parts, ...WASM]));
    expect(await stateIn(readFileSync(parts))).toEqual(await stateIn(readFileSync(whole)));
    expectRefusal(
      await tessera(['train', '--resume', parts, ...set({ 'team.teacherSteps': 9 })]),
      'cannot change',
    );
  },
);

test(
  'the student is evaluated and exported, and runs, once its teacher is gone',
  { tags: ['full'] },
  async () => {
    const folder = scratch();
    const [teacher, run, to] = ['teacher', 'team.run', 'out'].map((name) => join(folder, name));
    cpSync(TEACHER, teacher, { recursive: true });
    const trained = jsonLines(
      await train('--teacher', teacher, '--steps', '6', '--out', run, ...set({ 'eval.tasks': 48 })),
    );
    const resume = (...args: string[]) =>
      tessera([
        'train',
        '--resume',
        run,
        '--out',
        join(folder, 'later.run'),
        '--steps',
        '7',
        ...WASM,
        ...args,
      ]);
    expectRefusal(await resume('--teacher', 'pocket-team'), teacher, 'other weights');
    rmSync(teacher, { recursive: true });
    expectRefusal(await resume(), teacher);
    expect(jsonLines(await resume('--teacher', TEACHER)).at(-1).step).toBe(7);

    expect(jsonLines(await tessera(['eval', run, ...WASM]))).toEqual([trained.at(-1)]);
    jsonLines(await tessera(['export', run, '--to', to, '--json']));
    const [exported] = jsonLines(
      await tessera([
        'eval',
        'team-opd',
        '--model',
        join(to, 'model'),
        ...WASM,
        ...set({ 'eval.tasks': 48 }),
      ]),
    );
    expect(exported.repeats).toEqual(trained.at(-1).repeats);
    expect(exported.repeats).not.toEqual(trained[0].repeats);
    expect(readFileSync(join(to, 'metrics.csv'), 'utf8')).toContain(
      'team.divergence,repeats.avg,repeats.pass\n',
    );
    expect(readFileSync(join(to, 'trajectories.jsonl'), 'utf8')).toContain('"tokenAdvantages":[');
  },
);

test('a teacher that cannot teach is refused with the reason', async () => {
  expectRefusal(
    await train('--teacher', 'pocket-fork'),
    'another tokenizer',
    'id 257 is "Question:" to the student and "Who" to the teacher',
  );
  expectRefusal(await train('--teacher', fixture('qwen3')), 'another tokenizer');
  expectRefusal(
    await train('--model', chatModel(), ...set({ 'team.teacher': 'ready' })),
    'another tokenizer',
  );
  const short = scratch();
  cpSync(TEACHER, short, { recursive: true });
  patchJson(join(short, 'config.json'), { max_position_embeddings: 32 });
  expectRefusal(await train('--teacher', short), "the teacher's context has room for 32");
  expectRefusal(await train(...set({ 'team.teacher': 'model' })), 'needs --teacher');
  expectRefusal(await train('--teacher', TEACHER, ...set({ 'team.teacher': 'ready' })), 'team.teacher=model');
  expectRefusal(await train(...set({ 'train.method': 'supervised' })), 'rl or frozen');
  expectRefusal(
    await train(...set({ 'team.teacher': 'ready', 'credit.shuffleRewards': true })),
    'control for nothing',
  );
});

test(
  'one command builds a ready teacher, with the weights that stage one gives',
  { tags: ['full'] },
  async () => {
    const [to, run] = [scratch(), join(scratch(), 'team.run')];
    jsonLines(
      await tessera(['pocket', '--name', 'pocket-team-teacher', '--to', to, '--steps', '2', ...WASM]),
    );
    jsonLines(
      await tessera([
        'train',
        'team-opd',
        ...WASM,
        ...set({ 'eval.tasks': 1 }),
        '--steps',
        '2',
        '--out',
        run,
      ]),
    );
    const tensorsIn = async (path: string, prefix: string) =>
      readTensors(withPrefix((await openSafetensors(fileOf(path, readFileSync(path)))).tensors, prefix));
    expect(await tensorsIn(join(to, 'model.safetensors'), '')).toEqual(
      await tensorsIn(run, 'teacher/policy/'),
    );
  },
);
