/** `npm run bench:remote`: Tessera's own time in a remote run, against a server that answers after a fixed wait. */
import '../src/methods';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { connectTo, clientFrom, closeEngines } from '../src/cli/engineOptions';
import { settingsFor } from '../src/run/recipes';
import { remoteSettingsFor } from '../src/run/remote';
import { Run } from '../src/run/run';
import { median, range } from '../src/trace/statistics';

const MODEL = 'HuggingFaceTB/SmolLM2-135M-Instruct';
const RECIPE = 'flow-grpo';
const SIZES = [
  { tasks: 17, groupSize: 6 },
  { tasks: 64, groupSize: 8 },
  { tasks: 128, groupSize: 8 },
];
const ROUNDS = 3;

const server = fork('scripts/run.js', ['bench/waitingServer.ts', MODEL]);
const ask = async <T>(): Promise<T> => (server.send('tally'), (await once(server, 'message'))[0]);
const [engineAddress] = await once(server, 'message');
const { engine, model } = await connectTo(clientFrom({ engine: engineAddress }), MODEL);

console.log('rollouts | requests | step, s | own CPU, s | own ms a rollout | queue empty while sampling');
for (const { tasks, groupSize } of SIZES) {
  const given = {
    'rollout.tasks': tasks,
    'rollout.groupSize': groupSize,
    'rollout.maxTurns': 1,
    'credit.estimator': 'mosaic',
  } as const;
  const settings = settingsFor(RECIPE, false, { ...remoteSettingsFor(RECIPE), ...given });
  const run = await Run.start(engine, model, { recipe: RECIPE, settings, engine: { model: MODEL } });
  const rounds: number[][] = [];
  for (const round of range(ROUNDS)) {
    await ask();
    const [started, cpu] = [performance.now(), process.cpuUsage()];
    await run.train();
    const { user, system } = process.cpuUsage(cpu);
    const { requests, emptyShare } = await ask<{ requests: number; emptyShare: number }>();
    rounds[round] = [requests, (performance.now() - started) / 1000, (user + system) / 1e6, emptyShare];
  }
  const [requests, seconds, own, empty] = range(4).map((column) =>
    median(rounds.map((each) => each[column])),
  );
  const rollouts = tasks * groupSize;
  const cells = [seconds, own, (1000 * own) / rollouts, 100 * empty].map((value) => value.toFixed(1));
  console.log(`${[rollouts, requests, ...cells].join(' | ')}%`);
  run.release();
}
await closeEngines();
server.kill();
