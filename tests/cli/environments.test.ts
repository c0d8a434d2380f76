import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { withEnvironment } from '../../src/cli/environmentOptions';
import { recordShown, withSubGoals } from '../../src/methods/multi2/shownData';
import { GENERAL } from '../../src/methods/multi2/workflow/dialects';
import { actionForm, observationInWords } from '../../src/node/openEnv/wording';
import { loadPlugin } from '../../src/node/plugin';
import { clipTo } from '../../src/run/own/clip';
import { sum } from '../../src/trace/statistics';
import { useBackend } from '../support/backends';
import { set } from '../support/cli';
import { chatModel, scratch } from '../support/fixtures';
import { command, example, fileWith, QUESTIONS } from '../support/own';

const backend = useBackend('wasm, plain SIMD, one thread');
const run = (...args: string[]) => command(backend(), ...args);
const CORRIDOR = ['--plugin', example('plugins/environment.js')];
const worldOf = (plugin) => plugin.loaded.adapted.environment(1, clipTo(64));

const stages = (steps: number) => ({
  'multi2.supervisedSteps': steps,
  'multi2.warmUpSteps': steps,
  'multi2.offlineSteps': steps,
});
const SMALL = {
  'rollout.tasks': 2,
  'rollout.groupSize': 2,
  'rollout.maxTokens': 6,
  'tools.resultTokens': 48,
  'train.updates': 1,
};
const multi2 = (settings = {}) => [
  ...['multi2-craft', '--model', chatModel()],
  ...set({ ...SMALL, ...stages(1), 'multi2.batch': 2, 'multi2.episodes': 3, 'eval.tasks': 2, ...settings }),
];
const linesOf = (events, kind: string) => events.filter(({ event }) => event === kind);

/** Pays a quarter for any action, and ends after `index + 1` of them. `spoil` may take a step's reply over. */
async function openEnv({ capacity = 1, listsTasks = true, demonstrates = false, spoil = undefined } = {}) {
  const seen = { resets: [], actions: [], sockets: 0, most: 0 };
  const routes = {
    '/schema': { action: { properties: { metadata: {}, say: { type: 'string' } }, required: ['say'] } },
    '/list_environments': ['toy'],
    ...(listsTasks && {
      '/toy/splits': ['train', 'test'].map((name) => ({ name, type: name })),
      '/toy/tasks': {
        tasks: Array.from({ length: 12 }, (_, index) => ({ set: index % 2 ? 'odd' : 'even' })),
      },
    }),
  };
  const server = createServer(({ url }, response) =>
    response.writeHead(routes[url] ? 200 : 501).end(JSON.stringify(routes[url] ?? {})),
  );
  const sockets = new WebSocketServer({ server, path: '/ws' });
  sockets.on('connection', (socket) => {
    const send = (type: string, data: object) => socket.send(JSON.stringify({ type, data }));
    seen.sockets++;
    seen.most = Math.max(seen.most, sockets.clients.size);
    if (sockets.clients.size > capacity)
      return send('error', { message: 'Server at capacity.', code: 'CAPACITY_REACHED' });
    let [reset, steps] = [undefined, 0];
    socket.on('message', (message) => {
      const { type, data } = JSON.parse(String(message));
      if (type === 'reset') {
        seen.resets.push((reset = data));
        steps = 0;
        // No two are alike.
        const demonstration = demonstrates ? [{ action: `say ${seen.resets.length}` }] : undefined;
        return send('observation', {
          observation: { instruction: 'Talk.', text: 'Go.', metadata: { hidden: 'SECRET', demonstration } },
        });
      }
      seen.actions.push(data);
      if (spoil?.(socket, reset)) return;
      const done = ++steps > (reset.index ?? 0) % 2;
      send('observation', { observation: { text: `Heard ${steps}.` }, reward: 0.25, done });
    });
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => {
    for (const socket of sockets.clients) socket.terminate();
    server.close().closeAllConnections();
  });
  return { env: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen };
}

test("an environment's demonstrations become both data sets, with its own rewards", async () => {
  const world = worldOf(await loadPlugin(CORRIDOR[1]));
  world.training = world.training.filter(({ id }) => id === 'from 5 to a key in 4');
  const recording = { seed: 1, episodes: 9, mediumShare: 0, slips: 0.5, patience: 5 };
  const hierarchy = { ...recording, supervised: 'system 1', reinforced: 'system 2' } as const;
  const { demonstrations, transitions } = await recordShown(world, hierarchy);
  expect(demonstrations.map(({ reply }) => reply)).toEqual(['take', 'open']);
  expect(transitions.map(({ aim, reply, reward, next }) => [aim, reply, reward, next])).toEqual([
    ['take', 'left', 0, 'You are in room 4. The key is in room 4.\nLatest actions: left'],
    ['take', 'take; done', 1, null],
    ['open', 'right', 0, 'You are in room 5. You have the key.\nLatest actions: left, take, right'],
    ['open', 'right', 0, 'You are in room 6. You have the key.\nLatest actions: left, take, right, right'],
    ['open', 'open; done', 0.5, null],
  ]);

  const flat = await recordShown(world, { ...recording, reinforced: 'flat agent' });
  expect(flat.transitions[1]).toMatchObject({
    reply: 'take\nAction: take',
    reward: 0.5,
    next: transitions[2].observation,
  });

  const slipped = await recordShown(world, { ...hierarchy, mediumShare: 1, slips: 1 });
  expect(slipped.demonstrations).toEqual(demonstrations);
  expect(slipped.transitions.length).toBeGreaterThan(5);
  expect(new Set(slipped.transitions.map(({ quality }) => quality))).toEqual(new Set(['medium']));
});

test("from any move, a role's payoffs add up to all that the environment went on to pay", () => {
  const rewards = fc.array(fc.integer({ min: -3, max: 3 }), { minLength: 1, maxLength: 4 });
  fc.assert(
    fc.property(fc.array(rewards, { minLength: 1, maxLength: 4 }), (subGoals) => {
      const moves = subGoals.flatMap((paid) => [
        { role: 'system 1', reply: '' },
        ...paid.map((reward) => ({ role: 'system 2', reply: '', call: { reward } as never })),
      ]);
      const payoffs = GENERAL.payoffsOf(moves, false);
      const of = (role: string) => payoffs.filter((_, at) => moves[at].role === role);
      const worthOf = ({ reward, next }) => reward + (next === undefined ? 0 : worthOf(payoffs[next]));
      expect(of('system 2').map(worthOf)).toEqual(subGoals.flat().map((_, at, all) => sum(all.slice(at))));
      expect(of('system 1').map(({ reward }) => reward)).toEqual(
        subGoals.map((paid) => paid.reduce((a, b) => a + b)),
      );
      expect(of('system 2').filter(({ next }) => next === undefined)).toHaveLength(subGoals.length);
    }),
  );
});

test('a given sub-goal is kept, and actions after the last reward lead to the last action', () => {
  const shown = [
    { action: 'a', subGoal: 'own' },
    { action: 'b' },
    { action: 'c' },
    { action: 'd' },
    { action: 'unplayed' },
  ];
  const calls = [0, 1, -1, 0].map((reward) => ({ reward }));
  expect(withSubGoals(shown, calls).map(({ subGoal }) => subGoal)).toEqual(['own', 'b', 'd', 'd']);
});

test.each(['hierarchy', 'flat'])(
  "Multi2's %s goes through every stage of a plug-in's environment, and resumes",
  { tags: ['full'] },
  async (shape) => {
    const [whole, parted, to] = [join(scratch(), 'run'), join(scratch(), 'run'), scratch()];
    const train = (...flags: string[]) =>
      run('train', ...multi2({ 'multi2.shape': shape, 'eval.tasks': 1 }), ...CORRIDOR, ...flags);
    const steps = linesOf(await train('--steps', '4', '--out', whole), 'step');
    expect(steps.map(({ stage }) => stage)).toEqual(['supervised', 'warm-up', 'offline', 'online']);
    expect(steps.map(({ gradientNorm }) => gradientNorm > 0)).toEqual([true, true, true, true]);
    expect(steps[3].multi2.mix.fresh).toBe(1);

    await train('--steps', '3', '--out', parted);
    await expect(run('eval', parted)).rejects.toThrow('Give it with --env or --plugin');
    const [resumed] = linesOf(await run('train', '--resume', parted, '--steps', '4', ...CORRIDOR), 'step');
    expect([resumed.loss, resumed.multi2]).toEqual([steps[3].loss, steps[3].multi2]);

    await run('export', whole, '--to', to);
    expect(readFileSync(join(to, 'trajectories.jsonl'), 'utf8')).toContain('Take the key');
  },
);

test('a resumed or exported run has the demonstrations that it was given, though the environment would now give others', async () => {
  const { env } = await openEnv({ demonstrates: true });
  const saved = join(scratch(), 'run');
  await run(
    'train',
    ...multi2({ ...stages(2), 'eval.tasks': 1 }),
    '--env',
    env,
    '--steps',
    '1',
    '--out',
    saved,
  );
  const secondLoss = async (...flags) =>
    linesOf(await run('train', ...flags, '--steps', '2', '--env', env), 'step').at(-1).loss;
  const resumed = () => secondLoss('--resume', saved, '--out', join(scratch(), 'run'));
  const loss = await resumed();
  expect(await resumed()).toBe(loss);

  const to = join(scratch(), 'export');
  await run('export', saved, '--only', 'data', '--to', to);
  expect(await secondLoss(...multi2({ ...stages(2), 'eval.tasks': 1 }), '--data', join(to, 'data'))).toBe(
    loss,
  );
});

test('an OpenEnv server is played within its capacity, and scored by its own rewards and split', async () => {
  const { env, seen } = await openEnv({ capacity: 3 });
  const out = join(scratch(), 'run');
  const flags = ['--env', env, '--env-sessions', '3'];
  const events = await run(
    'train',
    ...multi2({ ...stages(0), 'eval.tasks': 4 }),
    ...flags,
    '--steps',
    '1',
    '--out',
    out,
  );
  const sets = [
    { set: 'even', reward: 0.25 },
    { set: 'odd', reward: 0.5 },
  ];
  expect(linesOf(events, 'eval')[0]).toMatchObject({
    success: 0,
    tasks: 4,
    episodes: { reward: 0.375, sets },
  });
  expect(linesOf(events, 'step')[0].multi2.mix).toEqual({ expert: 0, medium: 0, fresh: 2 });
  expect([seen.sockets, seen.most]).toEqual([3, 3]);
  expect(seen.resets.map(({ split }) => split).join()).toMatch(/^train(,test){4}(,train){4}(,test){4}$/);
  expect(Object.keys(seen.actions[0])).toEqual(['say']);
  expect(readFileSync(out, 'latin1')).not.toContain(env.slice(7));
  await expect(run('export', out, '--only', 'data', '--to', scratch())).rejects.toThrow('no demonstrations');
  const other = await openEnv();
  await expect(run('eval', out, '--env', other.env, '--env-steps', '2')).rejects.toThrow('or --env-steps');
});

test.each([
  ['hangs', () => true, 'did not answer within 1 s'],
  ['dies', (socket) => (socket.terminate(), true), 'closed the connection'],
  ['talks nonsense', (socket) => (socket.send('<html>'), true), "something that is not OpenEnv's: <html>"],
  ['fails', (socket) => (socket.send('{"type":"error","data":{"message":"boom"}}'), true), 'said: boom'],
])('a server that %s costs that episode, and the next gets a new session', async (_, fault, cause) => {
  const { env, seen } = await openEnv({
    spoil: (socket, { index }) => index === 0 && fault(socket),
  });
  const world = worldOf(await withEnvironment({ env, pluginTimeout: 1 }, undefined));
  const spoilt = await world.open(world.training[0]);
  await expect(spoilt.act('a')).rejects.toThrow(cause);
  await spoilt.close();
  const next = await world.open(world.training[1]);
  expect([next.opening, next.start]).toEqual(['Talk.', 'Go.']);
  expect(await next.act('b')).toMatchObject({ result: 'Heard 1.\nLatest actions: b', reward: 0.25 });
  expect(seen.sockets).toBeGreaterThan(1);
});

test('runs that one process opens in turn share the sessions of a server that holds one', async () => {
  const { env, seen } = await openEnv();
  for (let opened = 0; opened < 2; opened++) {
    const world = worldOf(await withEnvironment({ env }, undefined));
    await (await world.open(world.training[0])).close();
  }
  expect([seen.sockets, seen.resets.length]).toEqual([1, 4]);
});

test('a full server says which flag to change, and one with no tasks is given seeds', async () => {
  const { env, seen } = await openEnv({ listsTasks: false });
  const world = worldOf(await withEnvironment({ env, envSessions: 2 }, undefined));
  await world.open(world.heldOutTasks(1)[0]);
  expect(seen.resets.at(-1).seed).toBeGreaterThanOrEqual(world.training.length);
  await expect(world.open(world.training[0])).rejects.toThrow('Server at capacity. Lower --env-sessions');
});

test("a plug-in's bad step leaves one rollout unscored, every episode is closed, and a workflow can play there", async () => {
  const plugin = fileWith(
    'flaky.mjs',
    `const tasks = (split) => Array.from({ length: 10 }, (_, at) => ({ name: split + at }));
    export default {
      environment: {
        training: tasks('a'), heldOut: tasks('b'),
        reset({ name }) {
          globalThis.episodesOpen = (globalThis.episodesOpen ?? 0) + 1;
          const step = async () => ({ observation: 'ok', reward: name === 'b3' ? NaN : 1, done: true });
          return { instruction: 'Act.', observation: '', step, close: () => globalThis.episodesOpen-- };
        },
      },
      workflow: {
        roles: { player: 'trained' },
        async run({ environment, ask, record }) {
          for (let at = 0; environment.outcome() === undefined; at++) {
            const turn = await ask('player', 'move ' + at, environment.opening);
            record(turn, await environment.act(turn.text));
          }
          return '';
        },
      },
    };`,
  );
  const flags = ['--model', chatModel(), '--plugin', plugin, ...set({ ...SMALL, 'eval.tasks': 10 })];
  expect(await run('eval', 'flow-grpo', ...flags)).toMatchObject([{ success: 1, tasks: 9, unscored: 1 }]);
  expect(globalThis.episodesOpen).toBe(0);
});

test('what cannot run is refused with its cause', async () => {
  const { env } = await openEnv({ capacity: 9 });
  const twice = `export default { environment: { training: [{ name: 'a' }], heldOut: [{ name: 'a' }], reset() {} } };`;
  for (const [args, cause] of [
    [['multi2-craft', ...CORRIDOR], 'Choose a pretrained model'],
    [
      ['flow-grpo', '--model', chatModel(), ...CORRIDOR],
      'cannot run an environment. Use the recipe multi2-craft.',
    ],
    [[...multi2(), ...CORRIDOR, ...QUESTIONS], 'has its own tasks'],
    [[...multi2(), ...CORRIDOR, '--env', env], 'and not both'],
    [[...multi2(), '--env', env], 'no demonstrations, and the supervised stage needs them'],
    [[...multi2(), '--env', `${env}/elsewhere`], 'it is not an OpenEnv server'],
    [[...multi2(), '--env', 'localhost:8000'], '--env takes an address'],
    [[...multi2(), '--env', env, '--env-sessions', 'many'], '--env-sessions'],
    [[...multi2(), '--env-steps', '3'], 'go with --env'],
    [[...multi2(), '--plugin', fileWith('twice.mjs', twice)], 'two of its tasks have the same name'],
  ] as const)
    await expect(run('train', ...args), cause).rejects.toThrow(cause);
});

test("a reply becomes OpenEnv's action, and its observation becomes words with no metadata", () => {
  const formOf = (properties, required = []) => actionForm({ properties, required });
  expect(formOf({ metadata: {}, text: { type: 'string' } }).read('7')).toEqual({ text: '7' });
  expect(formOf({ id: { type: 'integer' }, game: {} }, ['id']).read('7')).toEqual({ id: 7 });
  const pair = formOf({ x: {}, y: {} }, ['x', 'y']);
  expect(['{"x":1,"y":2}', '[1]', 'north'].map(pair.read)).toEqual([{ x: 1, y: 2 }, undefined, undefined]);
  expect(observationInWords({ board: [1, 0], turn: 'x', note: null, metadata: { best: 3 } })).toBe(
    'board: [1,0]\nturn: x',
  );
});
