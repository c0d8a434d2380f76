import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import '../../src/methods';
import { askedInWriting } from '../../src/cli/writtenOptions';
import { probeGains } from '../../src/credit/gains';
import { rollOut } from '../../src/rollout/rollouts';
import { checkTemplate, filled, slotsOf, withTemplates } from '../../src/rollout/templates';
import { answerNow, questionPrompt } from '../../src/rollout/toolUse';
import { joined } from '../../src/rollout/workflow';
import { RECIPES } from '../../src/run/registry';
import { Random } from '../../src/trace/random';
import { range } from '../../src/trace/statistics';
import { useBackend } from '../support/backends';
import { chatModel, scratch, startRun } from '../support/fixtures';
import { BRIEF, command, DOCUMENTS, fileWith, QUESTIONS } from '../support/own';
import { savedAt } from '../support/runFiles';

const backend = useBackend('wasm, plain SIMD, one thread');
const run = (...args: string[]) => command(backend(), ...args);
const { workflow } = RECIPES['flow-grpo'];
const promptFor = (role: string, text: string) => ['--prompt', `${role}=${fileWith('prompt.txt', text)}`];

test('a template is its pieces in order, and what fills it stays text', () => {
  const [question, usual, memory] = ['{prompt} $& $1?', '{question} {{memory}}', '{tools}'];
  const pieces = [
    ['{question}', question],
    ['{prompt}', usual],
    ['{memory}', memory],
    [' {{goal}} ', ' {goal} '],
    ...['{"a": 1}', '{ x }', '{1}', '$&', 'é\n'].map((text) => [text, text]),
  ];
  for (const seed of range(200)) {
    const random = new Random(['template', seed]);
    const chosen = random.shuffled([pieces[0], ...range(6).map(() => random.pick(pieces))]);
    const [template, wanted] = [0, 1].map((side) => chosen.map((piece) => piece[side]).join(''));
    checkTemplate(workflow, 'planner', template);
    const prompt = { terse: 't', instructed: usual, form: 'f', slots: { memory } };
    expect(filled(template, prompt, { question, tools: [] })).toEqual({ ...prompt, instructed: wanted });
  }
});

test('a request for the answer follows the template, as it follows the usual opening', () => {
  const setting = { question: 'Who?', tools: [] };
  const { instructed } = filled(
    'Q: {question}',
    joined(questionPrompt(setting), answerNow(setting)),
    setting,
  );
  expect(instructed).toBe(`Q: Who?\n\n${answerNow(setting).instructed}`);
});

test.each(['flow-grpo', 'mosaic-compact', 'mosaic-fork', 'team-opd'])(
  'in %s, every role is given every slot that it offers',
  async (recipe) => {
    const { agent } = await startRun(backend(), recipe);
    const seen = new Map<string, Set<string>>();
    const note = (role, { slots = {} }) =>
      seen.set(role, new Set([...(seen.get(role) ?? []), ...Object.keys(slots)]));
    const watched = (rollout) => ({
      ...rollout,
      ask: (role, path, prompt, state) => (note(role, prompt), rollout.ask(role, path, prompt, state)),
      open(plan) {
        const own = rollout.open(plan);
        return {
          ...own,
          say: (prompt, most) => (own.session.turns.length || note(plan.role, prompt), own.say(prompt, most)),
        };
      },
    });
    const played = {
      ...agent,
      workflow: { ...agent.workflow, run: (rollout) => agent.workflow.run(watched(rollout)) },
    };
    await rollOut(played, agent.world.heldOutTasks(4), 2, ['slots']);
    for (const role of agent.workflow.roles)
      expect([...seen.get(role)!]).toEqual(slotsOf(agent.workflow, role).slice(3));
  },
);

test("gains are probed with the answering role's template, and the usual template changes nothing", async () => {
  const brief = { 'rollout.maxTurns': 1, 'rollout.maxTokens': 4 };
  const { agent } = await startRun(backend(), 'flow-grpo', brief, chatModel());
  const groups = await rollOut(agent, agent.world.heldOutTasks(1), 1, ['probe']);
  const gainWith = async (templates?) =>
    (
      await probeGains({ ...agent, workflow: withTemplates(agent.workflow, templates) }, groups, 'shared')
    )[0][0]['1/planner'];
  expect(await gainWith({ generator: '{prompt}' })).toEqual(await gainWith());
  // A generator that is not shown the memory gains nothing from it.
  const [usual, blind] = [await gainWith(), await gainWith({ generator: '{question}' })];
  expect([usual.after === usual.before, blind.after === blind.before]).toEqual([false, true]);
});

test.each(['A\n\n{question}', 'A\r\n\r\n{question}\r\n', 'A\r\r{question}\r', 'A\n\n{question}\n\n  \n'])(
  'the prompt file %j is read as the same template',
  async (text) => {
    const { inputs } = await askedInWriting({ prompt: [promptFor('planner', text)[1]] }, {});
    expect(inputs).toEqual({ prompts: { planner: 'A\n\n{question}' } });
  },
);

test('--prompt rewords a role, and its run keeps that wording', async () => {
  const [out, to] = [join(scratch(), 'a.run'), scratch()];
  const prompts = [
    ...promptFor('generator', 'Notes: {memory}\r\nQ: {question}\r\n'),
    ...promptFor('planner', 'Be brief. {prompt}'),
  ];
  await run(
    'train',
    'flow-grpo',
    '--model',
    chatModel(),
    ...BRIEF,
    ...QUESTIONS,
    ...DOCUMENTS,
    ...prompts,
    '--steps',
    '1',
    '--out',
    out,
  );
  await run('train', '--resume', out, '--steps', '2');
  expect((await savedAt(out)).spec.prompts).toEqual({
    generator: 'Notes: {memory}\nQ: {question}',
    planner: 'Be brief. {prompt}',
  });
  await run('export', out, '--to', to, '--only', 'trajectories');
  const { question, sessions } = JSON.parse(
    readFileSync(join(to, 'trajectories.jsonl'), 'utf8').trim().split('\n').at(-1)!,
  );
  const [planner, executor, verifier, generator] = sessions.map(({ turns }) => turns[0]);
  expect(planner.prompt).toContain('Be brief. Tools:');
  expect(verifier.prompt).not.toContain('Be brief.');
  expect(generator.prompt).toContain(`${executor.toolCall.result}\nQ: ${question}<`);
  await expect(run('train', '--resume', out, ...promptFor('planner', '{question}'))).rejects.toThrow(
    'other prompts than --prompt gives',
  );
});

test('a TRL project has the edited prompt', async () => {
  const [out, to] = [join(scratch(), 'a.run'), scratch()];
  const flags = [...BRIEF, ...QUESTIONS, ...promptFor('answerer', 'Quick! {question}'), '--steps', '0'];
  await run('train', 'grpo', '--model', chatModel(), ...flags, '--out', out);
  await run('export', out, '--to', to, '--only', 'trl');
  const [row] = readFileSync(join(to, 'trl', 'train.jsonl'), 'utf8').split('\n');
  expect(JSON.parse(row).prompt[0].content).toMatch(/^Quick! .*\?$/);
});

test.each([
  ['flow-grpo', 'writer', '{prompt}', 'there is no role "writer" to give a prompt. Roles: planner, executor'],
  [
    'flow-grpo',
    'planner',
    '{questoin}',
    'has {questoin}, and can have: {prompt}, {question}, {tools}, {memory}',
  ],
  ['flow-grpo', 'generator', '{answer}', 'has {answer}'],
  ['flow-grpo', 'planner', 'Plan. {tools}', 'the same for every task'],
  ['flow-grpo', 'planner', '{prompt}'.repeat(3000), 'limit of 20,000 characters'],
  ['flow-grpo', '', '{prompt}', '--prompt takes ROLE=FILE'],
  ['flow-grpo', 'planner', '{prompt}!', 'Pocket reads only the wording that it was taught'],
  ['multi2-craft', 'system 1', '{prompt}!', 'also learns from recorded moves'],
])('%s refuses prompt %# with its cause', (recipe, role, text, cause) =>
  expect(run('train', recipe, ...promptFor(role, text))).rejects.toThrow(cause),
);
